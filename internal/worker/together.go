package worker

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InFlight is how many calls to the store, or to other processes, are made at once.
const InFlight = 16

// Together does work that mostly waits for each item, a few at a time, and returns the first error.
func Together[T any](items []T, do func(T) error) error {
	return Each(len(items), func(i int) error { return do(items[i]) })
}

// All is Together for different jobs.
func All(jobs ...func() error) error { return Each(len(jobs), func(i int) error { return jobs[i]() }) }

// Each is Together for the numbers below n.
func Each(n int, do func(int) error) error { return share(n, InFlight, do) }

// Columns works on each of a frame's columns, on all cores if it has enough rows to repay waking them.
func Columns(columns, rows int, do func(column int) error) error {
	const enoughCells = 8 << 10
	return share(columns, min(runtime.GOMAXPROCS(0), mostJobs(), 1+columns*rows/enoughCells), do)
}

// share does all n jobs, the caller being one of the workers, and returns the error of the earliest that failed.
func share(n, workers int, do func(int) error) error {
	var (
		taken  atomic.Int64
		others sync.WaitGroup
		mu     sync.Mutex
		first  error
		failed = n
	)
	try := func(i int) (err error) {
		defer Recover(&err)
		return do(i)
	}
	work := func() {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			if err := try(i); err != nil {
				mu.Lock()
				if i < failed {
					first, failed = err, i
				}
				mu.Unlock()
			}
		}
	}
	for range min(workers, n) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return first
}
