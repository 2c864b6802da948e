package stack

import (
	"errors"
	"sync"

	"hearth/internal/state"
)

// ReadOnly returns a journal that holds stored, and refuses every commit.
func ReadOnly(stored *state.State) state.Journal { return readOnly{stored} }

type readOnly struct{ state *state.State }

func (r readOnly) State() *state.State { return r.state.Clone() }

func (readOnly) Commit(...state.Record) error {
	return errors.New("the state was opened for reading")
}

// scratch is a journal that nothing outlives.
type scratch struct {
	mu    sync.Mutex
	state *state.State
}

func (j *scratch) State() *state.State {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.Clone()
}

func (j *scratch) Commit(records ...state.Record) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.Apply(records...)
	return nil
}
