package provider

import (
	"context"
	"time"
)

// Caller is the engine's side of a call in flight. An interrupt never cancels a
// call's context, so that the call can finish and its result be saved.
type Caller struct {
	// Idle runs wait without holding one of the run's parallel slots.
	Idle func(wait func())
	// Stopping is closed when the run has been interrupted.
	Stopping <-chan struct{}
}

type callerKey struct{}

// WithCaller returns the context for a call.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// Stopping is closed when the run has been interrupted. A call that could wait
// for long, as for a signal, should then give up and return what exists.
func Stopping(ctx context.Context) <-chan struct{} {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c.Stopping
}

// Idle runs wait while another resource uses this call's slot.
func Idle(ctx context.Context, wait func()) {
	if c, ok := ctx.Value(callerKey{}).(Caller); ok {
		c.Idle(wait)
		return
	}
	wait()
}

// Sleep idles for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	Idle(ctx, func() {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	})
	return ctx.Err()
}
