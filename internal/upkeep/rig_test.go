package upkeep_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/ingest"
	"sluice/internal/catalog"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/upkeep"
	"sluice/pipeline"
)

// All tests here run on synctest's clock, which moves only when every goroutine waits.

const definitions = `
datasets:
  raw: {}
views:
  odd: {from: raw, steps: [{filter: id % 2 = 1}]}
  totals: {from: odd, steps: [{aggregate: {by: [tag], columns: {total: sum(id)}}}]}
`

var (
	second = table.Keep{Grace: time.Second, Changes: time.Second}
	usual  = table.Keep{Grace: config.DefaultGrace, Changes: config.DefaultKeepChanges}
)

// watched is a store in which a test can step in before any call.
type watched struct {
	store.Store
	before atomic.Pointer[func(call, key string) error]
}

func (s *watched) step(call, key string) error {
	if before := s.before.Load(); before != nil {
		return (*before)(call, key)
	}
	return nil
}

func (s *watched) Put(ctx context.Context, key string, data []byte) error {
	if err := s.step("put", key); err != nil {
		return err
	}
	return s.Store.Put(ctx, key, data)
}

func (s *watched) Create(ctx context.Context, key string, data []byte) error {
	if err := s.step("create", key); err != nil {
		return err
	}
	return s.Store.Create(ctx, key, data)
}

func (s *watched) Open(ctx context.Context, key string) (store.Object, error) {
	if err := s.step("open", key); err != nil {
		return nil, err
	}
	return s.Store.Open(ctx, key)
}

func (s *watched) Delete(ctx context.Context, key string) error {
	if err := s.step("delete", key); err != nil {
		return err
	}
	return s.Store.Delete(ctx, key)
}

// stall holds up the first such call until resume is called. stalled is closed once it has come.
func (s *watched) stall(call, part string) (stalled chan struct{}, resume func()) {
	var taken atomic.Bool
	stalled, resumed := make(chan struct{}), make(chan struct{})
	s.before.Store(new(func(c, key string) error {
		if c == call && strings.Contains(key, part) && taken.CompareAndSwap(false, true) {
			close(stalled)
			<-resumed
		}
		return nil
	}))
	return stalled, func() { close(resumed) }
}

// process is the parts of one Sluice that work on the store.
type process struct {
	t       *testing.T
	store   *watched
	keep    table.Keep
	catalog *catalog.Catalog
	tables  *table.Tables
	engine  *pipeline.Engine
	keeper  *upkeep.Keeper
}

// open starts a process that does nothing in the background.
func open(t *testing.T, objects store.Store, keep table.Keep) *process {
	p := &process{t: t, store: &watched{Store: objects}, keep: keep}
	p.catalog, p.tables = must(catalog.Open(t.Context(), p.store)), table.NewTables(p.store, keep)
	return p
}

func start(t *testing.T, objects store.Store, keep table.Keep, document string) *process {
	p := open(t, objects, keep)
	p.engine = pipeline.NewEngine(t.Context(), p.tables, pipeline.Options{Memory: 1 << 28, Folder: t.TempDir(), Log: zap.NewNop()})
	p.keeper = upkeep.Start(t.Context(), p.tables, p.catalog, upkeep.Options{
		Keep: keep, Log: zap.NewNop(), Here: func(string) bool { return true }, Forget: func(context.Context, string) error { return nil },
	})
	t.Cleanup(p.stop)
	p.apply(document)
	return p
}

func (p *process) stop() {
	p.keeper.Stop()
	p.engine.Stop()
}

func (p *process) apply(document string) {
	must(p.catalog.Apply(p.t.Context(), must(config.Parse([]byte(document))), false, p.engine.Validate))
	must(0, p.engine.Configure(p.catalog.Head()))
	needs := map[string]table.Needs{}
	for id := range p.catalog.Head().IDs() {
		needs[id] = table.Needs{From: func(ctx context.Context) (int64, error) {
			version, _, err := p.engine.Needed(ctx, id)
			return version, err
		}}
	}
	p.keeper.Set(needs)
}

func (p *process) table(name string) *dataset.Dataset {
	return dataset.New(must(p.tables.Get(p.t.Context(), p.catalog.Head().Tables[name].ID)))
}

// arrival stages rows with the given ids, as the next message of a dataset's inbox.
func (p *process) arrival(name, tag string, ids ...int) dataset.Arrival {
	var text strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&text, "{\"id\":%d,\"tag\":%q}\n", id, tag)
	}
	d, definition := p.table(name), p.catalog.Head().Definitions.Datasets[name]
	at := must(d.Refresh(p.t.Context())).Inbox["test"]
	rows := must(ingest.StageFile(p.t.Context(), d.Table, "rows.ndjson", strings.NewReader(text.String())))
	return dataset.Arrival{Stream: "test", After: at, Through: at + 1, Date: time.Now(), Rows: rows, Definition: &definition}
}

// land returns the id of the new batch.
func (p *process) land(tag string, ids ...int) int64 {
	must(0, p.table("raw").Land(p.t.Context(), p.arrival("raw", tag, ids...)))
	return p.table("raw").Head().LastBatch
}

// settle waits until views and upkeep have nothing left to do at this moment.
func (p *process) settle() {
	must(0, p.engine.Sync(p.t.Context()))
	synctest.Wait()
}

func (p *process) rows(name string) string {
	d := p.table(name)
	defer d.Hold()()
	return must(read(p.t.Context(), d.Table, must(d.Refresh(p.t.Context()))))
}

// read gives rows in order, as "1:a 2:b".
func read(ctx context.Context, t *table.Table, s *table.State) (string, error) {
	var rows []string
	merged := t.Merge(s.Files, table.Selection{Layout: s.Layout}, nil)
	defer merged.Close()
	err := merged.Each(ctx, func(f column.Frame) error {
		for row := range f.Len {
			rows = append(rows, fmt.Sprintf("%s:%s", f.Columns[0].AppendText(nil, row), f.Columns[1].AppendText(nil, row)))
		}
		return nil
	})
	return strings.Join(rows, " "), err
}

func (p *process) want(name, rows string) {
	p.t.Helper()
	if got := p.rows(name); got != rows {
		same := 0
		for same < min(len(got), len(rows)) && got[same] == rows[same] {
			same++
		}
		from := max(0, same-30)
		p.t.Fatalf("from byte %d on, %s has\n%.300s\nwant\n%.300s", from, name, got[from:], rows[from:])
	}
}

// wantSound fails if any table has a fault or, unless they are allowed, an orphan.
func (p *process) wantSound(orphans bool) {
	p.t.Helper()
	for id := range p.catalog.Head().IDs() {
		found := must(must(p.tables.Get(p.t.Context(), id)).Check(p.t.Context()))
		if len(found.Faults) > 0 || len(found.Orphans) > 0 && !orphans {
			p.t.Fatalf("%s: faults %v, orphans %v", id, found.Faults, found.Orphans)
		}
	}
}

func (p *process) objects(name, folder string) []string {
	return must(p.store.List(p.t.Context(), p.table(name).Key(folder)))
}

// pairs returns what read gives for ids with one tag.
func pairs(tag string, ids ...int) string {
	rows := make([]string, len(ids))
	for i, id := range ids {
		rows[i] = fmt.Sprint(id, ":", tag)
	}
	return strings.Join(rows, " ")
}

func upTo(n int) (ids []int) {
	for id := range n {
		ids = append(ids, id+1)
	}
	return ids
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
