package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"sluice/internal/store"
)

// Keep says how long what a table no longer needs stays in the store.
type Keep struct {
	Grace   time.Duration // replaced files, for readers
	Changes time.Duration // entries and the files of their changes, for those who follow
}

// Period is how often Erase must be called for deleted rows to be gone within Grace plus Changes.
func (k Keep) Period() time.Duration {
	return min(max(min(k.Grace, k.Changes)/8, 100*time.Millisecond), time.Minute)
}

func (k Keep) renewal() time.Duration { return min(max(k.Grace/4, 100*time.Millisecond), time.Minute) }

// logAge leaves another process's reader of the oldest change some time to publish its lease.
func (k Keep) logAge() time.Duration { return max(k.Grace, k.Changes) + k.Period() }

// Needs is what erasing has to know of a table's other users.
type Needs struct {
	// From is the earliest version that a follower of the log has yet to go on from, or NoVersion.
	From func(context.Context) (int64, error)
	// Drain, if set, lands the messages that are queued: they may name files.
	Drain func(context.Context) error
}

const progressName = "_sluice_erased"

// eraser is how far erasing has come. It is stored only to spare a restart the work.
type eraser struct {
	mu     sync.Mutex
	loaded bool
	progress
	saved progress
	// Nothing can be dropped, trimmed or swept before these times.
	dropAt, trimAt, sweepAt time.Time
	sweptAt                 time.Time
	// The head was at least seen at seenAt, and at least settled for longer than trust.
	seen, settled int64
	seenAt        time.Time
}

type progress struct {
	// Dropped is the version up to which the entries' dropped objects have been deleted.
	Dropped int64 `json:"dropped"`
	// No object from before Swept is an orphan, and no entry up to SweptVersion buries a later one.
	Swept        time.Time `json:"swept"`
	SweptVersion int64     `json:"swept_version"`
}

// stepEntries bounds the entries that one step of erasing holds in memory.
const stepEntries = 4096

// Erase deletes what has been kept long enough: replaced files, old entries with their changes, and orphans.
func (t *Table) Erase(ctx context.Context, needs Needs) error {
	e := &t.eraser
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := cmp.Or(t.Damage(), t.loadProgress(ctx)); err != nil {
		return err
	}
	if time.Since(e.seenAt) > trust {
		e.settled, e.seen, e.seenAt = e.seen, t.Head().Version, time.Now()
	}
	var err error
	for more := true; more && err == nil; {
		more, err = t.eraseStep(ctx, needs)
	}
	if err == nil {
		err = t.sweep(ctx, needs)
	}
	if errors.Is(err, ErrTooOld) {
		return nil // another process is ahead
	}
	if err != nil || e.progress == e.saved {
		return err
	}
	data, _ := json.Marshal(e.progress)
	if err = t.store.Put(ctx, t.Key(progressName), data); err == nil {
		e.saved = e.progress
	}
	return err
}

func (t *Table) loadProgress(ctx context.Context) error {
	e := &t.eraser
	if e.loaded {
		return nil
	}
	data, err := t.store.Get(ctx, t.Key(progressName))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if json.Unmarshal(data, &e.progress) != nil {
		e.progress = progress{Dropped: t.start}
	}
	e.saved, e.loaded = e.progress, true
	t.mu.Lock()
	defer t.mu.Unlock()
	t.whole = max(t.whole, e.Dropped)
	return nil
}

func (t *Table) eraseStep(ctx context.Context, needs Needs) (more bool, err error) {
	e, head, floor, now := &t.eraser, t.Head(), t.Floor(), time.Now()
	e.Dropped = max(e.Dropped, floor)
	if (e.Dropped >= head.Version || now.Before(e.dropAt)) && (floor >= min(e.Dropped, e.settled) || now.Before(e.trimAt)) {
		return false, nil
	}
	// In this order, a follower that moves on and lets go of its lease meanwhile is seen one way or the other.
	leases, err := t.allLeases(ctx)
	if err != nil {
		return false, err
	}
	needed, err := needs.From(ctx)
	if err != nil {
		return false, err
	}
	limit := min(head.Version, leases.version, needed)
	dropped, err := t.olderThan(ctx, t.keep.Grace, e.Dropped, limit, &e.dropAt)
	if err == nil {
		err = t.drop(ctx, dropped)
	}
	if err != nil {
		return false, err
	}
	expired, err := t.olderThan(ctx, t.keep.logAge(), floor, min(limit, e.Dropped, e.settled), &e.trimAt)
	if err == nil {
		err = t.trim(ctx, expired)
	}
	return len(dropped) == stepEntries && e.Dropped == dropped[stepEntries-1].Version || len(expired) == stepEntries && t.Floor() > floor, err
}

// olderThan returns the first entries in a span that have reached an age, and notes when the next will.
func (t *Table) olderThan(ctx context.Context, age time.Duration, after, through int64, next *time.Time) (old []*Entry, _ error) {
	for e, err := range t.Walk(ctx, after, min(through, after+stepEntries)) {
		if err != nil {
			return nil, err
		}
		if due := e.Time.Add(age); time.Now().Before(due) {
			*next = due
			break
		}
		old = append(old, e)
	}
	return old, nil
}

// raise moves a bound up to a version, unless a lease has been taken below it meanwhile.
func (t *Table) raise(bound *int64, version int64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.leased().version < version {
		return false
	}
	*bound = max(*bound, version)
	return true
}

func (t *Table) drop(ctx context.Context, entries []*Entry) error {
	var names []string
	var last int64
	for _, e := range entries {
		if len(e.Dropped) > 0 {
			names, last = append(names, e.Dropped...), e.Version
		}
	}
	if len(entries) == 0 || !t.raise(&t.whole, last) {
		return nil
	}
	err := t.deleteAll(ctx, names)
	if err == nil {
		t.eraser.Dropped = entries[len(entries)-1].Version
	}
	return err
}

// trim erases the log's first entries. The files go first, since afterwards nothing lists them; then
// the floor is published; only then may entries go.
func (t *Table) trim(ctx context.Context, entries []*Entry) error {
	if len(entries) == 0 {
		return nil
	}
	found, err := t.marks(ctx)
	if err != nil {
		return err
	}
	old := found.floor()
	if old.version != entries[0].Version-1 {
		return ErrTooOld
	}
	s, err := t.load(ctx, old)
	if err != nil {
		return err
	}
	if s = s.after(entries...); !t.raise(&t.whole, s.Version) {
		return nil
	}
	var files, log []string
	for _, e := range entries {
		files, log = append(files, e.Expiring...), append(log, entryName(e.Version))
	}
	if err := t.deleteAll(ctx, files); err != nil {
		return err
	}
	if err := t.putSnapshot(ctx, s, old.version, true); err != nil {
		return err
	}
	if found, err = t.marks(ctx); err != nil {
		return err
	}
	t.forget(s.Version)
	if err := t.deleteAll(ctx, log); err != nil {
		t.eraser.sweepAt = time.Time{}
		return err
	}
	return t.clearSnapshots(ctx, found, s)
}

// forget lets go of what memory holds from before the floor.
func (t *Table) forget(floor int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pinned = slices.DeleteFunc(t.pinned, func(s *State) bool { return s.Version < floor })
	t.recent = slices.DeleteFunc(slices.Clone(t.recent), func(e *Entry) bool { return e.Version <= floor })
}

// clearSnapshots deletes the snapshots that lead to no version whose files are whole, except the
// floor, and the pages that had been replaced by then.
func (t *Table) clearSnapshots(ctx context.Context, found marks, floor *State) error {
	var names []string
	useful := found.upTo(t.eraser.Dropped).version
	for _, m := range found[1:] {
		if m.version < floor.Version || !m.floor && (m.version == floor.Version || m.version < useful) {
			names = append(names, m.name())
		}
	}
	if err := t.deleteAll(ctx, names); err != nil {
		return err
	}
	kept := setOf(floor.pages())
	names = nil
	for _, folder := range []string{batchFolder, historyFolder, deliveryFolder} {
		pages, err := t.list(ctx, folder)
		if names = append(names, pages...); err != nil {
			return err
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		var id pageID
		_, err := fmt.Sscanf(path.Base(name), "%d-%d.", &id.Number, &id.Version)
		return err != nil || id.Version > floor.Version || kept[name]
	})
	return t.deleteAll(ctx, names)
}

// pages returns the names of the state's pages.
func (s *State) pages() (names []string) {
	for _, p := range s.Batches {
		names = append(names, p.name(batchFolder))
	}
	for _, p := range s.History {
		names = append(names, p.name(historyFolder))
	}
	for _, p := range s.Deliveries {
		names = append(names, p.name(deliveryFolder))
	}
	return names
}
