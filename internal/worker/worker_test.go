package worker

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var errPass = errors.New("store is down")

func TestSyncWaitsForAPassThatStartsLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := make(chan error)
		l := started(t.Context(), func(context.Context) error { return <-results }, nil)
		defer l.Stop()
		synctest.Wait()
		synced := make(chan error, 1)
		go func() { synced <- l.Sync(t.Context()) }()
		for _, result := range []error{nil, errPass} { // the pass under way, then one that fails
			synctest.Wait()
			results <- result
			synctest.Wait()
			if len(synced) > 0 || !errors.Is(l.Err(), result) {
				t.Fatalf("after %v: synced %d, Err %v", result, len(synced), l.Err())
			}
		}
		results <- nil
		if err := <-synced; err != nil || l.Err() != nil {
			t.Errorf("Sync %v, Err %v", err, l.Err())
		}
	})
}

func TestRetriesBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		passes := make(chan time.Time, 16)
		l := started(t.Context(), func(context.Context) error { passes <- time.Now(); return errPass }, nil)
		defer l.Stop()
		last := <-passes
		for _, want := range []int64{50, 100, 200, 400, 800, 1600, 3200, 5000, 5000} {
			next := <-passes
			if got := next.Sub(last).Milliseconds(); got != want {
				t.Errorf("waited %d ms, want %d", got, want)
			}
			last = next
		}
	})
}

func TestSyncSkipsThePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		l := started(t.Context(), func(context.Context) error { return nil }, func() time.Duration { return time.Hour })
		defer l.Stop()
		synctest.Wait()
		if err := l.Sync(t.Context()); err != nil || time.Since(began) > 0 {
			t.Errorf("Sync gave %v after %v", err, time.Since(began))
		}
	})
}

func TestStopCancelsThePassAndWaiters(t *testing.T) {
	l := started(t.Context(), func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := l.Sync(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a caller that gave up got %v", err)
	}
	go l.Stop()
	if err := l.Sync(t.Context()); !errors.Is(err, ErrStopped) {
		t.Errorf("got %v, want ErrStopped", err)
	}
}

func TestOrderedKeepsOrderAndBoundsJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got, want []int
		o := NewOrdered(func(n int) error { got = append(got, n); return nil })
		for i := range 100 {
			want = append(want, i)
			err := o.Submit(func() (int, error) { time.Sleep(time.Duration(100 - i)); return i, nil })
			if err != nil || len(want)-len(got) > runtime.GOMAXPROCS(0)+1 {
				t.Fatalf("%v, with %d outstanding", err, len(want)-len(got))
			}
		}
		if err := o.Finish(); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestOrderedReportsAPanicAndAbandonWaits(t *testing.T) {
	var ended atomic.Bool
	release := make(chan struct{})
	o := NewOrdered(func(int) error { t.Error("a result was handled"); return nil })
	_ = o.Submit(func() (int, error) { panic("out of range") })
	_ = o.Submit(func() (int, error) { <-release; ended.Store(true); return 1, nil })
	if err := o.Finish(); err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v", err)
	}
	close(release)
	if o.Abandon(); !ended.Load() {
		t.Error("Abandon left a job running")
	}
}

func started(ctx context.Context, pass func(context.Context) error, pace func() time.Duration) *Loop {
	l := New(ctx, pass, Options{Pace: pace})
	l.Wake()
	return l
}

func TestLoopLeavesUnaskedPassesToAnotherProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		passes := 0
		l := New(t.Context(), func(context.Context) error { passes++; return nil }, Options{Here: func() bool { return false }})
		l.Wake()
		if synctest.Wait(); passes != 0 || l.Lag() != 0 {
			t.Fatalf("a wake gave %d passes and a lag of %v", passes, l.Lag())
		}
		if err := l.Sync(t.Context()); err != nil || passes != 1 {
			t.Fatalf("a sync gave %d passes: %v", passes, err)
		}
	})
}

func TestLagCountsFromTheFirstWakeThatIsOwed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		until := time.Now().Add(time.Minute)
		l := started(t.Context(), func(context.Context) error {
			if time.Now().Before(until) {
				return errPass
			}
			return nil
		}, nil)
		time.Sleep(20 * time.Second)
		l.Wake()
		if time.Sleep(20 * time.Second); l.Lag() != 40*time.Second {
			t.Errorf("while passes fail, the lag is %v", l.Lag())
		}
		if time.Sleep(time.Minute); l.Lag() != 0 {
			t.Errorf("after one has succeeded, the lag is %v", l.Lag())
		}
	})
}
