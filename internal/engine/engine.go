// Package engine validates, plans and applies programs. It knows no language,
// provider or database.
//
// All three are one walk of the program, with more and more knowledge. The walk
// expands scopes and instances as it goes, and computes each value once.
//
// Cancelling a walk's context is a gentle stop: no new call starts, and those in
// flight finish and are recorded.
package engine

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/addr"
	"hearth/internal/plan"
	"hearth/internal/program"
	"hearth/internal/provider"
	"hearth/internal/state"
)

// Options configure an Engine.
type Options struct {
	Providers provider.Factory
	// Parallelism bounds the resources that are worked on at once. The default is 10.
	Parallelism int
	// Observe, if set, receives progress. It is called concurrently.
	Observe func(plan.Event)
	// Gate, if set, is called before each create, update and delete (Started) and
	// after it (Done). It may block, and an error fails the resource.
	Gate func(context.Context, plan.Event) error
}

// Engine runs one walk at a time, and keeps providers running from one to the next.
type Engine struct{ options Options }

// New returns an engine, which the caller must close.
func New(options Options) *Engine { return &Engine{options} }

// Close stops the providers.
func (e *Engine) Close() error { panic("todo") }

// Provider returns a provider for its schemas and functions. It may be unconfigured.
func (e *Engine) Provider(source addr.Source) (provider.Provider, error) { panic("todo") }

// Validate reports every error that is certain from the source and the schemas.
func (e *Engine) Validate(ctx context.Context, prog *program.Program) hcl.Diagnostics { panic("todo") }

// Plan validates prog and compares it with stored. It writes nothing. With
// errors, the plan is nil or partial, and must not be applied.
func (e *Engine) Plan(ctx context.Context, prog *program.Program, stored *state.State, req plan.Request) (*plan.Plan, hcl.Diagnostics) {
	panic("todo")
}

// Apply carries out one round, p, which must have been made from the journal's
// present state. Even an empty plan is worth applying: it records the refresh.
func (e *Engine) Apply(ctx context.Context, prog *program.Program, p *plan.Plan, journal state.Journal) (plan.Counts, hcl.Diagnostics) {
	panic("todo")
}

// Inspect evaluates prog over stored, or over what p would leave if p is not nil,
// and changes nothing. Every node of the returned root scope can be read.
func (e *Engine) Inspect(ctx context.Context, prog *program.Program, stored *state.State, p *plan.Plan) (program.Env, hcl.Diagnostics) {
	panic("todo")
}

// Import records the existing object id at an address that prog declares.
func (e *Engine) Import(ctx context.Context, prog *program.Program, at addr.Instance, id string, journal state.Journal) hcl.Diagnostics {
	panic("todo")
}

// Suspend pauses every object that can be, dependents first; with resume, it undoes that.
func (e *Engine) Suspend(ctx context.Context, prog *program.Program, stored *state.State, resume bool) hcl.Diagnostics {
	panic("todo")
}

// Revive returns the records that make current again each object of good that a
// failed apply deposed. Applying the last good program then completes a rollback.
func Revive(failed, good *state.State) []state.Record { panic("todo") }
