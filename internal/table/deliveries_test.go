package table

import (
	"context"
	"encoding/binary"
	"testing"
	"testing/synctest"
	"time"

	"sluice/internal/store/storetest"
)

// The codecs make channels at their first use, which must not belong to one test's bubble.
func warmCodecs(t *testing.T) {
	d := newDeliveries(t)
	d.deliver(0, 1)
	d.snapshot()
	d.restart()
}

// deliveries is a dataset whose delivery ids are numbers.
type deliveries struct {
	*Table
	t     *testing.T
	index Delivered
}

var briefly = Keep{Grace: time.Second, Changes: time.Second}

func newDeliveries(t *testing.T) *deliveries {
	return &deliveries{Table: must(NewTables(&storetest.Memory{}, briefly).Get(t.Context(), "t")), t: t}
}

func (d *deliveries) restart() *deliveries {
	return &deliveries{Table: must(NewTables(d.store, briefly).Get(d.t.Context(), d.ID)), t: d.t}
}

func numbered(n int) (id DeliveryID) {
	binary.BigEndian.PutUint64(id[:], uint64(n))
	return id
}

func numberedFrom(first, end int) (ids []byte) {
	for n := first; n < end; n++ {
		id := numbered(n)
		ids = append(ids, id[:]...)
	}
	return ids
}

func (d *deliveries) deliver(first, end int) {
	check(d.t, d.Commit(d.t.Context(), d.Head(), &Entry{Dataset: &DatasetEntry{Delivered: numberedFrom(first, end)}}))
}

func (d *deliveries) snapshot() {
	for range snapshotEvery {
		d.deliver(0, 0)
	}
	check(d.t, d.Snapshot(d.t.Context()))
}

func (d *deliveries) trim() {
	for range 3 {
		time.Sleep(time.Minute)
		check(d.t, d.Erase(d.t.Context(), Needs{From: func(context.Context) (int64, error) { return NoVersion, nil }}))
	}
}

func (d *deliveries) want(seen bool, first, end int) {
	d.t.Helper()
	check(d.t, d.index.CatchUp(d.t.Context(), d.Table, d.Head()))
	for n := first; n < end; n++ {
		if d.index.Has(numbered(n)) != seen {
			d.t.Fatalf("at version %d, id %d counts as seen: %v", d.Head().Version, n, !seen)
		}
	}
}

func TestDeliveriesSurviveSnapshotsAndTrimming(t *testing.T) {
	warmCodecs(t)
	synctest.Test(t, func(t *testing.T) {
		d, end := newDeliveries(t), 0
		sleeper := d.restart()
		for round, more := range []int{1, 5000, 5000, 3, 3 * pageDeliveries, 1, pageDeliveries - 1, 7, 7} {
			d.deliver(end, end+more)
			end += more
			if round%2 == 1 {
				d.snapshot()
			}
			if round%3 == 2 {
				d.trim()
			}
			for _, d := range []*deliveries{d, d.restart()} {
				d.want(true, 0, end)
				d.want(false, end, end+10)
			}
			switch round {
			case 1:
				must(sleeper.Refresh(t.Context()))
				sleeper.want(true, 0, end)
			case 4:
				d = d.restart()
			}
		}
		if d.Floor() == 0 {
			t.Fatal("the log was never trimmed")
		}
		must(sleeper.Refresh(t.Context()))
		sleeper.want(true, 0, end)
	})
}

func TestDeliveriesAreKeptFor72Hours(t *testing.T) {
	warmCodecs(t)
	synctest.Test(t, func(t *testing.T) {
		const hours, kept = 300, int(DeliveryAge / time.Hour)
		d := newDeliveries(t)
		for hour := range hours {
			d.deliver(hour, hour+1)
			d.want(true, max(0, hour-kept), hour+1)
			d.want(false, 0, hour-2*kept)
			time.Sleep(time.Hour)
		}
		d.snapshot()
		d.trim()
		d = d.restart()
		d.want(true, hours-kept, hours)
		d.want(false, 0, hours-kept-12)
		if pages := must(d.store.List(t.Context(), d.Key(deliveryFolder))); len(pages) > len(d.Head().Deliveries)+1 {
			t.Errorf("the store has %d pages, and the head needs %d", len(pages), len(d.Head().Deliveries))
		}
	})
}

func TestDeliveriesAreCappedByCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Every page has the same ids but for its first, which keeps the index small.
		const each, pages = MostDeliveries / 10, 13
		var s State
		var index Delivered
		ids := make([]byte, each*len(DeliveryID{}))
		for page := range pages {
			copy(ids, numberedFrom(page+1, page+2))
			s.remember(&Entry{Version: int64(page + 1), Time: time.Now()}, ids)
			check(t, index.CatchUp(t.Context(), nil, &s))
		}
		var restarted Delivered
		check(t, restarted.CatchUp(t.Context(), nil, &s))
		for page := range pages {
			later := (pages - 1 - page) * each
			if later <= MostDeliveries && (!index.Has(numbered(page+1)) || !restarted.Has(numbered(page+1))) {
				t.Errorf("an id with %d after it is forgotten", later)
			}
			if later > MostDeliveries+each && (index.Has(numbered(page+1)) || restarted.Has(numbered(page+1))) {
				t.Errorf("an id with %d after it is still held", later)
			}
		}
	})
}
