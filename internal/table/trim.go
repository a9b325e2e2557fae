package table

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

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
	if err = t.deleteAll(ctx, log); err == nil {
		err = t.clearSnapshots(ctx, found, s)
	}
	if err != nil {
		t.eraser.sweepAt, t.eraser.sweptAt = time.Time{}, time.Time{} // the sweep finishes it
	}
	return err
}

// forget lets go of what memory holds from before the floor.
func (t *Table) forget(floor int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pinned = slices.DeleteFunc(t.pinned, func(s *State) bool { return s.Version < floor })
	t.recent = slices.DeleteFunc(slices.Clone(t.recent), func(e *Entry) bool { return e.Version <= floor })
}

// clearSnapshots deletes the pages that had been replaced by the floor, and then the snapshots that
// lead to no version whose files are whole.
func (t *Table) clearSnapshots(ctx context.Context, found marks, floor *State) error {
	var names []string
	for _, folder := range []string{batchFolder, historyFolder, deliveryFolder} {
		pages, err := t.list(ctx, folder)
		if names = append(names, pages...); err != nil {
			return err
		}
	}
	kept := setOf(floor.pages())
	names = slices.DeleteFunc(names, func(name string) bool {
		var id pageID
		_, err := fmt.Sscanf(path.Base(name), "%d-%d.", &id.Number, &id.Version)
		return err != nil || id.Version > floor.Version || kept[name]
	})
	if err := t.deleteAll(ctx, names); err != nil {
		return err
	}
	names = nil
	useful := found.upTo(t.eraser.Dropped).version
	for _, m := range found[1:] {
		if m.version < floor.Version || !m.floor && (m.version == floor.Version || m.version < useful) {
			names = append(names, m.name())
		}
	}
	return t.deleteAll(ctx, names)
}

// finishTrim clears away what a trim that was cut short has left in a listing.
func (t *Table) finishTrim(ctx context.Context, listed []string) error {
	floor := mark{t.Floor(), true}
	below := func(folder, bound string) []string {
		return slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return !strings.HasPrefix(name, folder) || name >= bound })
	}
	if err := t.deleteAll(ctx, below(logFolder, entryName(floor.version+1))); err != nil || len(below(snapshotFolder, floor.name())) == 0 {
		return err
	}
	found, err := t.marks(ctx)
	if err != nil {
		return err
	}
	s, err := t.load(ctx, found.floor())
	if err != nil {
		return err
	}
	return t.clearSnapshots(ctx, found, s)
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
