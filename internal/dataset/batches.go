package dataset

import (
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
		c.Dataset.Park = c.takeOut(changed)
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
		parked, _ := FilesOf(c.base.Parked, changed)
		// Files set aside keep the types that they had, so they come back the way an arrival does.
		columns, err := columnsOf(ctx, c.table, parked)
		if err != nil {
			return err
		}
		files, err := c.admit(ctx, columns, parked)
		c.Add, c.Change.Added = append(c.Add, files...), append(c.Change.Added, files...)
		c.Dataset.Unpark = table.Names(parked)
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
	parked, _ := FilesOf(c.base.Parked, batches)
	c.Dataset.Unpark = table.Names(parked)
	for _, b := range batches {
		c.Dataset.Deleted = append(c.Dataset.Deleted, b.ID)
	}
}

// takeOut removes the rows of batches, and returns the files that hold them.
func (c *draft) takeOut(batches []*table.Batch) (files []*table.File) {
	files, c.live = FilesOf(c.live, batches)
	c.Remove, c.Change.Removed = append(c.Remove, table.Names(files)...), append(c.Change.Removed, files...)
	return files
}

// FilesOf parts files into those of the batches and the others. A file holds rows of one batch.
func FilesOf(files []*table.File, batches []*table.Batch) (theirs, others []*table.File) {
	var ids table.Ranges
	for _, b := range batches {
		ids = append(ids, b.IDs...)
	}
	slices.SortFunc(ids, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	for _, f := range files {
		if ids.Contains(f.IDs[0][0]) {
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
	if b.State == table.Active {
		files, _ := FilesOf(s.Files, []*table.Batch{b})
		return s.Layout, files, nil
	}
	files, _ := FilesOf(s.Parked, []*table.Batch{b})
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
