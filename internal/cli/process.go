package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that the first Ctrl-C or SIGTERM cancels,
// which asks a run to finish the calls in flight and save. The second ends the
// process at once; the journal makes that as safe as a kill.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		fmt.Fprintln(os.Stderr, "\nInterrupt received. Finishing the calls in flight and saving; interrupt again to stop at once.")
		<-signals
		fmt.Fprintln(os.Stderr, "\nTwo interrupts received. Stopped; the next run will settle the calls that were in flight.")
		os.Exit(exitError)
	}()
	return ctx, cancel
}

// surviveClosedPipe lets an apply finish when its reader has gone, as tee does
// on the same Ctrl-C. Ignoring the signal instead would pass on to children.
func surviveClosedPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
