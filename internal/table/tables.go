package table

import (
	"context"
	"sync"

	"sluice/internal/store"
)

// Tables opens each of a store's tables once, when it is first asked for.
type Tables struct {
	store store.Store

	mu        sync.Mutex
	opened    map[string]*opening
	listeners []func(id string)
}

type opening struct {
	mu    sync.Mutex
	table *Table
	read  bool
}

// NewTables returns the tables of a store.
func NewTables(s store.Store) *Tables { return &Tables{store: s, opened: map[string]*opening{}} }

// OnCommit has listen called, briefly, whenever this process learns of a table's new version.
func (ts *Tables) OnCommit(listen func(id string)) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.listeners = append(ts.listeners, listen)
}

// Get returns a table. One that was never committed to is empty, at version 0.
func (ts *Tables) Get(ctx context.Context, id string) (*Table, error) {
	ts.mu.Lock()
	o := ts.opened[id]
	if o == nil {
		o = &opening{table: &Table{ID: id, store: ts.store, signal: make(chan struct{}), changed: func() { ts.notify(id) }}}
		o.table.head.Store(&State{})
		ts.opened[id] = o
	}
	ts.mu.Unlock()

	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.read {
		if _, err := o.table.Refresh(ctx); err != nil {
			return nil, err
		}
		o.read = true
	}
	return o.table, nil
}

func (ts *Tables) notify(id string) {
	ts.mu.Lock()
	listeners := ts.listeners
	ts.mu.Unlock()
	for _, listen := range listeners {
		listen(id)
	}
}
