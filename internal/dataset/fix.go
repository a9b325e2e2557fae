package dataset

import (
	"context"

	"sluice/internal/table"
)

// ReplaceOriginal gives a held batch other bytes, and has the old ones erased.
func (d *Dataset) ReplaceOriginal(ctx context.Context, id int64, original []string, format string) (*table.Batch, error) {
	batches, err := d.changeBatches(ctx, "fix", []int64{id}, func(c *draft, batches []*table.Batch) error {
		b := batches[0]
		if b.State != table.Pending {
			return Refuse("batch %d is not held", id)
		}
		c.Dropped = append(c.Dropped, b.Original...)
		// The reason and the warnings were about the old bytes, and may quote them.
		b.Original, b.Reading, b.Warnings, b.Held = original, nil, nil, new(*b.Held)
		b.Held.Format, b.Held.Reason, b.Held.Suggested = format, "its bytes were replaced, and it waits to be released", nil
		c.Dataset.Batches, c.Note = batches, "replaced the bytes of "+named(batches)
		return nil
	})
	return batches[0], err
}
