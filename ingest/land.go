package ingest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/internal/bus"
	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// landBytes bounds the requests that share one commit.
const landBytes = 64 << 20

// landCSVs bounds the CSV requests among them, each of which is held as vectors, however few its bytes.
const landCSVs = 4096

// drain lands what was in the inbox when it was called. It reads from the position in the log,
// and each commit moves that position, so a crash or a second process repeats nothing.
func (d *Dataset) drain(ctx context.Context) (err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			d.log.Warn("cannot land rows; will try again", zap.Error(err))
		}
	}()
	defer worker.Recover(&err)
	end, err := d.bus.End(ctx)
	if err != nil {
		return err
	}
	if err := d.Open(ctx); err != nil {
		return err
	}
	// The head may be stale: then the commit is refused, and the next turn starts from the new one.
	for landed, refreshed := false, false; ; {
		if d.Damage() != nil {
			if _, err := d.Refresh(ctx); err != nil || d.Damage() != nil {
				return err // the requests wait in the inbox, and hold up nobody
			}
		}
		definition := d.definition.Load()
		if err := d.conform(ctx, definition); err != nil {
			return err
		}
		head := d.Head()
		at := bus.Position{Stream: end.Stream, Seq: head.Inbox[end.Stream]}
		d.backlog.settle(at)
		messages, err := d.readRun(ctx, at, end, head, definition)
		switch {
		case err != nil:
			return err
		case len(messages) > 0:
			if err := d.land(ctx, at, messages, definition); err != nil && !errors.Is(err, dataset.ErrMoved) {
				return err
			}
			landed, refreshed = true, false
			d.purging.Wake()
		case refreshed || landed && at.Seq >= end.Seq:
			if at.Seq > 0 && d.purged.Load() != at.Seq {
				d.purging.Wake()
			}
			return nil
		default:
			// Another process may have consumed and purged messages that this one never saw.
			if _, err := d.Refresh(ctx); err != nil {
				return err
			}
			refreshed = true
		}
	}
}

func (d *Dataset) conform(ctx context.Context, definition *config.Dataset) error {
	if d.conformed == definition {
		return nil
	}
	var refusal *dataset.Refusal
	switch err := d.Conform(ctx, *definition); {
	case errors.As(err, &refusal):
		// Rows that landed while the definition was being applied do not fit it. Others must still land.
		d.unconformed.Store(&refusal.Reason)
	case err != nil:
		return err
	default:
		d.conformed = definition
		d.unconformed.Store(nil)
	}
	return nil
}

// readRun returns the next messages that can share a commit: one of staged rows, or requests
// of one kind that belong in one batch.
func (d *Dataset) readRun(ctx context.Context, at, end bus.Position, head *table.State, definition *config.Dataset) ([]message, error) {
	var (
		run    []message
		unread []bus.Message
		size   int
		closes time.Time
		rules  = sync.OnceValue(func() *rules { return d.rules(definition, false) })
		singly = at.Seq < d.singlyThrough
	)
	for at.Seq < end.Seq && size < landBytes {
		if len(unread) == 0 {
			// More are asked for as the run grows, since those that it does not take are read again.
			var err error
			if unread, err = d.bus.Next(ctx, d.ID, at, min(16*len(run)+1, 512)); err != nil || len(unread) == 0 {
				return run, err
			}
		}
		m, err := d.decode(ctx, unread[0])
		if unread = unread[1:]; err != nil {
			return nil, err
		}
		if m.isCSV() && !m.replace && !singly {
			m.requests[0].routine = d.readRoutine(ctx, rules(), m.requests[0].Request)
		}
		if len(run) == 0 {
			closes = m.Time.Add(window(definition))
			if open := dataset.OpenBatch(head, m.Time, window(definition)); open != nil {
				closes = open.Date.Add(window(definition))
			}
		} else if m.alone() || m.isCSV() != run[0].isCSV() || m.replace != run[0].replace || !m.Time.Before(closes) {
			break
		}
		if run, size, at = append(run, m), size+m.size(), m.Position; m.alone() || m.isCSV() && len(run) == landCSVs {
			break
		}
	}
	return run, nil
}

func window(definition *config.Dataset) time.Duration {
	if definition.Webhook == nil {
		return config.Webhook{}.Window()
	}
	return definition.Webhook.Window()
}

func (d *Dataset) land(ctx context.Context, at bus.Position, run []message, definition *config.Dataset) (err error) {
	defer d.HoldFrom(table.NoVersion)()
	first, last := run[0], run[len(run)-1]
	a := dataset.Arrival{
		Stream: at.Stream, After: at.Seq, Through: last.Seq, By: table.ByWebhook,
		Date: first.Time.UTC().Truncate(time.Microsecond), Last: last.Time.UTC().Truncate(time.Microsecond),
		Replace: first.replace, Window: window(definition), Definition: definition,
	}
	if first.staged != nil {
		err = d.landStaged(ctx, a, first.staged)
	} else {
		err = d.landRequests(ctx, a, run)
	}
	if _, refused := errors.AsType[*dataset.Refusal](err); refused && first.isCSV() && !first.alone() {
		d.singlyThrough = last.Seq // the dataset has changed since they were read
		return dataset.ErrMoved
	}
	if err != nil {
		return err
	}
	for _, m := range run {
		if m.object != "" {
			_ = d.Store().Delete(ctx, d.Key(m.object)) // if it stays, it is only litter
		}
	}
	return nil
}

// landStaged holds rows that the dataset no longer takes, because it changed after they were read.
func (d *Dataset) landStaged(ctx context.Context, a dataset.Arrival, staged *dataset.Staged) error {
	a.Rows, a.By = staged, staged.By
	err := d.Land(ctx, a)
	if _, refused := errors.AsType[*dataset.Refusal](err); !refused && !errors.Is(err, table.ErrSwept) {
		return err
	}
	if a.Rows = nil; staged.Pull != nil {
		a.Refused = err.Error() // the watermark stays, so the next pull brings the rows again
		return d.Land(ctx, a)
	}
	b := &table.Batch{Name: staged.Name, Date: a.Date, Source: staged.Source, Held: &table.Held{Seq: a.Through, Reason: err.Error()}}
	if !slices.ContainsFunc(staged.Original, d.Head().Swept) {
		b.Original = staged.Original
	}
	a.Held = []*table.Batch{b}
	return d.Land(ctx, a)
}

// purge frees the messages that are committed.
func (d *Dataset) purge(ctx context.Context) error {
	through := d.landed(d.bus.Inbox())
	err := d.bus.Purge(ctx, d.ID, through)
	if err == nil {
		d.purged.Store(through.Seq)
	}
	return err
}
