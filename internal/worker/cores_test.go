package worker

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestACoreIsSparedForAMoment(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer spared.Store(nil)
	synctest.Test(t, func(t *testing.T) {
		atOnce := func() int64 {
			var started atomic.Int64
			release := make(chan struct{})
			defer close(release)
			go func() {
				queue := NewOrdered(func(int64) error { return nil })
				defer queue.Abandon()
				for range 10 {
					_ = queue.Submit(func() (int64, error) {
						n := started.Add(1)
						<-release
						return n, nil
					})
				}
			}()
			synctest.Wait()
			return started.Load()
		}
		if SpareCore(); atOnce() != 3 {
			t.Errorf("%d jobs ran on 4 cores, of which one was to be spared", atOnce())
		}
		if time.Sleep(spareFor); atOnce() != 5 {
			t.Errorf("%d jobs ran on 4 cores", atOnce())
		}
	})
}
