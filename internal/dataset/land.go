package dataset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
	"sluice/internal/wire"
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
	By       string        `json:"by,omitempty"`
	// Fingerprint is set for a source's file, whose path is Name. The same one lands only once,
	// and another replaces its batch.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Sole says that the source names only this file, so any that it named before count as unread.
	Sole bool `json:"sole,omitempty"`
	// Again lets a file land that has landed before.
	Again bool `json:"again,omitempty"`
	// Pull is set for the rows of a source that is not read file by file.
	Pull *Pull `json:"pull,omitempty"`

	Reading  *wire.Reading     `json:"reading,omitempty"`
	Original []string          `json:"original,omitempty"`
	Remember *table.Remembered `json:"remember,omitempty"`
	// Held, if set, says that the file has to wait for a person. Then there are no Files.
	Held *table.Held `json:"held,omitempty"`
}

// Pull is what lands together with a source's rows.
type Pull struct {
	Watermark table.Watermark `json:"watermark"`
	// Full says that the rows take the place of all that the source brought before.
	Full bool `json:"full,omitempty"`
	// Read has the fingerprints of the files that the rows came from, if they did.
	Read map[string]string `json:"read,omitempty"`
}

// Arrival is what a run of inbox messages brought.
type Arrival struct {
	Stream  string
	After   uint64 // the position that the messages were read from
	Through uint64
	Date    time.Time // of the first message
	Last    time.Time // of the last
	By      string
	Rows    *Staged        // may be nil
	Held    []*table.Batch // without ids
	Replace bool
	// These go into the entry as they are.
	Refused    string
	Delivered  []byte
	Duplicates [][2]uint64
	// Definition gives the dataset's other settings.
	Definition *config.Dataset
	// Window is how long after a webhook batch began further requests may join it.
	Window time.Duration
}

// ErrMoved says that another writer has brought the same rows first.
var ErrMoved = errors.New("the dataset's position has moved")

// Land commits an arrival together with the inbox position, so that it lands exactly once.
func (d *Dataset) Land(ctx context.Context, a Arrival) error {
	return d.commit(ctx, table.ActionArrival, func(c *draft) error {
		if c.base.Inbox[a.Stream] != a.After {
			return ErrMoved
		}
		c.Dataset.Inbox[a.Stream] = a.Through
		c.Dataset.Refused, c.Dataset.Delivered, c.Dataset.Duplicates = a.Refused, a.Delivered, a.Duplicates
		if a.Rows != nil && c.overtaken(a.Rows) {
			c.spend(a.Rows.Files)
		} else if a.Rows != nil {
			if err := c.land(ctx, a); err != nil {
				return err
			}
		}
		for _, held := range a.Held {
			b := c.newBatch(*held)
			b.State, b.Held.Stream = table.Pending, a.Stream
			c.Dataset.Batches = append(c.Dataset.Batches, b)
		}
		c.noteArrival(a)
		return nil
	})
}

// overtaken reports whether another pull has brought the same rows first.
func (c *draft) overtaken(rows *Staged) bool {
	if rows.Pull != nil {
		return rows.Pull.Watermark.Serial != WatermarkOf(c.base).Serial+1
	}
	return rows.Fingerprint != "" && rows.Fingerprint == c.base.Read[rows.Name] && !rows.Again
}

// WatermarkOf returns a dataset's watermark, which is zero before its first pull.
func WatermarkOf(s *table.State) table.Watermark { return *cmp.Or(s.Watermark, &table.Watermark{}) }

// Pulled reports whether a batch came from the dataset's source.
func Pulled(b *table.Batch) bool {
	return b.Source != FromWebhook && b.Source != FromUpload && b.Source != FromView
}

func (c *draft) noteArrival(a Arrival) {
	if c.By = a.By; len(c.Dataset.Batches) == 0 {
		if len(c.Dataset.Deleted) > 0 {
			c.Note = "a full refresh found no rows"
		}
		return
	}
	switch first := c.Dataset.Batches[0]; {
	case first.Source == FromWebhook && c.Dataset.Landed == 0:
		c.Note = "requests were held"
	case first.Source == FromWebhook && len(a.Held) > 0:
		c.Note = "requests landed, and some were held"
	case first.Source == FromWebhook:
		c.Note = "requests landed"
	case first.State == table.Pending:
		c.Note = named(c.Dataset.Batches) + " was held"
	default:
		c.Note = named(c.Dataset.Batches) + " landed"
	}
	if len(c.Dataset.Deleted) > 0 {
		c.Note += ", replacing earlier rows"
	}
}

func (c *draft) land(ctx context.Context, a Arrival) error {
	rows := a.Rows
	if rows.Fingerprint != "" {
		c.Dataset.Read, c.Dataset.Unread = map[string]string{rows.Name: rows.Fingerprint}, rows.Sole && a.Replace
		// Releasing a held copy would put it in the place of this newer one.
		held := c.base.Batches.Where(func(b *table.Batch) bool {
			return b.State == table.Pending && b.Source == FromFile && b.Name == rows.Name
		})
		for _, b := range held {
			c.Dataset.Deleted = append(c.Dataset.Deleted, b.ID)
		}
	}
	if pull := rows.Pull; pull != nil {
		c.Dataset.Watermark, c.Dataset.Read = &pull.Watermark, pull.Read
		if pull.Full && !a.Replace {
			if err := c.delete(ctx, c.base.Batches.Where(func(b *table.Batch) bool { return Pulled(b) && b.State != table.Pending })); err != nil {
				return err
			}
		}
		if len(rows.Files) == 0 && !a.Replace {
			return nil
		}
	}
	if rows.Held == nil {
		c.arriveUnder(a.Definition, a.Replace)
	}
	if open := OpenBatch(c.base, a.Date, a.Window); open != nil && rows.Source == FromWebhook && !a.Replace && rows.Held == nil {
		grown := *open
		grown.Grown, c.Dataset.Grew = a.Last, open.ID
		return c.arrive(ctx, &grown, rows, false)
	}
	b := c.newBatch(table.Batch{Name: rows.Name, Date: a.Date, Source: rows.Source, State: table.Active, Reading: rows.Reading, Original: rows.Original})
	if a.Last.After(a.Date) {
		b.Grown = a.Last
	}
	if rows.Held == nil {
		return c.arrive(ctx, b, rows, a.Replace)
	}
	b.State, b.Held, b.Warnings = table.Pending, new(*rows.Held), rows.Warnings
	b.Held.Stream, b.Held.Seq = a.Stream, a.Through
	c.Dataset.Batches = append(c.Dataset.Batches, b)
	return nil
}

// arrive gives a batch rows. They replace all others, or those of an earlier copy of a source's file.
func (c *draft) arrive(ctx context.Context, b *table.Batch, rows *Staged, replace bool) error {
	if replace || b.Source == FromFile && rows.Pull == nil {
		err := c.delete(ctx, c.base.Batches.Where(func(old *table.Batch) bool {
			return old.State != table.Pending && (replace || old.Source == FromFile && old.Name == b.Name)
		}))
		if err != nil {
			return err
		}
	}
	expected := Expected(*c.Layout, replace)
	for i, s := range table.Sources(expected.Columns, rows.Columns) {
		if replace && (s.From < 0 || rows.Columns[s.From].Type.Kind == column.Null) {
			expected.Columns[i] = c.Layout.Columns[i] // with no value to go by, it stays as it is
		}
	}
	*c.Layout = expected
	files, err := c.admit(ctx, rows.Columns, rows.Files)
	if err != nil {
		return err
	}
	b.Warnings = slices.Concat(b.Warnings, rows.Warnings)
	c.Dataset.Landed, c.Dataset.Remember = b.ID, rows.Remember
	return c.fill(ctx, b, files, nil)
}

// fill adds the rows of admitted files to a batch, under the spare ids and then under new ones.
func (c *draft) fill(ctx context.Context, b *table.Batch, files []*table.File, spare table.Ranges) error {
	count := table.CountRows(files)
	ids := spare.Slice(0, count)
	if more := count - ids.Count(); more > 0 {
		ids = ids.With(c.Dataset.LastRow+1, c.Dataset.LastRow+more)
		c.Dataset.LastRow += more
	}
	for _, pair := range ids {
		b.IDs = b.IDs.With(pair[0], pair[1])
	}
	c.Dataset.Batches = append(c.Dataset.Batches, b)
	if count > 0 {
		if err := c.recount(ctx, b); err != nil {
			return err
		}
	}
	files, err := c.stamp(ctx, b, files)
	var before int64
	for _, f := range files {
		f = new(*f)
		f.IDs, before = ids.Slice(before, f.Rows), before+f.Rows
		c.fresh = append(c.fresh, f)
	}
	return err
}

func (c *draft) newBatch(b table.Batch) *table.Batch {
	c.Dataset.LastBatch++
	b.ID = c.Dataset.LastBatch
	return &b
}

// OpenBatch returns the batch that a webhook request of that time joins, or nil.
func OpenBatch(s *table.State, at time.Time, window time.Duration) *table.Batch {
	for b := range s.Batches.Backward() {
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
