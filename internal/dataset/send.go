package dataset

import (
	"context"
	"slices"
	"time"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
)

// Delivery is what a send_to step writes for some versions of its own table.
type Delivery struct {
	Sender string // names the step in the batches that it writes
	Name   string // of those batches
	// Table is the id of the step's table. Its versions after After, up to Through, are covered.
	Table          string
	After, Through int64
	Columns        column.Schema
	// Definition is the dataset's. Of its update methods, only merge bears on a delivery.
	Definition *config.Dataset

	// Drop picks those of the sender's batches that are deleted. It may be nil.
	Drop func(*table.Batch) bool
	// Frozen are the files of a batch of archived rows.
	Frozen []*table.File
	// Batches has the files of each other batch. With Extend, the one joins that batch instead.
	Batches [][]*table.File
	Extend  int64
}

// Send commits a delivery together with the sender's position, so that it is made exactly once.
// It returns ErrMoved if the position, or the batch to extend, is not as the sender saw it.
func (d *Dataset) Send(ctx context.Context, delivery Delivery) error {
	return d.commit(ctx, table.ActionSend, func(c *draft) error {
		extended := c.base.Batch(delivery.Extend)
		if c.base.Sent[delivery.Table] != delivery.After || delivery.Extend != 0 && (extended == nil || extended.State != table.Active) {
			return ErrMoved
		}
		c.Dataset.Sent[delivery.Table] = delivery.Through
		c.arriveUnder(delivery.Definition, false)
		if delivery.Drop != nil {
			err := c.delete(ctx, c.base.Batches.Where(func(b *table.Batch) bool { return b.Sender == delivery.Sender && delivery.Drop(b) }))
			if err != nil {
				return err
			}
		}
		c.Note = "the view " + delivery.Name + " sent rows"
		now := time.Now().UTC().Truncate(time.Microsecond)
		parts := append([][]*table.File{delivery.Frozen}, delivery.Batches...)
		files, err := c.admit(ctx, delivery.Columns, slices.Concat(parts...))
		if err != nil {
			return err
		}
		for i, part := range parts {
			var b *table.Batch
			switch {
			case len(part) == 0:
				continue
			case extended != nil && i > 0:
				b = new(*extended)
				b.Grown, c.Dataset.Grew = now, b.ID
			default:
				b = c.newBatch(table.Batch{
					Name: delivery.Name, Date: now, Source: FromView, State: table.Active,
					Sender: delivery.Sender, Frozen: i == 0, Mirror: i > 0 && delivery.Drop != nil,
				})
			}
			if err := c.fill(ctx, b, files[:len(part)], nil); err != nil {
				return err
			}
			files, c.Dataset.Landed = files[len(part):], b.ID
		}
		return nil
	})
}
