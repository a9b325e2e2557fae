package table

import (
	"context"
	"math"
	"slices"

	"sluice/internal/column"
)

// Changes is the net change of a table over a span of versions.
type Changes struct {
	table *Table
	steps []Change
}

// Everything returns the change from nothing to s.
func (t *Table) Everything(s *State) Changes {
	files := slices.Clone(s.Files)
	slices.SortFunc(files, byFirstKey)
	return Changes{t, []Change{{Added: files}}}
}

// Changes returns the change after one version, up to and including another.
func (t *Table) Changes(ctx context.Context, after, through int64) (Changes, error) {
	entries, err := t.Entries(ctx, after, through)
	if err != nil {
		return Changes{}, err
	}
	// A file that came and went, or went and came back, need not be read at all.
	type mention struct {
		step    int
		removed bool
	}
	open := map[string]mention{}
	for i, e := range entries {
		for side, files := range [][]*File{e.Change.Removed, e.Change.Added} {
			for _, f := range files {
				if _, found := open[f.Name]; found {
					delete(open, f.Name)
				} else {
					open[f.Name] = mention{i, side == 0}
				}
			}
		}
	}
	c := Changes{table: t}
	for i, e := range entries {
		left := func(files []*File, removed bool) []*File {
			return slices.DeleteFunc(slices.Clone(files), func(f *File) bool {
				m, found := open[f.Name]
				return !found || m != mention{i, removed}
			})
		}
		step := Change{Removed: left(e.Change.Removed, true), Added: left(e.Change.Added, false)}
		if last := len(c.steps) - 1; last >= 0 && len(step.Removed) == 0 {
			c.steps[last].Added = append(c.steps[last].Added, step.Added...)
		} else if !step.Empty() {
			c.steps = append(c.steps, step)
		}
	}
	return c, nil
}

// Count returns at most how many rows are removed and added.
func (c Changes) Count() (removed, added int64) {
	for _, step := range c.steps {
		removed, added = removed+CountRows(step.Removed), added+CountRows(step.Added)
	}
	return removed, added
}

// Read emits the rows that the first version had and the last lacks, and the reverse, in no
// order. A row that lived only in between is never emitted.
func (c Changes) Read(ctx context.Context, sel Selection, emit func(f column.Frame, removed bool) error) error {
	switch len(c.steps) {
	case 0:
		return nil
	case 1:
		if err := c.table.Scan(ctx, c.steps[0].Removed, sel, func(f column.Frame) error { return emit(f, true) }); err != nil {
			return err
		}
		return c.table.Scan(ctx, c.steps[0].Added, sel, func(f column.Frame) error { return emit(f, false) })
	}
	keyed := sel
	keyed.NoKey = false
	return c.readNet(ctx, keyed, func(f column.Frame, removed bool) error {
		if f.Len == 0 {
			return nil
		}
		if sel.NoKey {
			f.Key = nil
		}
		return emit(f, removed)
	})
}

// readNet holds the removed rows in memory. An added row counts unless a later step removes its
// key; a removed row counts unless an earlier step added its key.
func (c Changes) readNet(ctx context.Context, sel Selection, emit func(column.Frame, bool) error) error {
	type removal struct {
		rows    column.Frame
		numbers []int32
		step    int
	}
	type history struct{ firstAdded, lastRemoved int }
	var (
		keys      column.Index
		removals  []removal
		histories []history
	)
	for i, step := range c.steps {
		err := c.table.Scan(ctx, step.Removed, sel, func(f column.Frame) error {
			numbers := keys.Add(f.Key, f.Len)
			histories = append(histories, make([]history, keys.Len()-len(histories))...)
			for _, n := range numbers {
				histories[n] = history{math.MaxInt, i}
			}
			removals = append(removals, removal{f, numbers, i})
			return nil
		})
		if err != nil {
			return err
		}
	}
	for i, step := range c.steps {
		err := c.table.Scan(ctx, step.Added, sel, func(f column.Frame) error {
			numbers := keys.Find(f.Key, f.Len)
			return emit(f.Where(func(row int) bool {
				if numbers[row] < 0 {
					return true
				}
				h := &histories[numbers[row]]
				h.firstAdded = min(h.firstAdded, i)
				return h.lastRemoved <= i
			}), false)
		})
		if err != nil {
			return err
		}
	}
	for _, r := range removals {
		if err := emit(r.rows.Where(func(row int) bool { return histories[r.numbers[row]].firstAdded >= r.step }), true); err != nil {
			return err
		}
	}
	return nil
}
