package table

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

// Keep says how long what a table no longer needs stays in the store.
type Keep struct {
	Grace   time.Duration // replaced files, for readers
	Changes time.Duration // entries and the files of their changes, for those who follow
}

// Period is how often Erase must be called for deleted rows to be gone within Grace plus Changes.
func (k Keep) Period() time.Duration {
	shortest := min(max((k.Grace+k.Changes)/64, 100*time.Millisecond), time.Second)
	return min(max(min(k.Grace, k.Changes)/8, shortest), time.Minute)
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
	mu sync.Mutex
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
	if err := t.Damage(); err != nil {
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

func (t *Table) loadProgress(ctx context.Context) (err error) {
	t.eraser.progress, err = t.storedProgress(ctx)
	t.eraser.saved = t.eraser.progress
	return err
}

// storedProgress also notes which versions have lost files.
func (t *Table) storedProgress(ctx context.Context) (stored progress, _ error) {
	data, err := t.optional(ctx, progressName)
	if json.Unmarshal(data, &stored) != nil {
		stored = progress{Dropped: t.start}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.whole = max(t.whole, stored.Dropped)
	return stored, err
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
