package dataset

import (
	"context"
	"errors"
	"slices"
	"time"

	"sluice/internal/column"
	"sluice/internal/table"
)

// Where batches come from.
const (
	FromWebhook = "webhook"
	FromUpload  = "upload"
	FromFile    = "file"
	FromView    = "view"
)

// Staged is rows that are in the store as Parquet but not yet in the dataset. Its JSON travels
// in the inbox.
type Staged struct {
	Name     string        `json:"name"`
	Source   string        `json:"source"`
	Columns  column.Schema `json:"columns"`
	Files    []*table.File `json:"files"`
	Warnings []string      `json:"warnings,omitempty"`
	// Fingerprint is set for a source's file, whose path is Name. The same one lands only once,
	// and another replaces its batch.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Sole says that the source names only this file, so any that it named before count as unread.
	Sole bool `json:"sole,omitempty"`
}

// Arrival is what a run of inbox messages brought.
type Arrival struct {
	Stream  string
	After   uint64 // the position that the messages were read from
	Through uint64
	Date    time.Time
	Rows    *Staged        // may be nil
	Held    []*table.Batch // without ids
	Replace bool
	// Window is how long after a webhook batch began further requests may join it.
	Window time.Duration
}

// ErrMoved says that another writer has brought the same rows first.
var ErrMoved = errors.New("the dataset's position has moved")

// Land commits an arrival together with the inbox position, so that it lands exactly once.
func (d *Dataset) Land(ctx context.Context, a Arrival) error {
	return d.commit(ctx, "arrival", func(c *draft) error {
		if c.base.Inbox[a.Stream] != a.After {
			return ErrMoved
		}
		c.Dataset.Inbox[a.Stream] = a.Through
		if rows := a.Rows; rows != nil && (rows.Fingerprint == "" || rows.Fingerprint != c.base.Read[rows.Name]) {
			if err := c.land(ctx, a); err != nil {
				return err
			}
		}
		for _, held := range a.Held {
			b := c.newBatch(*held)
			b.State = table.Pending
			c.Dataset.Batches = append(c.Dataset.Batches, b)
		}
		return nil
	})
}

func (c *draft) land(ctx context.Context, a Arrival) error {
	rows := a.Rows
	if rows.Fingerprint != "" {
		c.Dataset.Read, c.Dataset.Unread = map[string]string{rows.Name: rows.Fingerprint}, rows.Sole && a.Replace
	}
	if a.Replace || rows.Fingerprint != "" {
		c.delete(slices.DeleteFunc(slices.Clone(c.base.Batches), func(b *table.Batch) bool {
			return b.State == table.Pending || !a.Replace && (b.Source != FromFile || b.Name != rows.Name)
		}))
	}
	expected, staged := Expected(*c.Layout, a.Replace), rows.Columns.Positions()
	for i, f := range expected.Columns {
		if at, ok := staged[column.Fold(f.Name)]; a.Replace && (!ok || rows.Columns[at].Type.Kind == column.Null) {
			expected.Columns[i] = c.Layout.Columns[i] // with no value to go by, it stays as it is
		}
	}
	*c.Layout = expected
	files, err := c.admit(ctx, rows.Columns, rows.Files)
	if err != nil {
		return err
	}
	var b *table.Batch
	if open := OpenBatch(c.base, a.Date, a.Window); open != nil && rows.Source == FromWebhook && !a.Replace {
		joined := *open
		b = &joined
	} else {
		b = c.newBatch(table.Batch{Name: rows.Name, Date: a.Date, Source: rows.Source, State: table.Active})
	}
	b.Warnings = slices.Concat(b.Warnings, rows.Warnings)
	c.fill(b, files)
	return nil
}

// fill adds the rows of admitted files to a batch.
func (c *draft) fill(b *table.Batch, files []*table.File) {
	if count := table.CountRows(files); count > 0 {
		files, b.IDs = numbered(files, c.Dataset.LastRow), b.IDs.With(c.Dataset.LastRow+1, c.Dataset.LastRow+count)
		c.Add, c.Change.Added = append(c.Add, files...), append(c.Change.Added, files...)
		c.Dataset.LastRow += count
	}
	c.Dataset.Batches, c.Dataset.Landed = append(c.Dataset.Batches, b), b.ID
}

// numbered returns the files with the row ids that follow last.
func numbered(files []*table.File, last int64) []*table.File {
	out := make([]*table.File, len(files))
	for i, f := range files {
		out[i] = new(*f)
		out[i].IDs, last = table.Ranges{{last + 1, last + f.Rows}}, last+f.Rows
	}
	return out
}

func (c *draft) newBatch(b table.Batch) *table.Batch {
	c.Dataset.LastBatch++
	b.ID = c.Dataset.LastBatch
	return &b
}

// OpenBatch returns the batch that a webhook request of that time joins, or nil.
func OpenBatch(s *table.State, at time.Time, window time.Duration) *table.Batch {
	for _, b := range slices.Backward(s.Batches) {
		if b.State == table.Pending {
			continue
		}
		if b.Source == FromWebhook && b.State == table.Active && at.Before(b.Date.Add(window)) {
			return b
		}
		break
	}
	return nil
}
