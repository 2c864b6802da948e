package server

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	lull = 15 * time.Second
	// A server is quiet if it allocates less than quietBytes in a lull, and has worked once it has allocated workBytes.
	quietBytes, workBytes = 1 << 20, 8 << 20
)

// shrinkWhenQuiet gives the memory of a burst of work back to the system. Go collects
// as a program allocates, so by itself a quiet one would keep most of it.
func shrinkWhenQuiet(ctx context.Context) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var lastLull, lastShrink uint64
	for ticks := time.Tick(lull); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if allocated-lastLull < quietBytes && allocated-lastShrink > workBytes {
			runtime.GC() // what sync.Pool holds outlasts one collection
			debug.FreeOSMemory()
			lastShrink = allocated
		}
		lastLull = allocated
	}
}
