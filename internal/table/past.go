package table

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"sluice/internal/store"
	"sluice/internal/worker"
)

// ErrTooOld says that a version's entry or files have been erased.
var ErrTooOld = errors.New("that version is no longer kept")

// Entry returns the entry of a version up to the head, or ErrTooOld.
func (t *Table) Entry(ctx context.Context, version int64) (*Entry, error) {
	t.mu.Lock()
	recent, floor := t.recent, t.floor
	t.mu.Unlock()
	if version <= floor {
		return nil, ErrTooOld
	}
	if len(recent) > 0 {
		if at := version - recent[0].Version; at >= 0 && at < int64(len(recent)) {
			return recent[at], nil
		}
	}
	e, err := t.readEntry(ctx, version)
	if errors.Is(err, store.ErrNotFound) {
		if _, err := t.marks(ctx); err != nil {
			return nil, err
		} else if version <= t.Floor() {
			return nil, ErrTooOld
		}
	}
	return e, err
}

// Walk yields the entries after one version, up to and including another. It ends at an error.
func (t *Table) Walk(ctx context.Context, after, through int64) iter.Seq2[*Entry, error] {
	return t.walk(ctx, after, through, t.Entry)
}

// walk reads further ahead the longer it goes on. For a table that is open, the first entry is usually the last.
func (t *Table) walk(ctx context.Context, after, through int64, read func(context.Context, int64) (*Entry, error)) iter.Seq2[*Entry, error] {
	type result struct {
		version int64
		entry   *Entry
		err     error
	}
	return func(yield func(*Entry, error) bool) {
		for done := after; done < through; {
			ahead := min(3*(done-after)+1, 4*worker.InFlight)
			if !t.Opened() {
				ahead = max(ahead, worker.InFlight/2)
			}
			results := make([]*result, min(ahead, through-done))
			for i := range results {
				done++
				results[i] = &result{version: done}
			}
			_ = worker.Together(results, func(r *result) error {
				r.entry, r.err = read(ctx, r.version)
				return nil
			})
			for _, r := range results {
				if !yield(r.entry, r.err) || r.err != nil {
					return
				}
			}
		}
	}
}

// Entries returns what Walk yields.
func (t *Table) Entries(ctx context.Context, after, through int64) (entries []*Entry, _ error) {
	for e, err := range t.Walk(ctx, after, through) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// At returns the table as it was at a version up to the head, or ErrTooOld. Its files are there
// only as long as a lease or the grace period keeps them.
func (t *Table) At(ctx context.Context, version int64) (*State, error) {
	t.mu.Lock()
	var nearest *State
	for _, s := range append([]*State{t.Head()}, t.pinned...) {
		if (s.Version == version || s.Version < version && s.Version >= t.floor) && (nearest == nil || s.Version > nearest.Version) {
			nearest = s
		}
	}
	t.mu.Unlock()
	if nearest == nil || version-nearest.Version > snapshotEvery {
		found, err := t.marks(ctx)
		if err != nil {
			return nil, err
		}
		if version < found.floor().version {
			return nil, ErrTooOld
		}
		if nearest, err = t.load(ctx, found.upTo(version)); err != nil {
			return nil, err
		}
	}
	entries, err := t.Entries(ctx, nearest.Version, version)
	if err != nil {
		return nil, err
	}
	s := nearest.after(entries...)
	t.pin(s)
	return s, nil
}

// pin keeps a version at hand for a later At.
func (t *Table) pin(s *State) {
	const most = 8
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pinned = append(slices.DeleteFunc(t.pinned, func(p *State) bool { return p.Version == s.Version }), s)
	t.pinned = slices.Delete(t.pinned, 0, max(0, len(t.pinned)-most))
}

// LayoutAt returns the layout of a version from the floor to the head.
func (t *Table) LayoutAt(ctx context.Context, version int64) (Layout, error) {
	head := t.Head()
	at := &FormerLayout{head.Layout, head.LaidOut}
	for at.Version > version {
		e, err := t.Entry(ctx, at.Version)
		if err != nil {
			return Layout{}, err
		}
		at = e.Was
	}
	return at.Layout, nil
}

// Since returns the first version that the log still reaches and that has the same rows as the
// given one, or ErrTooOld. Version 0 has no rows.
func (t *Table) Since(ctx context.Context, version int64) (int64, error) {
	if version == 0 {
		version = t.start
	}
	floor := t.Floor()
	if version >= floor {
		return version, nil
	}
	s, err := t.At(ctx, floor)
	if err == nil && s.Changed > version {
		err = ErrTooOld
	}
	return floor, err
}

// Feed is Since for users, who get no change that is older than Keep.Changes. The changes after
// the version that it returns stay until release is called, which it must be even after an error.
func (t *Table) Feed(ctx context.Context, version int64) (from int64, release func(), err error) {
	release = t.HoldFrom(version)
	head := t.Head()
	if from, err = t.Since(ctx, version); err != nil || head.Changed <= from {
		return from, release, err
	}
	for e, err := range t.Walk(ctx, from, head.Version) {
		if err == nil && !e.Change.Empty() && time.Since(e.Time) > t.keep.Changes {
			err = ErrTooOld
		}
		if err != nil || !e.Change.Empty() {
			return from, release, err
		}
	}
	return from, release, nil
}
