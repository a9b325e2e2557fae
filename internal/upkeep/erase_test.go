package upkeep_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/internal/dataset"
	"sluice/internal/store"
	"sluice/internal/store/storetest"
	"sluice/internal/table"
)

// churn lands a row and deletes it again, twice a second, so that files are replaced and the log is trimmed.
func (p *process) churn(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second / 2) {
		must(p.table("raw").Delete(p.t.Context(), []int64{p.land("churn", 1001)}))
	}
}

func TestStalledWorkerAppliesNothingTwice(t *testing.T) {
	for name, stall := range map[string]time.Duration{"briefly": 0, "until the log is trimmed past it": time.Minute} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				objects := &storetest.Memory{}
				p := start(t, objects, second, definitions)
				p.land("a", 1)
				slow := open(t, objects, second)
				message := slow.arrival("raw", "a", 3)
				stalled, resume := slow.store.stall("create", "_sluice_log")
				woke := make(chan error)
				go func() { woke <- slow.table("raw").Land(t.Context(), message) }()
				<-stalled
				p.land("a", 3)
				p.churn(stall)
				resume()

				err := <-woke
				if errors.Is(err, store.ErrUnavailable) && stall > 0 {
					err = slow.table("raw").Land(t.Context(), message)
				}
				if !errors.Is(err, dataset.ErrMoved) {
					t.Fatalf("the worker that woke got %v", err)
				}
				slow.land("a", 5)
				for _, q := range []*process{p, slow, open(t, objects, second)} {
					q.want("raw", "1:a 3:a 5:a")
				}
				p.settle()
				p.want("totals", "a:9")
			})
		})
	}
}

func TestGapInTheLogStopsTheTableAndLosesNothing(t *testing.T) {
	for name, spoil := range map[string]struct {
		versions []int
		flip     bool
	}{"one is missing": {[]int{2}, false}, "two are missing": {[]int{2, 3}, false}, "the last is damaged": {[]int{5}, true}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, objects := t.Context(), &storetest.Memory{}
				p := start(t, objects, usual, "datasets: {raw: {}}")
				for _, id := range upTo(5) {
					p.land("a", id)
				}
				p.stop()
				backup := map[string][]byte{}
				for _, version := range spoil.versions {
					key := p.table("raw").Key(fmt.Sprintf("_sluice_log/%020d.json", version))
					backup[key] = must(objects.Get(ctx, key))
					if must(0, objects.Delete(ctx, key)); spoil.flip {
						must(0, objects.Put(ctx, key, bytes.Replace(backup[key], []byte(`"rows":5`), []byte(`"rows":4`), 1)))
					}
				}
				p = start(t, objects, second, "datasets: {raw: {}}")
				time.Sleep(time.Minute)
				raw := p.table("raw")
				if err := raw.Land(ctx, p.arrival("raw", "a", 6)); err == nil || !strings.Contains(err.Error(), "restore it") {
					t.Errorf("a commit gives %v", err)
				}
				if found := must(raw.Check(ctx)); len(found.Faults) != 1 || len(found.Orphans) > 0 {
					t.Errorf("the check finds %+v", found)
				}
				for key, data := range backup {
					must(0, objects.Put(ctx, key, data))
				}
				p.land("a", 6)
				time.Sleep(time.Minute)
				p.want("raw", pairs("a", upTo(6)...))
				p.wantSound(false)
			})
		})
	}
}

func TestSnapshotThatIsGoneOrDamagedLosesNothing(t *testing.T) {
	for name, junk := range map[string][]byte{"gone": nil, "damaged": []byte("junk")} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, objects := t.Context(), &storetest.Memory{}
				p := start(t, objects, second, "datasets: {raw: {}}")
				p.land("a", 1)
				time.Sleep(time.Minute)
				p.stop()
				p = start(t, objects, usual, "datasets: {raw: {}}")
				for _, id := range upTo(300)[1:] {
					p.land("a", id)
					p.settle()
				}
				p.stop()
				snapshots := p.objects("raw", "_sluice_snapshots/")
				spoil := func(key string) {
					if must(0, objects.Delete(ctx, key)); junk != nil {
						must(0, objects.Put(ctx, key, junk))
					}
				}
				spoil(snapshots[1])
				open(t, objects, second).want("raw", pairs("a", upTo(300)...))

				floor := must(objects.Get(ctx, snapshots[0]))
				spoil(snapshots[0])
				p = start(t, objects, second, "datasets: {raw: {}}")
				time.Sleep(time.Minute)
				if found := must(p.table("raw").Check(ctx)); p.table("raw").Damage() == nil || len(found.Faults) == 0 || len(found.Orphans) > 0 {
					t.Errorf("the check finds %+v", found)
				}
				must(0, objects.Put(ctx, snapshots[0], floor))
				p.want("raw", pairs("a", upTo(300)...))
			})
		})
	}
}

func TestProcessThatSleptReadsTheNewestVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := &storetest.Memory{}
		p := start(t, objects, second, definitions)
		p.land("a", 1)
		sleeper := open(t, objects, second)
		sleeper.want("raw", "1:a")
		p.land("a", 2)
		time.Sleep(time.Minute)
		if entries := p.objects("raw", "_sluice_log/"); len(entries) > 0 {
			t.Fatalf("the log still has %v", entries)
		}
		sleeper.want("raw", "1:a 2:a")
	})
}

// Whether the slow work is in the process that erases or in another.
func onBoth(t *testing.T, test func(t *testing.T, eraser, slow *process)) {
	for name, apart := range map[string]bool{"one process": false, "two processes": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				objects := &storetest.Memory{}
				p := start(t, objects, second, "datasets: {raw: {}}")
				for _, id := range upTo(20) {
					p.land("a", id)
				}
				p.settle()
				slow := p
				if apart {
					slow = start(t, objects, second, "datasets: {raw: {}}")
					slow.keeper.Set(nil)
				}
				test(t, p, slow)
			})
		})
	}
}

func TestErasingSparesAnUploadBeforeItsCommit(t *testing.T) {
	onBoth(t, func(t *testing.T, p, slow *process) {
		release := slow.table("raw").HoldFrom(table.NoVersion)
		upload := slow.arrival("raw", "a", 21)
		p.churn(time.Minute)
		upload.After = must(slow.table("raw").Refresh(t.Context())).Inbox["test"]
		upload.Through = upload.After + 1
		must(0, slow.table("raw").Land(t.Context(), upload))
		release()
		time.Sleep(time.Minute)
		p.want("raw", pairs("a", upTo(21)...))
		p.wantSound(false)
	})
}

func TestSweptUploadIsRefusedAndNotHalfLanded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, &storetest.Memory{}, second, definitions)
		p.land("a", 1)
		upload := p.arrival("raw", "a", 2) // with no lease, as if its process were frozen
		time.Sleep(2 * time.Second)
		if slices.Contains(p.objects("raw", ""), p.table("raw").Key(upload.Rows.Files[0].Name)) {
			t.Error("the orphan is still there")
		}
		if err := p.table("raw").Land(t.Context(), upload); !errors.Is(err, table.ErrSwept) {
			t.Errorf("got %v", err)
		}
		p.want("raw", "1:a")
		p.wantSound(false)
	})
}

func TestErasingSparesADownload(t *testing.T) {
	onBoth(t, func(t *testing.T, p, slow *process) {
		raw := slow.table("raw")
		release := raw.Hold()
		version := raw.Head()
		must(p.table("raw").Delete(t.Context(), []int64{1, 20}))
		p.churn(time.Minute)
		if got := must(read(t.Context(), raw.Table, version)); got != pairs("a", upTo(20)...) {
			t.Errorf("the download has %s", got)
		}
		release()
		time.Sleep(2 * time.Second)
		if _, err := read(t.Context(), raw.Table, version); !errors.Is(err, table.ErrTooOld) {
			t.Errorf("once the download is over, reading its version gives %v", err)
		}
	})
}

func TestErasingSparesALongRebuild(t *testing.T) {
	for name, call := range map[string][2]string{"reading": {"open", "tables/raw-"}, "writing": {"put", "tables/odd-"}} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, p, slow *process) {
				stalled, resume := slow.store.stall(call[0], call[1])
				slow.apply(definitions)
				<-stalled
				must(0, p.catalog.Refresh(t.Context()))
				must(p.table("raw").Delete(t.Context(), []int64{1, 19}))
				p.churn(time.Minute)
				resume()
				synctest.Wait()
				if first := must(slow.table("odd").Entry(t.Context(), 1)); first.Rows != 10 {
					t.Errorf("the rebuild ended with %d rows", first.Rows)
				}
				must(slow.table("raw").Refresh(t.Context()))
				slow.settle()
				slow.want("totals", "a:80")
			})
		})
	}
}

func TestFeedIsWholeOrRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, &storetest.Memory{}, usual, "datasets: {raw: {}}")
		raw := p.table("raw")
		feed := func(from int64) (int64, error) {
			from, release, err := raw.Feed(t.Context(), from)
			defer release()
			if err != nil {
				return 0, err
			}
			_, added := must(raw.Changes(t.Context(), from, raw.Head().Version)).Count()
			return added, nil
		}
		for _, id := range upTo(16) {
			p.land("a", id)
		}
		time.Sleep(usual.Changes - time.Second)
		if added, err := feed(0); added != 16 || err != nil {
			t.Errorf("just in time, the feed has %d rows: %v", added, err)
		}
		p.wantSound(false)
		for _, wait := range []time.Duration{2 * time.Second, time.Hour} { // before and after the trim
			time.Sleep(wait)
			for _, from := range []int64{0, 15} {
				if _, err := feed(from); !errors.Is(err, table.ErrTooOld) {
					t.Errorf("from %d: %v", from, err)
				}
			}
		}
		// Whoever had every row has missed only a compaction.
		p.land("a", 17)
		if added, err := feed(16); added != 1 || err != nil || raw.Floor() != 17 {
			t.Errorf("the feed has %d rows: %v; the floor is %d", added, err, raw.Floor())
		}
	})
}

func TestReplacedFilesGoAfterGraceAndChangesAfterTheirTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, &storetest.Memory{}, usual, "datasets: {raw: {}}")
		raw := p.table("raw")
		for _, id := range upTo(16) {
			p.land("a", id)
		}
		p.settle()
		arrived, merged := must(raw.Entry(t.Context(), 1)).Add[0], raw.Head().Files[0]
		must(raw.Delete(t.Context(), []int64{1}))
		deleted := time.Now()
		for _, moment := range []struct {
			after           time.Duration
			arrived, merged bool
		}{
			{usual.Grace - time.Second, true, true},
			{usual.Grace + 2*time.Minute, true, false},
			{usual.Changes, true, false},
			{usual.Changes + usual.Grace, false, false},
		} {
			time.Sleep(time.Until(deleted.Add(moment.after)))
			there := func(f *table.File) bool { return slices.Contains(p.objects("raw", ""), raw.Key(f.Name)) }
			if there(arrived) != moment.arrived || there(merged) != moment.merged {
				t.Errorf("after %v: the arrival's file is there: %t, and the merged one: %t", moment.after, there(arrived), there(merged))
			}
		}
	})
}

func TestHistoryOutlivesTheLogForThirtyDays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects, keep := &storetest.Memory{}, table.Keep{Grace: time.Hour, Changes: time.Hour}
		p := start(t, objects, keep, "datasets: {raw: {}}")
		const hours = 60 * 24
		for _, id := range upTo(hours) {
			p.land("a", id)
			time.Sleep(time.Hour)
		}
		time.Sleep(time.Minute)
		for _, q := range []*process{p, open(t, objects, keep)} {
			next := int64(hours)
			for e, err := range q.table("raw").Events(t.Context(), time.Now()) {
				if must(0, err); e.Batches[0] != next || e.Added != 1 || !strings.HasSuffix(e.Note, "landed") {
					t.Fatalf("batch %d has the event %+v", next, e)
				}
				next--
			}
			if found := hours - next; found != 30*24-1 {
				t.Errorf("the history has %d events", found)
			}
		}
		if pages := p.objects("raw", "_sluice_history/"); len(pages) > 3 {
			t.Errorf("the store has the pages %v", pages)
		}
	})
}
