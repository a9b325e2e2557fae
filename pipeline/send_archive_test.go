package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/store"
	"sluice/internal/table"
)

const archived = `
datasets: {raw: {}}
views:
  daily: {from: raw, steps: [{aggregate: {by: [day], columns: {total: sum(n)}}}]}
  out: {from: daily, steps: [{send_to: {dataset: kept, update: archive, keys: [day]}}, {send_to: {dataset: fresh, update: add_new}}]}
`

// archiveRig is an engine on a folder, whose dataset the test commits to by hand.
type archiveRig struct {
	t       *testing.T
	objects store.Store
	catalog *catalog.Catalog
	tables  *table.Tables
	engine  *Engine
}

func newArchiveRig(t *testing.T) *archiveRig {
	r := &archiveRig{t: t}
	var err error
	r.objects, err = store.OpenFolder(t.Context(), t.TempDir())
	r.ok(err)
	r.catalog, err = catalog.Open(t.Context(), r.objects)
	r.ok(err)
	r.start()
	r.apply(archived)
	return r
}

func (r *archiveRig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *archiveRig) start() {
	r.tables = table.NewTables(r.objects, table.Keep{})
	r.engine = NewEngine(r.t.Context(), r.tables, Options{Memory: 64 << 20, Folder: r.t.TempDir(), Log: zap.NewNop()})
	r.t.Cleanup(r.engine.Stop)
	r.ok(r.engine.Configure(r.catalog.Head()))
}

func (r *archiveRig) apply(document string) {
	definitions, err := config.Parse([]byte(document))
	r.ok(err)
	_, err = r.catalog.Apply(r.t.Context(), definitions, false, r.engine.Validate)
	r.ok(err)
	r.ok(r.engine.Configure(r.catalog.Head()))
}

func (r *archiveRig) dataset(name string) *dataset.Dataset {
	t, err := r.tables.Get(r.t.Context(), r.catalog.Head().Tables[name].ID)
	r.ok(err)
	return dataset.New(t)
}

// land adds a batch of one row.
func (r *archiveRig) land(day, n int64) {
	integer, d := column.Of(column.Integer), r.dataset("raw")
	columns := column.Schema{{Name: "day", Type: integer}, {Name: "n", Type: integer}}
	w := d.NewWriter(r.t.Context(), table.Layout{Columns: columns})
	r.ok(w.Write(column.Frame{Len: 1, Columns: []*column.Vector{column.FromInts(integer, []int64{day}), column.FromInts(integer, []int64{n})}}))
	files, err := w.Finish()
	r.ok(err)
	at := d.Head().Inbox["test"]
	r.ok(d.Land(r.t.Context(), dataset.Arrival{Stream: "test", After: at, Through: at + 1, Rows: &dataset.Staged{Columns: columns, Files: files}}))
}

// expire removes a batch as a retention policy does.
func (r *archiveRig) expire(id int64) {
	r.ok(r.dataset("raw").Retain(r.t.Context(), func(s *table.State) (dataset.Verdict, error) {
		return dataset.Verdict{Delete: []*table.Batch{s.Batch(id)}}, nil
	}))
}

// want compares a dataset, in any order, with pairs of day and total.
func (r *archiveRig) want(name, pairs string) {
	r.t.Helper()
	r.ok(r.engine.Sync(r.t.Context()))
	d := r.dataset(name)
	var got []string
	r.ok(d.Scan(r.t.Context(), d.Head().Files, table.Selection{Layout: d.Head().Layout, NoKey: true}, func(f column.Frame) error {
		days, _ := column.Convert(f.Columns[0], textType)
		totals, _ := column.Convert(f.Columns[1], textType)
		for i := range f.Len {
			got = append(got, fmt.Sprintf("%s=%s", days.Bytes(i), totals.Bytes(i)))
		}
		return nil
	}))
	if slices.Sort(got); strings.Join(got, " ") != pairs {
		r.t.Fatalf("%s has %v, want %s", name, got, pairs)
	}
}

func TestArchiveFreezesARowBeforeRetentionFirstAffectsIt(t *testing.T) {
	r := newArchiveRig(t)
	r.land(1, 10)
	r.land(1, 5)
	r.land(2, 7)
	r.land(2, 1)
	r.want("kept", "1=15 2=8")
	r.expire(1)
	r.want("kept", "1=15 2=8")
	r.expire(2)
	r.want("kept", "1=15 2=8")
	r.want("fresh", "1=10 1=15 2=7 2=8")

	// A person's deletion is mirrored, and a late row leaves a frozen day alone.
	_, err := r.dataset("raw").Delete(t.Context(), []int64{4})
	r.ok(err)
	r.land(1, 100)
	r.land(3, 3)
	r.want("kept", "1=15 2=7 3=3")
	r.ok(r.engine.Run(t.Context(), "out", true))
	r.want("kept", "1=15 2=7 3=3")

	r.apply(strings.Replace(archived, "sum(n)", "sum(n) * 2", 1))
	r.want("kept", "1=15 2=14 3=6")
}

func TestArchiveCatchesUpOnWhatItMissedWhileDown(t *testing.T) {
	r := newArchiveRig(t)
	r.land(1, 10)
	r.want("kept", "1=10")
	r.engine.Stop()
	r.land(1, 5)
	r.land(2, 7)
	r.expire(1)
	r.land(2, 1)
	r.expire(2)
	r.expire(3)
	r.land(3, 3)
	r.start()
	r.want("kept", "1=15 2=8 3=3")
	r.want("fresh", "1=10 1=15 2=7 2=8 3=3")
}

func TestArchiveKeepsFrozenRowsWhenPausedAndEdited(t *testing.T) {
	r := newArchiveRig(t)
	r.land(1, 10)
	r.want("kept", "1=10")
	r.apply(strings.Replace(archived, "from: daily,", "from: daily, auto_sync: false,", 1))
	r.land(1, 5)
	r.expire(1)
	r.expire(2)
	r.want("kept", "1=10")
	r.apply(strings.Replace(archived, "sum(n)", "sum(n) + 0", 1))
	r.want("kept", "1=15")
}
