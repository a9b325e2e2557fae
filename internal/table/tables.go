package table

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"sluice/internal/store"
	"sluice/internal/worker"
)

// Tables opens each of a store's tables once, when it is first asked for.
type Tables struct {
	store store.Store
	keep  Keep

	mu        sync.Mutex
	opened    map[string]*Table
	listeners []func(id string)
}

// NewTables returns the tables of a store.
func NewTables(s store.Store, keep Keep) *Tables {
	return &Tables{store: s, keep: keep, opened: map[string]*Table{}}
}

// OnCommit has listen called, briefly, whenever this process learns of a table's new version.
func (ts *Tables) OnCommit(listen func(id string)) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.listeners = append(ts.listeners, listen)
}

// Succeeding returns the id for a table whose versions go on from those of a deleted one. The given
// id must end in a dash and letters or digits.
func Succeeding(id string, version int64) string { return id + "_" + strconv.FormatInt(version+1, 10) }

// Get returns a table. One that was never committed to is empty, at version 0 unless it succeeds another.
func (ts *Tables) Get(ctx context.Context, id string) (*Table, error) {
	t := ts.Lazy(id)
	if err := t.Open(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// Lazy returns a table without reading it. Until Open or Refresh has succeeded, it looks empty.
func (ts *Tables) Lazy(id string) *Table {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.opened[id] == nil {
		ts.opened[id] = ts.newTable(id)
	}
	return ts.opened[id]
}

// Versions returns the head of each table that is open, by id.
func (ts *Tables) Versions() map[string]int64 {
	versions := map[string]int64{}
	for id, t := range ts.open() {
		versions[id] = t.Head().Version
	}
	return versions
}

func (ts *Tables) newTable(id string) *Table {
	t := &Table{
		ID: id, store: ts.store, keep: ts.keep, signal: make(chan struct{}), changed: func() { ts.notify(id) },
		leases: map[*lease]bool{}, cursors: map[int64]time.Time{}, opening: make(chan struct{}, 1),
	}
	_, start, _ := strings.Cut(id[strings.LastIndexByte(id, '-')+1:], "_")
	t.start, _ = strconv.ParseInt(start, 10, 64)
	t.head.Store(&State{Version: t.start, Changed: t.start})
	return t
}

func (ts *Tables) notify(id string) {
	ts.mu.Lock()
	listeners := ts.listeners
	ts.mu.Unlock()
	for _, listen := range listeners {
		listen(id)
	}
}

func (ts *Tables) open() map[string]*Table {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	tables := map[string]*Table{}
	for id, t := range ts.opened {
		if t.Opened() {
			tables[id] = t
		}
	}
	return tables
}

// PublishLeases tells other processes of long reads and writes until ctx ends.
func (ts *Tables) PublishLeases(ctx context.Context, failed func(error)) {
	for tick := time.Tick(ts.keep.renewal()); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		err := worker.Together(slices.Collect(maps.Values(ts.open())), func(t *Table) error { return t.publishLeases(ctx) })
		if err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
}

// ErrInUse says that a deleted table is still being read.
var ErrInUse = errors.New("the table is still being read")

// Remove erases all that a deleted table has in the store.
func (ts *Tables) Remove(ctx context.Context, id string) error {
	t := ts.Lazy(id)
	leases, err := t.allLeases(ctx)
	if err != nil {
		return err
	} else if leases.version != NoVersion {
		return ErrInUse
	}
	ts.mu.Lock()
	delete(ts.opened, id)
	ts.mu.Unlock()
	names, err := t.list(ctx, "")
	if err == nil {
		err = t.deleteAll(ctx, names)
	}
	if folders, ok := ts.store.(store.Folders); ok && err == nil {
		folders.RemoveEmpty(Folder(id))
	}
	return err
}

// PruneCache lets go of entries that nobody is still following. It also removes this process's copies of
// files that no table has any more, and that nobody has just read: another process may have erased them.
func (ts *Tables) PruneCache() {
	open := slices.Collect(maps.Values(ts.open()))
	for _, t := range open {
		t.dropRecent(time.Minute)
	}
	cache, ok := ts.store.(store.Cache)
	if !ok {
		return
	}
	needed := sync.OnceValue(func() map[string]bool {
		keys := map[string]bool{}
		for _, t := range open {
			for _, f := range t.Head().AllFiles() {
				keys[t.Key(f.Name)] = true
			}
		}
		return keys
	})
	cache.Uncache(func(key string, used time.Time) bool {
		return !needed()[key] && time.Since(used) > min(ts.keep.Grace, ts.keep.Changes)/2
	})
}
