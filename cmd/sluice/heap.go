package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go collects whenever the heap has doubled. Rows pass through a small heap quickly, so that would be
// many times a second, and each time holds up requests.
const (
	leastHeadroom = 96 << 20
	busyBytes     = 8 << 20 // allocated in one tick
	heapTick      = 250 * time.Millisecond
	quietTicks    = 8
)

// paceCollector gives the heap room while the server is busy, and returns memory to the system once
// it is quiet. The limit that --memory sets still holds. It leaves a GOGC of the operator's alone.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	percent, quiet, before := 100, quietTicks, uint64(0)
	for tick := time.Tick(heapTick); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if quiet++; allocated-before >= busyBytes {
			quiet = 0
		}
		wanted := 100
		if before = allocated; quiet < quietTicks {
			wanted = int(min(max(leastHeadroom/max(live, 1), 1), 4)) * 100
		}
		if wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		if quiet == quietTicks {
			debug.FreeOSMemory()
		}
	}
}
