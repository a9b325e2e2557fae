package upkeep_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sluice/internal/store/storetest"
	"sluice/internal/table"
)

func TestSteadyRequestsKeepFilesAndWorkBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const requests = 10_000
		objects := &storetest.Memory{}
		p := start(t, objects, table.Keep{Grace: 10 * time.Second, Changes: time.Minute}, definitions)
		var calls atomic.Int64
		p.store.before.Store(new(func(string, string) error {
			calls.Add(1)
			return nil
		}))
		var perThousand []int64
		for _, id := range upTo(requests) {
			p.land("a", id)
			time.Sleep(250 * time.Millisecond)
			for _, name := range []string{"raw", "odd", "totals"} {
				if files := len(p.table(name).Head().Files); files > 30 {
					t.Fatalf("%s has %d files after %d requests", name, files, id)
				}
			}
			if id%1000 == 0 {
				perThousand = append(perThousand, calls.Swap(0))
			}
		}
		if early, late := perThousand[1], perThousand[len(perThousand)-1]; late > early*11/10 {
			t.Errorf("calls to the store for each thousand requests grow: %v", perThousand)
		}
		p.want("raw", pairs("a", upTo(requests)...))
		p.want("totals", fmt.Sprint("a:", requests*requests/4))

		// Each batch is still its own, and a new process finds all that without reading the log.
		must(p.table("raw").Suspend(t.Context(), []int64{1, 4001}))
		time.Sleep(70 * time.Second)
		if left := must(objects.List(t.Context(), "tables/")); len(left) > 70 {
			t.Errorf("%d objects are left: %v", len(left), left)
		}
		p.wantSound(false)
		p = open(t, objects, second)
		p.want("totals", fmt.Sprint("a:", requests*requests/4-4002))
		must(p.table("raw").Unsuspend(t.Context(), []int64{1, 4001}))
		p.want("raw", pairs("a", upTo(requests)...))
	})
}

func TestBatchDeletedDuringCompactionStaysDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, &storetest.Memory{}, usual, "datasets: {raw: {}}")
		raw := p.table("raw")
		for _, id := range upTo(15) {
			p.land("a", id)
		}
		last := p.arrival("raw", "a", 16)
		stalled, resume := p.store.stall("put", ".parquet")
		must(0, raw.Land(t.Context(), last))
		<-stalled
		must(raw.Delete(t.Context(), []int64{3}))
		p.land("a", 17)
		before := raw.Head()
		resume()
		p.settle()

		p.want("raw", pairs("a", slices.Delete(upTo(17), 2, 3)...))
		if after := raw.Head(); len(after.Files) != 1 || after.Version == before.Version || after.Changed != before.Changed {
			t.Errorf("%d files at version %d, and rows last changed at %d, not %d", len(after.Files), after.Version, after.Changed, before.Changed)
		}
		p.wantSound(false)
	})
}

func TestEveryTierAndListIsCompacted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, &storetest.Memory{}, second, "datasets: {raw: {update: merge, primary_key: [id]}}")
		raw, ids := p.table("raw"), upTo(300_000)
		for some := range slices.Chunk(ids, 3000) {
			p.land("a", some...)
			p.settle()
		}
		// Scattered rows lose to newer ones, which are then suspended one by one.
		var later []int64
		for i := range 40 {
			later = append(later, p.land("b", 1+7000*i, 3+7000*i))
			p.settle()
		}
		if head := raw.Head(); len(head.Files) > 30 || len(head.Beaten) >= 16 {
			t.Errorf("%d live files and %d of beaten rows", len(head.Files), len(head.Beaten))
		}
		for _, id := range later {
			must(raw.Suspend(t.Context(), []int64{id}))
			p.settle()
		}
		if head := raw.Head(); len(head.Files) > 30 || len(head.Suspended) >= 16 {
			t.Errorf("%d live files and %d of suspended rows", len(head.Files), len(head.Suspended))
		}
		time.Sleep(2 * time.Second)
		p.want("raw", pairs("a", ids...))
		must(raw.Unsuspend(t.Context(), later[5:6]))
		if rows := p.rows("raw"); !strings.HasSuffix(rows, " 300000:a 35001:b 35003:b") || strings.Contains(rows, " 35001:a") {
			t.Errorf("the rows end in %s", rows[len(rows)-60:])
		}
		p.wantSound(false)
	})
}
