package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// leastGarbage may pile up between collections however little is live, so
	// that a run of ordinary size collects seldom or never.
	leastGarbage = 12 << 20
	// leastInBurst is leastGarbage for a run that keeps most of what it makes, and then ends.
	leastInBurst = 128 << 20
	// mostGarbage holds a very large run to little more than what is live.
	mostGarbage = 250 << 20

	// The runtime takes the live heap to be at least this.
	smallestHeap   = 4 << 20
	tightestGrowth = 15 // percent
)

var inBurst atomic.Bool

// expectBurst puts off collections that would free little. They are a third of the time that validating many templates takes.
func expectBurst() {
	inBurst.Store(true)
	paceCollector()
}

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
	if inBurst.Load() {
		garbage = max(garbage, leastInBurst)
	}
	debug.SetGCPercent(max(int(100*garbage/live), tightestGrowth))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
