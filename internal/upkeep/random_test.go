package upkeep_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/store"
	"sluice/internal/store/storetest"
)

var seeds = flag.Uint64("seeds", 12, "how many random histories to run")

const randomDefinitions = `
datasets: {raw: {}}
views:
  odd: {from: raw, auto_sync: %t, steps: [{filter: id %% 2 = 1}]}
  totals: {from: odd, steps: [{aggregate: {by: [tag], columns: {total: sum(id)}}}]}
  paired: {from: raw, steps: [{join: {with: totals, keys: [tag], type: inner, allow_empty: true}}, {select: [id, total]}]}
  out: {from: raw, auto_sync: %t, steps: [{send_to: {dataset: mirror}}]}
  log: {from: raw, auto_sync: %t, steps: [{select: [id]}, {set: {same: id}}, {send_to: {dataset: arrived, update: add_new}}]}
`

type modelBatch struct {
	id        int64
	ids       []int
	suspended bool
}

func (b *modelBatch) tag() string { return fmt.Sprintf("tag%05d", b.ids[0]) }

// Two processes compact and erase as fast as they may, while batches come and go, views are paused,
// and calls to the store fail. Nothing live is lost, and nothing deleted stays.
func TestRandomHistoriesUnderErasing(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { playHistory(t, seed) })
		})
	}
}

func playHistory(t *testing.T, seed uint64) {
	random, objects := rand.New(rand.NewPCG(seed, 0)), &storetest.Memory{}
	running := fmt.Sprintf(randomDefinitions, true, true, true)
	document := running
	both := []*process{start(t, objects, second, document), start(t, objects, second, document)}
	var batches, deleted []*modelBatch
	lastID := 0
	for step := range 300 {
		at := random.IntN(2)
		p, n := both[at], random.IntN(100)
		raw := p.table("raw")
		must(raw.Refresh(t.Context()))
		switch {
		case n < 55 || len(batches) == 0:
			b := &modelBatch{}
			for range 1 + random.IntN(4) {
				lastID++
				b.ids = append(b.ids, lastID)
			}
			b.id = p.land(b.tag(), b.ids...)
			batches = append(batches, b)
		case n < 65:
			b := batches[random.IntN(len(batches))]
			b.suspended = len(must(raw.Suspend(t.Context(), []int64{b.id}))) > 0
		case n < 72:
			b := batches[random.IntN(len(batches))]
			b.suspended = len(must(raw.Unsuspend(t.Context(), []int64{b.id}))) == 0
		case n < 82:
			i := random.IntN(len(batches))
			must(raw.Delete(t.Context(), []int64{batches[i].id}))
			deleted, batches = append(deleted, batches[i]), slices.Delete(batches, i, i+1)
		case n < 85:
			p.stop()
			both[at] = start(t, objects, second, document)
		case n < 88:
			document = fmt.Sprintf(randomDefinitions, random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(2) == 0)
			both[0].apply(document)
			both[1].apply(document)
		case n < 91:
			p.arrival("raw", "orphan", 1)
		case n < 94:
			p.failSometimes(seed+uint64(step), 3*time.Second)
		default:
			time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond)
		}
		time.Sleep(time.Duration(random.IntN(3)) * 100 * time.Millisecond)
		if step%25 == 0 {
			both[at].want("raw", expected(batches)["raw"])
			both[at].wantSound(true)
		}
	}

	p := both[0]
	both[1].stop()
	p.apply(running)
	for id := range p.catalog.Head().IDs() {
		must(must(p.tables.Get(t.Context(), id)).Refresh(t.Context()))
	}
	p.settle()
	time.Sleep(second.Grace + second.Changes)
	want := expected(batches)
	want["arrived"] = strings.Join(mapIDs(upTo(lastID), func(id int) string { return fmt.Sprint(id, ":", id) }), " ")
	for _, name := range slices.Sorted(maps.Keys(want)) {
		open(t, objects, second).want(name, want[name])
	}
	stored := storedText(t, objects)
	for _, b := range slices.Concat(batches, deleted) {
		if found := bytes.Contains(stored, []byte(b.tag())); found == slices.Contains(deleted, b) {
			t.Errorf("the value of batch %d is in a file: %t", b.id, found)
		}
	}
	// What the other process left behind is found after a start.
	p.stop()
	p = start(t, objects, second, running)
	time.Sleep(second.Grace + second.Changes)
	p.wantSound(false)
}

// failSometimes has a third of the process's writes fail for a while.
func (p *process) failSometimes(seed uint64, d time.Duration) {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 1))
	p.store.before.Store(new(func(string, string) error {
		mu.Lock()
		defer mu.Unlock()
		if random.IntN(3) == 0 {
			return store.ErrUnavailable
		}
		return nil
	}))
	time.Sleep(d)
	p.store.before.Store(nil)
}

func mapIDs(ids []int, text func(int) string) (rows []string) {
	for _, id := range ids {
		rows = append(rows, text(id))
	}
	return rows
}

func expected(batches []*modelBatch) map[string]string {
	rows := map[string][]string{}
	for _, b := range batches {
		if b.suspended {
			continue
		}
		total := 0
		for _, id := range b.ids {
			if rows["raw"] = append(rows["raw"], pairs(b.tag(), id)); id%2 == 1 {
				rows["odd"], total = append(rows["odd"], pairs(b.tag(), id)), total+id
			}
		}
		if total > 0 {
			rows["totals"] = append(rows["totals"], fmt.Sprint(b.tag(), ":", total))
			rows["paired"] = append(rows["paired"], pairs(fmt.Sprint(total), b.ids...))
		}
	}
	rows["mirror"], rows["out"] = rows["raw"], rows["raw"]
	text := map[string]string{}
	for name, own := range rows {
		text[name] = strings.Join(own, " ")
	}
	return text
}

// storedText returns the text values of every Parquet file.
func storedText(t *testing.T, objects store.Store) (text []byte) {
	for _, key := range must(objects.List(t.Context(), "")) {
		data, err := objects.Get(t.Context(), key)
		if errors.Is(err, store.ErrNotFound) || !strings.HasSuffix(key, ".parquet") {
			continue
		}
		f := must(parquet.Open(bytes.NewReader(data), int64(len(data))))
		for group := range f.Groups() {
			for c, field := range f.Schema {
				if field.Type.Kind == column.Text {
					text = append(text, must(must(f.Chunk(group, c)).Decode()).Data...)
				}
			}
		}
	}
	return text
}
