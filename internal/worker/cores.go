package worker

import (
	"runtime"
	"sync/atomic"
	"time"
)

// spareFor is how long one call of SpareCore lasts.
const spareFor = 50 * time.Millisecond

var spared atomic.Pointer[time.Time]

// SpareCore has the work that is spread over all cores leave one free for a moment. While every core is
// busy, Go looks at its sockets only every 10 ms, and requests wait that long to be read.
func SpareCore() { spared.Store(new(time.Now())) }

// mostJobs is how many jobs of one queue may be under way: as a rule one more than there are cores, so that none idles.
func mostJobs() int {
	if since := spared.Load(); since != nil && time.Since(*since) < spareFor {
		return max(runtime.GOMAXPROCS(0)-1, 1)
	}
	return runtime.GOMAXPROCS(0) + 1
}
