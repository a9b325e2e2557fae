package table

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"
)

// idleSweep is how often a table that this process has not written to is swept, for what a process
// that died has left.
const idleSweep = 24 * time.Hour

// ExpectOrphans has the table swept soon, for what another process may have left.
func (t *Table) ExpectOrphans() { t.wrote.Store(true) }

// HandOverOrphans reports whether this process has written since the last call, for one that does not sweep.
func (t *Table) HandOverOrphans() bool { return t.wrote.Swap(false) }

// sweep deletes the objects that were written for a commit which never came. It first commits a
// cutoff, after which no writer, however slow, can make one of them live.
func (t *Table) sweep(ctx context.Context, needs Needs) error {
	e, began := &t.eraser, time.Now()
	if began.Before(e.sweepAt) || !t.wrote.Load() && began.Sub(e.sweptAt) < idleSweep {
		return nil
	}
	leases, err := t.allLeases(ctx)
	if err != nil {
		return err
	}
	cutoff := earlier(leases.since, began.Add(-t.keep.Grace)).Truncate(time.Millisecond)
	t.wrote.Store(leases.version != NoVersion || leases.since.Before(began))
	found, err := t.sweepBefore(ctx, needs, cutoff)
	if err != nil {
		t.wrote.Store(true)
		return err
	}
	// What is left is due a grace period after it was made, and may then wait for part of Changes.
	oldest := began
	for _, name := range found.names {
		if made, _ := madeAt(name); !made.Before(cutoff) {
			t.wrote.Store(true)
			oldest = earlier(oldest, made)
		}
	}
	e.sweepAt, e.sweptAt = began.Add(max(0, oldest.Sub(began)+t.keep.Grace)+t.keep.Changes/2), began
	if cutoff.After(e.Swept) && found.listed {
		e.Swept, e.SweptVersion = cutoff, found.version
	}
	return nil
}

func (t *Table) sweepBefore(ctx context.Context, needs Needs, cutoff time.Time) (found unnamed, err error) {
	e := &t.eraser
	listed, err := t.list(ctx, "")
	if err != nil {
		return found, err
	}
	due := func() []string {
		return slices.DeleteFunc(slices.Clone(found.names), func(name string) bool {
			made, _ := madeAt(name)
			return !made.Before(cutoff)
		})
	}
	find := func() (err error) {
		if needs.Drain != nil && len(due()) > 0 {
			err = needs.Drain(ctx)
		}
		if err == nil {
			found, err = t.unnamed(ctx, listed, e.progress, cutoff)
		}
		return err
	}
	// A message that is queued before the cutoff is committed lands first, and a later one sees the cutoff.
	err = find()
	for _, step := range []func() error{find, func() error { return t.commitCutoff(ctx, cutoff) }, find} {
		if err == nil && len(due()) > 0 {
			err = step()
		}
	}
	if err != nil {
		return found, err
	}
	return found, cmp.Or(t.deleteAll(ctx, due()), t.finishTrim(ctx, listed))
}

func (t *Table) commitCutoff(ctx context.Context, cutoff time.Time) error {
	t.Writing.Lock()
	defer t.Writing.Unlock()
	for {
		base := t.Head()
		if !base.Cutoff.Before(cutoff) {
			return nil
		}
		if err := t.Commit(ctx, base, base.upkeep(&Entry{Cutoff: cutoff.UTC()})); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// upkeep marks an entry as one that leaves all rows as they are.
func (s *State) upkeep(e *Entry) *Entry {
	if e.Action = ActionUpkeep; s.Key == nil {
		e.Dataset = &DatasetEntry{Progress: s.Progress}
	}
	return e
}

// unnamed is the objects of a listing that the log does not name.
type unnamed struct {
	names []string
	// listed says that the listing had objects to judge.
	listed bool
	// version is the last before any entry that buries an object from the cutoff on.
	version int64
}

// isData reports whether a name is that of a file, or of an object from PutObject.
func isData(name string) bool {
	_, ours := madeAt(name)
	folder, _ := path.Split(name)
	return ours && slices.Contains([]string{"", OriginalsFolder, InboxFolder, SeenFolder}, folder)
}

// unnamed passes over what an earlier sweep has judged. Whatever the log has ever named is either in
// the head or buried by an entry.
func (t *Table) unnamed(ctx context.Context, listed []string, after progress, cutoff time.Time) (found unnamed, _ error) {
	head, err := t.refreshAfter(ctx, listed)
	if err = cmp.Or(err, t.Damage()); err != nil {
		return found, err
	}
	open := map[string]bool{}
	for _, name := range listed {
		if made, _ := madeAt(name); isData(name) && !made.Before(after.Swept) {
			open[name], found.listed = true, true
		}
	}
	if !found.listed {
		return found, nil
	}
	for _, name := range append(Names(head.AllFiles()), head.objects()...) {
		delete(open, name)
	}
	found.version = head.Version
	for e, err := range t.Walk(ctx, max(after.SweptVersion, t.Floor()), head.Version) {
		if err != nil {
			return found, err
		}
		for _, name := range slices.Concat(e.Dropped, e.Expiring) {
			if made, _ := madeAt(name); !made.Before(cutoff) {
				found.version = min(found.version, e.Version-1)
			}
			delete(open, name)
		}
	}
	found.names = slices.Sorted(maps.Keys(open))
	return found, nil
}
