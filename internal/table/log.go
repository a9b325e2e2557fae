package table

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sluice/internal/store"
)

// ErrConflict says that another writer committed first. The work must be redone from the new head.
var ErrConflict = errors.New("another commit came first")

// recentEntries is how many entries stay in memory for those who follow the log.
const recentEntries = 128

// Table is one table's log and files.
type Table struct {
	ID string
	// Writing spares this process's writers from redoing each other's work. The log alone keeps them right.
	Writing sync.Mutex
	store   store.Store
	changed func()
	head    atomic.Pointer[State]

	mu     sync.Mutex
	recent []*Entry // ends at the head
	pinned []*State // older versions that readers asked for, newest request last
	signal chan struct{}
}

// Head returns the newest version that this process knows.
func (t *Table) Head() *State { return t.head.Load() }

// Watch returns the head, and a channel that is closed when there is a newer one.
func (t *Table) Watch() (*State, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Head(), t.signal
}

// Refresh reads what other processes have committed, and returns the head.
func (t *Table) Refresh(ctx context.Context) (*State, error) {
	for {
		base := t.Head()
		var entries []*Entry
		for len(entries) < 4096 {
			e, err := t.readEntry(ctx, base.Version+int64(len(entries))+1)
			if errors.Is(err, store.ErrNotFound) {
				t.advance(entries...)
				return t.Head(), nil
			}
			if err != nil {
				return nil, err
			}
			entries = append(entries, e)
		}
		t.advance(entries...)
	}
}

// Commit writes e as the version after base, unless that exists. The files that it names must be
// in the store already. After any other error than ErrConflict the entry may or may not have been
// written; the next Commit from the same base finds out, as a conflict.
func (t *Table) Commit(ctx context.Context, base *State, e *Entry) error {
	e.Version, e.Time, e.Nonce = base.Version+1, time.Now().UTC().Truncate(time.Microsecond), rand.Text()
	e.Rows, e.Previous = base.Rows+CountRows(e.Change.Added)-CountRows(e.Change.Removed), base.Changed
	if e.Layout != nil && e.Layout.Equal(base.Layout) {
		e.Layout = nil
	}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	err = t.store.Create(ctx, t.entryKey(e.Version), data)
	if errors.Is(err, store.ErrExists) {
		if _, err = t.Refresh(ctx); err == nil {
			return ErrConflict
		}
	}
	if err != nil {
		return fmt.Errorf("commit version %d of %s: %w", e.Version, t.ID, err)
	}
	t.advance(e)
	return nil
}

// advance moves the head over those of the consecutive entries that it has not passed yet.
func (t *Table) advance(entries ...*Entry) {
	t.mu.Lock()
	for len(entries) > 0 && entries[0].Version <= t.Head().Version {
		entries = entries[1:]
	}
	if len(entries) == 0 {
		t.mu.Unlock()
		return
	}
	t.head.Store(t.Head().after(entries...))
	t.recent = append(t.recent, entries[max(0, len(entries)-recentEntries):]...)
	t.recent = t.recent[max(0, len(t.recent)-recentEntries):]
	close(t.signal)
	t.signal = make(chan struct{})
	t.mu.Unlock()
	t.changed()
}

// Entry returns the entry of a version that exists.
func (t *Table) Entry(ctx context.Context, version int64) (*Entry, error) {
	t.mu.Lock()
	recent := t.recent
	t.mu.Unlock()
	if len(recent) > 0 {
		if at := version - recent[0].Version; at >= 0 && at < int64(len(recent)) {
			return recent[at], nil
		}
	}
	return t.readEntry(ctx, version)
}

// Entries returns the entries after one version, up to and including another.
func (t *Table) Entries(ctx context.Context, after, through int64) ([]*Entry, error) {
	var entries []*Entry
	for version := after + 1; version <= through; version++ {
		e, err := t.Entry(ctx, version)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// At returns the table as it was at a version that exists.
func (t *Table) At(ctx context.Context, version int64) (*State, error) {
	nearest := &State{}
	t.mu.Lock()
	for _, s := range append([]*State{t.Head()}, t.pinned...) {
		if s.Version <= version && s.Version > nearest.Version {
			nearest = s
		}
	}
	t.mu.Unlock()
	entries, err := t.Entries(ctx, nearest.Version, version)
	if err != nil {
		return nil, err
	}
	s := nearest.after(entries...)
	t.Pin(s)
	return s, nil
}

// LayoutAt returns the layout of a version that exists.
func (t *Table) LayoutAt(ctx context.Context, version int64) (Layout, error) {
	if head := t.Head(); head.LaidOut <= version {
		return head.Layout, nil
	}
	s, err := t.At(ctx, version)
	if err != nil {
		return Layout{}, err
	}
	return s.Layout, nil
}

// Pin keeps a version at hand for a later At.
func (t *Table) Pin(s *State) {
	const most = 8
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pinned = append(slices.DeleteFunc(t.pinned, func(p *State) bool { return p.Version == s.Version }), s)
	t.pinned = t.pinned[max(0, len(t.pinned)-most):]
}

func (t *Table) readEntry(ctx context.Context, version int64) (*Entry, error) {
	e := new(Entry)
	data, err := t.store.Get(ctx, t.entryKey(version))
	if err == nil {
		err = json.Unmarshal(data, e)
	}
	if err != nil {
		return nil, fmt.Errorf("read version %d of %s: %w", version, t.ID, err)
	}
	return e, nil
}

func (t *Table) entryKey(version int64) string {
	return t.Key(fmt.Sprintf("_sluice_log/%020d.json", version))
}

// Key returns the store's key for something in the table's folder.
func (t *Table) Key(name string) string { return "tables/" + t.ID + "/" + name }

// Store returns the store that the table is in.
func (t *Table) Store() store.Store { return t.store }

// Location returns the table's folder as a path or a URL.
func (t *Table) Location() string { return t.store.Location("tables/" + t.ID) }

// FileLocation returns a file's path or URL.
func (t *Table) FileLocation(f *File) string { return t.store.Location(t.Key(f.Name)) }
