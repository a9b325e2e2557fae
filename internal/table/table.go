package table

import (
	"sync"
	"sync/atomic"
	"time"

	"sluice/internal/store"
)

// Table is one table's log and files.
type Table struct {
	ID string
	// Writing spares this process's writers from redoing each other's work. The log alone keeps them right.
	Writing sync.Mutex
	store   store.Store
	keep    Keep
	start   int64 // the version before the first entry
	changed func()
	head    atomic.Pointer[State]
	opening chan struct{} // has the turn to read the table for the first time
	opened  atomic.Bool
	// wrote says that there may be new orphans.
	wrote atomic.Bool

	// committing is held, for reading, by each commit.
	committing sync.RWMutex
	deleted    bool

	mu     sync.Mutex
	recent []*Entry // ends at the head
	pinned []*State // older versions that readers asked for, newest request last
	signal chan struct{}
	// confirmed is a time at which the store had no version after the head.
	confirmed time.Time
	// As far as this process knows: the entries up to floor are gone, the versions before whole have
	// lost files, and snapshotted is the newest snapshot.
	floor, whole, snapshotted int64
	// shed is the head at the latest look for another process's snapshot.
	shed int64
	// reaches is a version that the log is known to have had.
	reaches int64
	leases  map[*lease]bool
	cursors map[int64]time.Time // when the latest into each version was given

	eraser    eraser
	published []string // the objects that tell other processes of the leases
}

// Head returns the newest version that this process knows.
func (t *Table) Head() *State { return t.head.Load() }

// Watch returns the head, and a channel that is closed when there is a newer one.
func (t *Table) Watch() (*State, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Head(), t.signal
}

// Floor returns the version after which the log begins, as far as this process knows.
func (t *Table) Floor() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.floor
}

// Key returns the store's key for something in the table's folder.
func (t *Table) Key(name string) string { return Folder(t.ID) + name }

// Folder returns the prefix of a table's keys.
func Folder(id string) string { return "tables/" + id + "/" }

// Store returns the store that the table is in.
func (t *Table) Store() store.Store { return t.store }

// Location returns the table's folder as a path or a URL.
func (t *Table) Location() string { return t.store.Location("tables/" + t.ID) }

// FileLocation returns a file's path or URL.
func (t *Table) FileLocation(f *File) string { return t.store.Location(t.Key(f.Name)) }
