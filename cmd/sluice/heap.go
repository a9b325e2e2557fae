package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go collects whenever the heap has doubled. Rows pass through a small heap quickly, so that would be
// many times a second, and each time holds up requests. A large heap is mostly vectors, which cost
// little to mark, and need not double.
const (
	headroom   = 96 << 20 // but from half of the live heap to four times it
	busyBytes  = 8 << 20  // allocated in one tick
	heapTick   = 250 * time.Millisecond
	quietTicks = 40
)

// paceCollector gives the heap room while the server is busy, and returns memory to the system once
// it is quiet. The limit that --memory sets still holds. It leaves a GOGC of the operator's alone.
func paceCollector(ctx context.Context) {
	runtime.MemProfileRate = 0 // nothing reads that profile, but a library links it in
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	collected := make(chan struct{}, 1)
	awaitCollection(collected)
	percent, quiet, before := 100, quietTicks, uint64(0)
	for tick := time.Tick(heapTick); ; {
		select {
		case <-ctx.Done():
			return
		case <-collected: // a share that suited a small heap must not be left on a large one
			awaitCollection(collected)
			metrics.Read(samples)
		case <-tick:
			metrics.Read(samples)
			allocated := samples[0].Value.Uint64()
			if quiet++; allocated-before >= busyBytes {
				quiet = 0
			} else if quiet == quietTicks {
				debug.FreeOSMemory()
			}
			before = allocated
		}
		wanted := 100
		if quiet < quietTicks {
			wanted = 25 * int(min(max(4*headroom/max(samples[1].Value.Uint64(), 1), 2), 16))
		}
		if wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}

// awaitCollection signals once, after the next collection.
func awaitCollection(signal chan<- struct{}) {
	runtime.AddCleanup(new(*byte), func(signal chan<- struct{}) { signal <- struct{}{} }, signal)
}
