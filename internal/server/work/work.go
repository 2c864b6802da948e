// Package work sees to it that every stored job is performed.
//
// It only dispatches. Offering a stack twice, or to two servers, does no harm:
// the stack's lock decides who may write, and its journal where to go on. So
// whatever a queue loses, and whatever a dead server held, is simply offered again.
package work

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"hearth/internal/state/sqlstore"
)

const (
	// sweepEvery is how often a server says which jobs it has, and looks for those that none has had for unattendedFor.
	sweepEvery    = 2 * time.Second
	unattendedFor = 5 * time.Second
)

// Perform carries out a stack's jobs, until it has none or ctx ends.
type Perform func(ctx context.Context, stackID string) error

// queue hands each stack that is pushed to Pool.take, on some server that has room.
type queue interface {
	push(ctx context.Context, stackID string) error
	// close stops handing out work, and does not wait for that in hand.
	close()
}

// Pool is one server's workers.
type Pool struct {
	store   *sqlstore.Store
	perform Perform
	queue   queue
	// share is how many workers one project may have, so that its waiting stacks cannot shut out all others.
	share int
	// ctx is that of every job, and interrupt ends it.
	ctx       context.Context
	interrupt context.CancelFunc
	running   sync.WaitGroup

	mu     sync.Mutex
	closed bool
	// inHand says, of each stack that is being worked on, whether it has been offered again since.
	inHand   map[string]bool
	projects map[string]*project
}

// project is what one project has of a pool.
type project struct {
	workers int
	// waiting stacks are not in hand, so another server may get to them first.
	waiting []string
}

// Start begins to perform the store's jobs, those of up to size stacks at once.
func Start(ctx context.Context, store *sqlstore.Store, size int, perform Perform) (p *Pool, err error) {
	p = &Pool{store: store, perform: perform, share: size - size/4, inHand: map[string]bool{}, projects: map[string]*project{}}
	p.ctx, p.interrupt = context.WithCancel(context.WithoutCancel(ctx))
	if db := store.Shared(); db != nil {
		if p.queue, err = startRiver(p.ctx, db, size, p.take); err != nil {
			p.interrupt()
			return nil, err
		}
	} else {
		p.queue = newLocal(size, p.take)
		p.sweep(0) // what the last process left need not wait
	}
	go func() {
		for ticks := time.Tick(sweepEvery); ; {
			select {
			case <-ticks:
				p.sweep(unattendedFor)
			case <-p.ctx.Done():
				return
			}
		}
	}()
	return p, nil
}

// Offer has a stack's job performed soon.
func (p *Pool) Offer(ctx context.Context, stackID string) {
	// A run that must give way to the new job may hold the last worker.
	p.mu.Lock()
	_, here := p.inHand[stackID]
	if here {
		p.inHand[stackID] = true
	}
	p.mu.Unlock()
	if here {
		return
	}
	if err := p.queue.push(ctx, stackID); err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "a job was not queued, and waits for the next sweep", "stack", stackID, "error", err)
	}
}

func (p *Pool) sweep(while time.Duration) {
	p.mu.Lock()
	inHand := slices.Collect(maps.Keys(p.inHand))
	p.mu.Unlock()
	stackIDs, err := p.store.Unattended(p.ctx, inHand, while)
	if err != nil && p.ctx.Err() == nil {
		slog.Warn("cannot look for unattended jobs", "error", err)
	}
	for _, id := range stackIDs {
		p.Offer(p.ctx, id)
	}
}

// Busy counts the stacks that are being worked on.
func (p *Pool) Busy() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.inHand)
}

// take works on a stack, and then on those of its project that had to wait.
func (p *Pool) take(stackID string) {
	record, err := p.store.ByID(p.ctx, stackID)
	if err != nil {
		return // it has gone, or else the sweep offers it again
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	own := p.projects[record.Project]
	if own == nil {
		own = new(project)
		p.projects[record.Project] = own
	}
	if !slices.Contains(own.waiting, stackID) {
		own.waiting = append(own.waiting, stackID)
	}
	if own.workers == p.share {
		return
	}
	p.running.Add(1)
	defer p.running.Done()
	for own.workers++; len(own.waiting) > 0 && !p.closed; {
		stackID, own.waiting = own.waiting[0], own.waiting[1:]
		p.work(stackID)
	}
	if own.workers--; own.workers == 0 {
		delete(p.projects, record.Project)
	}
}

// work is called with p.mu held, and lets go of it meanwhile.
func (p *Pool) work(stackID string) {
	if _, taken := p.inHand[stackID]; taken {
		p.inHand[stackID] = true
		return
	}
	defer delete(p.inHand, stackID)
	for again := true; again; again = p.inHand[stackID] && !p.closed {
		p.inHand[stackID] = false
		p.mu.Unlock()
		if err := p.perform(p.ctx, stackID); err != nil && p.ctx.Err() == nil {
			slog.Error("a job stopped, and will be tried again", "stack", stackID, "error", err)
		}
		p.mu.Lock()
	}
}

// Stop takes no more work, and lets that in hand go on until ctx ends. What is then
// unfinished records the calls that it has in flight, and is left for the next server.
func (p *Pool) Stop(ctx context.Context) {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.queue.close()
	defer context.AfterFunc(ctx, p.interrupt)()
	p.running.Wait()
	p.interrupt()
}
