package work

import (
	"context"
	"sync"
)

// local is the queue of a server that has its store to itself.
type local struct {
	slots  chan struct{}
	take   func(stackID string)
	queued sync.Map
}

func newLocal(size int, take func(string)) *local {
	return &local{slots: make(chan struct{}, size), take: take}
}

func (q *local) push(_ context.Context, stackID string) error {
	if _, already := q.queued.LoadOrStore(stackID, true); !already {
		go func() {
			q.slots <- struct{}{}
			defer func() { <-q.slots }()
			q.queued.Delete(stackID)
			q.take(stackID)
		}()
	}
	return nil
}

// close has nothing to do: what is queued finds the pool closed.
func (*local) close() {}
