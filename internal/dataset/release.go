package dataset

import (
	"context"
	"maps"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
)

// Release lands a held batch with the given rows, whose columns have their mapped names, and
// remembers the mapping for later files.
func (d *Dataset) Release(ctx context.Context, id int64, rows *Staged, mapping map[string]*string, definition *config.Dataset) (*table.Batch, error) {
	batches, err := d.changeBatches(ctx, "release", []int64{id}, func(c *draft, batches []*table.Batch) error {
		b := batches[0]
		if b.State != table.Pending {
			return Refuse("batch %d is not held", id)
		}
		b.State, b.Held, b.Warnings, b.Reading = table.Active, nil, nil, rows.Reading
		c.Note = "released " + named(batches)
		replace := definition != nil && definition.UpdateMethod() == config.UpdateReplace
		c.arriveUnder(definition, replace)
		if err := c.arrive(ctx, b, rows, replace); err != nil {
			return err
		}
		remember(c.Layout, mapping)
		return nil
	})
	return batches[0], err
}

// remember makes each heading feed the column that it is mapped to and no other, or none.
func remember(layout *table.Layout, mapping map[string]*string) {
	layout.Columns = slices.Clone(layout.Columns)
	for _, heading := range slices.Sorted(maps.Keys(mapping)) {
		for i, f := range layout.Columns {
			layout.Columns[i] = f.NotCalled(heading)
		}
		layout.Ignored = without(layout.Ignored, column.Fold(heading))
		if mapping[heading] == nil {
			layout.Ignored = append(layout.Ignored, column.Fold(heading))
		} else if at := layout.Columns.Find(*mapping[heading]); at >= 0 {
			layout.Columns[at] = layout.Columns[at].AlsoCalled(heading)
		}
	}
}

// without returns a copy of items that lacks one.
func without[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(other T) bool { return other == item })
}

// Reread gives active batches other rows in place of theirs. They keep their place in the order.
// It is not an arrival, so the update method stays that of the latest, whatever the definition says.
func (d *Dataset) Reread(ctx context.Context, rows map[int64]*Staged, _ *config.Dataset) ([]*table.Batch, error) {
	return d.changeBatches(ctx, "reread", slices.Collect(maps.Keys(rows)), func(c *draft, batches []*table.Batch) error {
		var columns column.Schema
		var staged []*table.File
		for _, b := range batches {
			if b.State != table.Active {
				return Refuse("batch %d is %s; only an active batch can be read again", b.ID, b.State)
			}
			if n := len(editedIn(c.base, []*table.Batch{b})); n > 0 {
				return Refuse("batch %d has edited cells (%d), which reading it again would lose; restore them first", b.ID, n)
			}
			columns, staged = append(columns, rows[b.ID].Columns...), append(staged, rows[b.ID].Files...)
		}
		c.Note = "read " + named(batches) + " again"
		if _, err := c.takeOut(ctx, batches); err != nil {
			return err
		}
		if c.base.Batches.Where(func(b *table.Batch) bool { return len(b.IDs) > 0 && rows[b.ID] == nil }) == nil {
			*c.Layout = Afresh(*c.Layout)
		}
		files, err := c.admit(ctx, columns, staged)
		if err != nil {
			return err
		}
		for _, b := range batches {
			own, spare := rows[b.ID], b.IDs
			b.IDs, b.Warnings, b.Reading = nil, own.Warnings, own.Reading
			if err := c.fill(ctx, b, files[:len(own.Files)], spare); err != nil {
				return err
			}
			if files = files[len(own.Files):]; own.Remember != nil {
				c.Dataset.Remember = own.Remember
			}
		}
		return nil
	})
}

// Afresh returns the layout less what only earlier rows brought: the columns that nobody asked
// for or named, and the types that nobody chose.
func Afresh(layout table.Layout) table.Layout {
	var kept column.Schema
	for _, f := range layout.Columns {
		switch name := column.Fold(f.Name); {
		case slices.Contains(layout.Declared, name):
			kept = append(kept, f)
		case slices.Contains(layout.Listed, name) || len(f.FormerNames()) > 0:
			f.Type = column.Type{}
			kept = append(kept, f)
		}
	}
	layout.Columns = kept
	return layout
}
