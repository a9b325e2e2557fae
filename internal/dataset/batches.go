package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/internal/column"
	"sluice/internal/table"
)

// NoBatchError says that a dataset has no batch with that id.
type NoBatchError int64

func (id NoBatchError) Error() string { return fmt.Sprintf("the dataset has no batch %d", int64(id)) }

// Suspend takes the rows of batches out of the dataset and keeps them aside.
func (d *Dataset) Suspend(ctx context.Context, ids []int64) ([]*table.Batch, error) {
	return d.changeBatches(ctx, "suspend", ids, func(c *draft, batches []*table.Batch) error {
		changed, err := c.setState(batches, table.Suspended)
		c.suspended = append(c.suspended, c.takeOut(changed)...)
		return err
	})
}

// Unsuspend brings rows back, under the ids and so in the places that they had.
func (d *Dataset) Unsuspend(ctx context.Context, ids []int64) ([]*table.Batch, error) {
	return d.changeBatches(ctx, "unsuspend", ids, func(c *draft, batches []*table.Batch) error {
		changed, err := c.setState(batches, table.Active)
		if err != nil {
			return err
		}
		var parked []*table.File
		parked, c.suspended = FilesOf(c.suspended, changed)
		// Files set aside keep the types that they had, so they come back the way an arrival does.
		columns, err := columnsOf(ctx, c.table, parked)
		if err != nil {
			return err
		}
		c.fresh, err = c.admit(ctx, columns, parked)
		return err
	})
}

// Delete removes batches in any state.
func (d *Dataset) Delete(ctx context.Context, ids []int64) ([]*table.Batch, error) {
	return d.changeBatches(ctx, "delete", ids, func(c *draft, batches []*table.Batch) error {
		c.delete(batches)
		return nil
	})
}

// changeBatches changes all of the batches or none, and returns them as they end up.
func (d *Dataset) changeBatches(ctx context.Context, action string, ids []int64, change func(*draft, []*table.Batch) error) ([]*table.Batch, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	batches := make([]*table.Batch, len(ids))
	err := d.commit(ctx, action, func(c *draft) error {
		for i, id := range ids {
			b := c.base.Batch(id)
			if b == nil {
				return NoBatchError(id)
			}
			own := *b
			batches[i] = &own
		}
		return change(c, batches)
	})
	return batches, err
}

// setState returns the batches that were not in that state yet.
func (c *draft) setState(batches []*table.Batch, state string) ([]*table.Batch, error) {
	for _, b := range batches {
		if b.State == table.Pending {
			return nil, Refuse("batch %d is held and has no rows in the dataset; it can only be released or deleted", b.ID)
		}
		if b.State != state {
			b.State, c.Dataset.Batches = state, append(c.Dataset.Batches, b)
		}
	}
	if len(c.Dataset.Batches) == 0 {
		return nil, errNothing
	}
	return c.Dataset.Batches, nil
}

func (c *draft) delete(batches []*table.Batch) {
	c.takeOut(batches)
	_, c.suspended = FilesOf(c.suspended, batches)
	c.Dataset.Restored = append(c.Dataset.Restored, editedIn(c.base, batches)...)
	for _, b := range batches {
		c.Dataset.Deleted = append(c.Dataset.Deleted, b.ID)
	}
}

// batchFinder returns a function that gives the one of batches that has a row id, or nil.
func batchFinder(batches []*table.Batch) func(id int64) *table.Batch {
	type span struct {
		first, last int64
		batch       *table.Batch
	}
	var spans []span
	for _, b := range batches {
		for _, pair := range b.IDs {
			spans = append(spans, span{pair[0], pair[1], b})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	return func(id int64) *table.Batch {
		at, _ := slices.BinarySearchFunc(spans, id, func(s span, id int64) int { return cmp.Compare(s.last, id) })
		if at == len(spans) || spans[at].first > id {
			return nil
		}
		return spans[at].batch
	}
}

// FilesOf parts files into those of the batches and the others. A file holds rows of one batch.
func FilesOf(files []*table.File, batches []*table.Batch) (theirs, others []*table.File) {
	batchOf := batchFinder(batches)
	for _, f := range files {
		if batchOf(f.IDs[0][0]) != nil {
			theirs = append(theirs, f)
		} else {
			others = append(others, f)
		}
	}
	return theirs, others
}

// columnsOf returns each column that files have, once for each type that it has among them.
func columnsOf(ctx context.Context, t *table.Table, files []*table.File) (columns column.Schema, err error) {
	seen := map[column.Field]bool{}
	for _, f := range files {
		fields, err := t.FileColumns(ctx, f)
		if err != nil {
			return nil, err
		}
		for _, field := range fields {
			if !seen[field] {
				seen[field], columns = true, append(columns, field)
			}
		}
	}
	return columns, nil
}

// BatchFiles returns the files that hold a batch's rows, in any state, and a layout to read them under.
func (d *Dataset) BatchFiles(ctx context.Context, s *table.State, b *table.Batch) (table.Layout, []*table.File, error) {
	files, _ := FilesOf(slices.Concat(s.Files, s.Parked), []*table.Batch{b})
	if b.State == table.Active {
		return s.Layout, files, nil
	}
	columns, err := columnsOf(ctx, d.Table, files)
	var layout table.Layout
	for _, f := range columns {
		if at := layout.Columns.Find(f.Name); at >= 0 {
			layout.Columns[at].Type = column.Widen(layout.Columns[at].Type, f.Type)
		} else {
			layout.Columns = append(layout.Columns, f)
		}
	}
	return layout, files, err
}
