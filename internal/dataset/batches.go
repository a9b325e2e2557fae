package dataset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"sluice/internal/column"
	"sluice/internal/table"
)

// NoBatchError says that a dataset has no batch with that id.
type NoBatchError int64

func (id NoBatchError) Error() string { return fmt.Sprintf("the dataset has no batch %d", int64(id)) }

// Suspend takes the rows of batches out of the dataset and keeps them aside.
func (d *Dataset) Suspend(ctx context.Context, ids []int64) ([]*table.Batch, error) {
	return d.remove(ctx, "suspend", "suspended", ids, (*draft).suspend)
}

// Delete removes batches in any state.
func (d *Dataset) Delete(ctx context.Context, ids []int64) ([]*table.Batch, error) {
	return d.remove(ctx, "delete", "deleted", ids, (*draft).delete)
}

// remove takes batches out. Those that wait for approval get a commit of their own, because an
// archive keeps what retention removes and loses what a person does.
func (d *Dataset) remove(ctx context.Context, action, done string, ids []int64, take func(*draft, context.Context, []*table.Batch) error) ([]*table.Batch, error) {
	var approved []int64
	batches, err := d.changeBatches(ctx, action, ids, func(c *draft, batches []*table.Batch) error {
		var others []*table.Batch
		approved = nil
		for _, b := range batches {
			if b.State == table.PendingDelete {
				approved = append(approved, b.ID)
			} else {
				others = append(others, b)
			}
		}
		if c.Note = done + " " + named(others); len(others) == 0 {
			return errNothing
		}
		return take(c, ctx, others)
	})
	if err != nil || len(approved) == 0 {
		return batches, err
	}
	rest, err := d.changeBatches(ctx, table.ActionRetention, approved, func(c *draft, batches []*table.Batch) error {
		if c.base.Merge != nil {
			current, err := d.Current(ctx, c.base, batches)
			if err != nil {
				return err
			} else if len(current) > 0 {
				return Refuse("the merged dataset's current rows depend on batch %d, so retention cannot take it; approve the older batches with it, or decline it first",
					slices.Min(slices.Collect(maps.Keys(current))))
			}
		}
		c.Note = "approved retention: " + done + " " + named(batches)
		return take(c, ctx, batches)
	})
	batches = append(slices.DeleteFunc(batches, func(b *table.Batch) bool { return b.State == table.PendingDelete }), rest...)
	if err == nil {
		slices.SortFunc(batches, func(a, b *table.Batch) int { return cmp.Compare(a.ID, b.ID) })
	}
	return batches, err
}

// Unsuspend brings rows back, under the ids and so in the places that they had. For a batch that
// waits for approval, it declines.
func (d *Dataset) Unsuspend(ctx context.Context, ids []int64) ([]*table.Batch, error) {
	return d.changeBatches(ctx, "unsuspend", ids, func(c *draft, batches []*table.Batch) error {
		c.Note = "declined retention of "
		for _, b := range batches {
			if b.Declined = b.Declined || b.State == table.PendingDelete; b.State == table.Suspended {
				c.Note = "unsuspended "
			}
		}
		changed, err := c.setState(batches, table.Active)
		if err != nil {
			return err
		}
		c.Note += named(changed)
		var aside []*table.File
		if aside, c.suspended, err = c.split(ctx, c.suspended, table.IDsOf(changed)); err != nil {
			return err
		}
		// Files set aside keep the types that they had, so they come back the way an arrival does.
		columns, err := columnsOf(ctx, c.table, aside)
		if err != nil {
			return err
		}
		c.fresh, err = c.admit(ctx, columns, aside)
		return err
	})
}

// named is how the history speaks of batches.
func named(batches []*table.Batch) string {
	if len(batches) == 1 {
		return fmt.Sprintf("batch %d (%s)", batches[0].ID, batches[0].Name)
	}
	return fmt.Sprintf("%d batches", len(batches))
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
func (c *draft) setState(batches []*table.Batch, state string) (changed []*table.Batch, _ error) {
	for _, b := range batches {
		if b.State == table.Pending {
			return nil, Refuse("batch %d is held and has no rows in the dataset; it can only be released or deleted", b.ID)
		}
		if b.State != state {
			b.State, changed = state, append(changed, b)
		}
	}
	if len(changed) == 0 {
		return nil, errNothing
	}
	c.Dataset.Batches = append(c.Dataset.Batches, changed...)
	return changed, nil
}

func (c *draft) suspend(ctx context.Context, batches []*table.Batch) error {
	changed, err := c.setState(batches, table.Suspended)
	if err != nil {
		return err
	}
	files, err := c.takeOut(ctx, changed)
	c.suspended = append(c.suspended, files...)
	return err
}

func (c *draft) delete(ctx context.Context, batches []*table.Batch) (err error) {
	if len(batches) == 0 {
		return nil
	}
	c.Dataset.Restored = append(c.Dataset.Restored, editedIn(c.base, batches)...)
	for _, b := range batches {
		c.Dataset.Deleted = append(c.Dataset.Deleted, b.ID)
	}
	if _, err = c.takeOut(ctx, batches); err == nil {
		_, c.suspended, err = c.split(ctx, c.suspended, table.IDsOf(batches))
	}
	return err
}

// batchFinder returns a function that gives the one of batches that has a row id, or nil.
func batchFinder(batches table.Batches) func(id int64) *table.Batch {
	type span struct {
		first, last int64
		batch       *table.Batch
	}
	var spans []span
	for b := range batches.All() {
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
	files := table.Only(s.AllFiles(), b.IDs)
	if b.Counts() {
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
