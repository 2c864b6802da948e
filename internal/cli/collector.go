package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastGarbage may pile up between collections however little is live, so
	// that a run of ordinary size collects seldom or never.
	leastGarbage = 12 << 20
	// mostGarbage holds a very large run to about one and a third times what is live.
	mostGarbage = 400 << 20

	// The runtime takes the live heap to be at least this.
	smallestHeap   = 4 << 20
	tightestGrowth = 30 // percent
)

// paceCollector sets, now and after each collection, how far the heap may grow
// before the next. A user's own GOGC is left alone.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), smallestHeap)
	garbage := min(max(live, leastGarbage), mostGarbage)
	debug.SetGCPercent(max(int(100*garbage/live), tightestGrowth))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
