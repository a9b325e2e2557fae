package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"sluice/config"
	"sluice/internal/bus"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/store"
	"sluice/internal/table"
)

// rules returns what the dataset asks of an arrival, as things stand.
func (d *Dataset) rules(definition *config.Dataset, replace bool) *rules {
	head := d.Head()
	r := newRules(dataset.Expected(head.Layout, replace), *definition)
	r.remembered = head.Remembered
	return r
}

func (d *Dataset) replaces() bool { return d.definition.Load().UpdateMethod() == config.UpdateReplace }

// Upload reads a file from a stream and returns its batch once that has landed or is held. The size is -1 if it is unknown.
func (d *Dataset) Upload(ctx context.Context, name, sheet string, stream io.Reader, size int64) (*table.Batch, error) {
	defer d.HoldFrom(table.NoVersion)()
	replace := d.replaces()
	staged, err := d.stageStream(ctx, name, sheet, stream, size, replace)
	if err != nil {
		return nil, err
	}
	staged.Source = dataset.FromUpload
	return d.Deliver(ctx, staged, replace)
}

func (d *Dataset) stageStream(ctx context.Context, name, sheet string, stream io.Reader, size int64, replace bool) (*dataset.Staged, error) {
	var original *keeper
	if size > 0 && size <= maxOriginal {
		original = d.newKeeper(ctx, size)
		stream = io.TeeReader(stream, original)
	}
	content := &spool{stream: stream, folder: d.spool}
	defer func() { go content.close() }() // freeing a large file takes a while
	return d.stageKeeping(ctx, File{name, content, sheet}, replace, original)
}

// Stage reads a file into the dataset's folder, ready for Deliver. Its content must be an
// io.ReaderAt. The caller holds the table until it has delivered the file.
func (d *Dataset) Stage(ctx context.Context, file File, replace bool) (*dataset.Staged, error) {
	return d.stageKeeping(ctx, file, replace, nil)
}

// stageKeeping may be given the keeper that the file passes through as it is read.
func (d *Dataset) stageKeeping(ctx context.Context, file File, replace bool, original *keeper) (*dataset.Staged, error) {
	staged, err := stageFile(ctx, d.Table, file, d.rules(d.definition.Load(), replace), d.spool)
	if held, ok := errors.AsType[*holdError](err); ok {
		staged.Held, staged.Remember, err = &table.Held{Reason: held.Reason, Suggested: held.suggested}, nil, nil
	}
	var size int64
	if err == nil {
		size, err = file.Content.Seek(0, io.SeekEnd)
	}
	var names []string
	var unkept error
	if original != nil {
		names, unkept = original.finish()
	} else if err == nil && (size <= maxOriginal || staged.Held != nil) {
		names, unkept = d.keep(ctx, io.NewSectionReader(file.Content.(io.ReaderAt), 0, size))
	}
	if err = cmp.Or(err, unkept); err == nil {
		staged.Original = names
		return staged, nil
	}
	if d.DiscardObjects(ctx, names); staged != nil {
		d.Discard(ctx, staged.Files)
	}
	return nil, err
}

// Preview reads a file as an upload would, and keeps nothing. It returns the first rows.
func (d *Dataset) Preview(ctx context.Context, name, sheet string, stream io.Reader, rows int) (staged *dataset.Staged, first column.Frame, err error) {
	content := &spool{stream: stream, folder: d.spool}
	defer content.close()
	defer d.HoldFrom(table.NoVersion)()
	file, r := File{name, content, sheet}, d.rules(d.definition.Load(), d.replaces())
	staged, err = stageFile(ctx, d.Table, file, r, d.spool)
	if held, ok := errors.AsType[*holdError](err); ok {
		r.released = true
		if staged, err = stageFile(ctx, d.Table, file, r, d.spool); staged == nil {
			return nil, first, err
		}
		staged.Held, err = &table.Held{Reason: held.Reason, Suggested: held.suggested}, nil
	}
	if err != nil {
		return nil, first, err
	}
	first, err = firstRows(ctx, d.Table, staged, rows)
	return staged, first, err
}

// firstRows reads some staged rows, and discards them all.
func firstRows(ctx context.Context, t *table.Table, staged *dataset.Staged, rows int) (first column.Frame, err error) {
	defer t.Discard(ctx, staged.Files)
	err = t.Scan(ctx, staged.Files, table.Selection{Columns: staged.Columns, NoKey: true}, func(f column.Frame) error {
		if first.Append(f.Slice(0, min(f.Len, rows-first.Len))); first.Len == rows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return first, err
}

// Deliver sends staged rows through the inbox, so that they take their turn among the requests,
// and waits for their batch. That is nil if a pull brought no rows, or ones that had landed already.
func (d *Dataset) Deliver(ctx context.Context, staged *dataset.Staged, replace bool) (*table.Batch, error) {
	defer d.Hold()() // for the entry that tells the batch
	if err := d.Damage(); err != nil {
		d.Discard(ctx, staged.Files)
		return nil, &dataset.Refusal{Reason: err.Error()}
	}
	staged.By = table.Actor(ctx)
	data, err := json.Marshal(staged)
	if err != nil {
		return nil, err
	}
	at, err := d.publish(ctx, append([]byte{kindStaged, methodAdd}, data...), replace)
	if errors.Is(err, bus.ErrUnavailable) && staged.Source == dataset.FromUpload {
		return nil, fmt.Errorf("the file may or may not land, so look at the batches before you send it again: %w", err)
	} else if err != nil {
		return nil, err
	}
	if err := d.await(ctx, at); err != nil {
		return nil, fmt.Errorf("the file was accepted and will land, so do not send it again: %w", err)
	}
	outcome, err := d.Outcome(ctx, dataset.Receipt{Stream: at.Stream, Seq: at.Seq})
	if err == nil && outcome.Version == 0 {
		err = fmt.Errorf("%w: the inbox was emptied before the file landed", bus.ErrUnavailable)
	} else if outcome.Refused != "" {
		err = &dataset.Refusal{Reason: outcome.Refused}
	}
	return outcome.Batch, err
}

// await waits for a message to be consumed or lost. To give up during an outage would invite sending it twice.
func (d *Dataset) await(ctx context.Context, at bus.Position) error {
	for {
		var end bus.Position
		err := d.Sync(ctx)
		if d.landed(at.Stream).Seq >= at.Seq {
			return nil
		} else if err == nil {
			end, err = d.bus.End(ctx)
		}
		switch {
		case errors.Is(err, store.ErrUnavailable), errors.Is(err, bus.ErrUnavailable):
		case err != nil || d.Damage() != nil:
			return cmp.Or(err, d.Damage())
		case end.Stream != at.Stream:
			return nil
		default:
			if queued, err := d.bus.Next(ctx, d.ID, bus.Position{Stream: at.Stream, Seq: at.Seq - 1}, 1); err == nil && len(queued) == 0 {
				_, err = d.Refresh(ctx)
				return err
			}
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
