package backend

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"hearth/internal/state"
	"hearth/internal/state/backend/driver"
	"hearth/internal/state/journal"
	"hearth/internal/state/lock"
	"hearth/internal/state/tfstate"
)

const (
	// snapshotInterval is the least time between snapshots, and so about the most
	// work that is lost if this machine's disk vanishes in a crash.
	snapshotInterval = 5 * time.Second
	// snapshotRest lengthens the interval so that snapshots take at most 5% of a run.
	snapshotRest = 19
)

// Session is one writer's hold on a workspace. It implements state.Session.
type Session struct {
	*journal.Writer
	// ctx is never cancelled: a run that is stopping must still record what it did.
	ctx     context.Context
	slot    driver.Slot
	release func() error

	journalPath string
	file        *journal.File
	saved       uint64 // the serial that the backend has

	interval   time.Duration
	start      sync.Once
	stop       chan struct{}
	background sync.WaitGroup
	failure    atomic.Pointer[error] // of a background snapshot
}

// Open locks a workspace. If a crash left a journal, its records are stored now;
// otherwise nothing is written until something changes.
func (b *Backend) Open(ctx context.Context, workspace string, request lock.Request) (*Session, error) {
	slot, err := b.slot(workspace)
	if err != nil {
		return nil, err
	}
	s := &Session{ctx: context.WithoutCancel(ctx), slot: slot, interval: snapshotInterval, stop: make(chan struct{})}
	if s.release, err = acquire(ctx, slot, request); err != nil {
		return nil, err
	}
	s.journalPath = b.journalPath(slot)
	stored, err := fetch(ctx, slot)
	if err == nil {
		stored, err = s.recover(stored)
	}
	if err != nil {
		return nil, errors.Join(err, s.release())
	}
	s.continueFrom(stored)
	return s, nil
}

func (s *Session) continueFrom(stored snapshot) {
	s.file, s.saved = journal.NewFile(s.journalPath, stored.digest), stored.state.Serial
	s.Writer = journal.NewWriter(stored.state, (*sessionLog)(s))
}

// sessionLog is a session as its journal.Writer sees it.
type sessionLog Session

func (l *sessionLog) Ready() error {
	if failure := l.failure.Load(); failure != nil {
		return *failure
	}
	return l.file.Ready()
}

func (l *sessionLog) Append(batch []byte) error {
	l.start.Do(func() { l.background.Go((*Session)(l).snapshots) })
	return l.file.Append(batch)
}

// snapshots stores the state now and then. Once that fails, no new change starts.
func (s *Session) snapshots() {
	for pause := s.interval; ; {
		select {
		case <-s.stop:
			return
		case <-time.After(pause):
		}
		began := time.Now()
		if err := s.save(); err != nil {
			s.failure.Store(&err)
			return
		}
		pause = max(s.interval, snapshotRest*time.Since(began))
	}
}

func (s *Session) save() error {
	current := s.Checkpoint(s.saved)
	if current == nil {
		return nil
	}
	_, err := s.store(current, s.file)
	if err == nil {
		s.saved = current.Serial
	}
	return err
}

// store sends current to the backend. The journal, if any, first learns that it continues that too.
func (s *Session) store(current *state.State, log *journal.File) (snapshot, error) {
	data, err := tfstate.Encode(current)
	stored := snapshot{current, digest(data)}
	if err == nil {
		// A full disk must not keep the state from a backend that has room for it.
		// At worst, a crash then leaves a journal that the next run will not replay.
		_ = log.Announce(stored.digest)
		err = s.slot.Put(s.ctx, data)
	}
	if err != nil {
		return stored, fmt.Errorf("save the state to %s: %w", s.slot, err)
	}
	return stored, nil
}

// Overwrite stores replacement with its own lineage and serial. It is for a session
// that has committed nothing.
func (s *Session) Overwrite(replacement *state.State) error {
	replacement = replacement.Clone()
	if replacement.Lineage == "" {
		replacement.Lineage = uuid.NewString()
	}
	stored, err := s.store(replacement, s.file)
	if err == nil {
		s.continueFrom(stored)
	}
	return err
}

// Location names the place of the state.
func (s *Session) Location() string { return s.slot.String() }

// Delete removes the workspace. It is for a session that has committed nothing.
func (s *Session) Delete() error { return s.slot.Delete(s.ctx) }

// Close implements state.Session. Closing again does nothing.
func (s *Session) Close() error {
	release := s.release
	if release == nil {
		return nil
	}
	s.release = nil
	close(s.stop)
	s.background.Wait()
	if err := s.save(); err != nil {
		err = fmt.Errorf("%w\nAll that was reported done is in %s. Keep that file: the next run in this directory stores it", err, s.journalPath)
		return errors.Join(err, s.file.Close(), release())
	}
	return errors.Join(s.file.Remove(), release())
}
