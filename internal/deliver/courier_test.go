package deliver

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sluice/internal/store/storetest"
	"sluice/internal/table"
)

// slowRoute notes the versions that it is given, and takes its time over each.
type slowRoute struct {
	t    *testing.T
	each time.Duration

	busy     sync.Mutex
	versions []int64
	by       map[string]int
}

func (r *slowRoute) Deliver(ctx context.Context, s *Shift) error {
	return s.follow(ctx, nil, func(e *table.Entry) error {
		if !r.busy.TryLock() {
			r.t.Errorf("version %d was sent during another delivery", e.Version)
			return nil
		}
		defer r.busy.Unlock()
		select {
		case <-time.After(r.each):
			r.versions = append(r.versions, e.Version)
			r.by[s.Process]++
		case <-ctx.Done():
		}
		return ctx.Err()
	})
}

func startProcess(t *testing.T, objects *storetest.Memory, process string, route Route) *Courier {
	log, err := table.NewTables(objects, table.Keep{Grace: time.Hour, Changes: time.Hour}).Get(t.Context(), "t")
	if err != nil {
		t.Fatal(err)
	}
	c := Start(t.Context(), Order{Table: log, Name: "t", Folder: "follower/", Process: process, Route: route, Follow: true, Failed: func(err error) { t.Error(err) }})
	t.Cleanup(c.Stop)
	return c
}

func commitChange(t *testing.T, log *table.Table) int64 {
	head, err := log.Refresh(t.Context())
	if err == nil {
		err = log.Commit(t.Context(), head, &table.Entry{Change: table.Change{Added: []*table.File{{Name: "f", Rows: 1}}}})
	}
	if err != nil {
		t.Error(err)
	}
	return log.Head().Version
}

func TestTwoProcessesDeliverInOrder(t *testing.T) {
	for _, each := range []time.Duration{time.Millisecond, 3 * claimTime} {
		synctest.Test(t, func(t *testing.T) {
			objects, route := &storetest.Memory{}, &slowRoute{t: t, each: each, by: map[string]int{}}
			both := []*Courier{startProcess(t, objects, "a", route), startProcess(t, objects, "b", route)}
			var want []int64
			for i := range 30 {
				want = append(want, commitChange(t, both[i%2].Table))
				if time.Sleep(each/2 + time.Duration(i%3)*time.Second); i == 20 {
					both[0].Stop()
				}
			}
			time.Sleep(40*each + 2*claimTime)
			both[1].Stop()
			if !slices.Equal(route.versions, want) || len(route.by) != 2 {
				t.Errorf("at %s each, %v delivered %v", each, route.by, route.versions)
			}
		})
	}
}

func TestRunReturnsWhileChangesKeepComing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects, route := &storetest.Memory{}, &slowRoute{t: t, each: time.Second, by: map[string]int{}}
		working := startProcess(t, objects, "a", route)
		var arrivals sync.WaitGroup
		defer arrivals.Wait()
		arrivals.Go(func() {
			for range 100 {
				commitChange(t, working.Table)
				time.Sleep(900 * time.Millisecond)
			}
		})
		time.Sleep(5 * time.Second)
		for _, c := range []*Courier{working, startProcess(t, objects, "b", route)} {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			if err := c.Run(ctx); err != nil {
				t.Errorf("run in process %s: %v", c.Process, err)
			}
			cancel()
		}
	})
}
