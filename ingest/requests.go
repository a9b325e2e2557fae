package ingest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// landRequests lands webhook requests together. One that the dataset refuses is held, and the
// others land without it.
func (d *Dataset) landRequests(ctx context.Context, a dataset.Arrival, run []message) error {
	var requests []request
	for _, m := range run {
		requests = append(requests, m.requests...)
	}
	requests, err := d.firstDeliveries(ctx, &a, requests)
	if err != nil {
		return err
	}
	if len(requests) > 0 && requests[0].routine != nil {
		return d.landRoutine(ctx, a, requests)
	} else if len(requests) == 1 && requests[0].isCSV() {
		return d.landCSV(ctx, a, requests[0])
	}
	var refusal *dataset.Refusal
	if !a.Replace || len(requests) == 1 {
		if err := d.landTogether(ctx, a, requests); !errors.As(err, &refusal) {
			return err
		}
	}
	good, err := d.screen(ctx, &a, requests)
	if err != nil {
		return err
	}
	if a.Replace {
		good = good[max(0, len(good)-1):]
	}
	if err := d.landTogether(ctx, a, good); !errors.As(err, &refusal) {
		return err
	}
	// Each is fine alone, but not beside the stored rows: a declared number cannot hold them all.
	// Those that leave the columns as they are cannot be the cause.
	known := newGuess(d.rules(a.Definition, a.Replace))
	var harmless []request
	var refused []refusedRequest
	for _, r := range good {
		if next, err := try(r, known); err == nil && slices.Equal(next.columns, known.columns) {
			harmless = append(harmless, r)
		} else {
			refused = append(refused, refusedRequest{r, refusal})
		}
	}
	if err := d.hold(ctx, &a, refused...); err != nil {
		return err
	}
	return d.landTogether(ctx, a, harmless)
}

func (d *Dataset) landTogether(ctx context.Context, a dataset.Arrival, requests []request) error {
	if len(requests) > 0 {
		staged, err := stage(ctx, d.Table, d.rules(a.Definition, a.Replace), func(p *pass) error { return submitRequests(p, requests) })
		if err != nil {
			return err
		}
		a = withRows(a, staged)
	}
	return d.Land(ctx, a)
}

func withRows(a dataset.Arrival, staged *dataset.Staged) dataset.Arrival {
	if len(staged.Files) > 0 || a.Replace {
		staged.Name, staged.Source, a.Rows = requestsName(a.Date), dataset.FromWebhook, staged
	}
	return a
}

// stageRequest reads one request of any format.
func (d *Dataset) stageRequest(ctx context.Context, rules *rules, r Request) (*dataset.Staged, error) {
	read := func(p *pass) error { return submitRequests(p, []request{{Request: r}}) }
	if r.isCSV() {
		read = csvSource(ctx, rules, r.Body, r.Shape.Headers)
	}
	staged, err := stage(ctx, d.Table, rules, read)
	if err != nil {
		return nil, err
	}
	staged.Reading = nil // other requests may share its batch
	return staged, nil
}

func requestsName(t time.Time) string { return "webhook " + t.UTC().Format(time.RFC3339) }

func submitRequests(p *pass, requests []request) error {
	for len(requests) > 0 {
		buffer := buffers.Get().(*[]byte)
		c := chunk{data: (*buffer)[:0], line: 1}
		var f requestsFormat
		for ; len(requests) > 0 && len(c.data) < chunkBytes; requests = requests[1:] {
			if err := f.add(&c, requests[0].Request); err != nil {
				return err
			}
		}
		*buffer = c.data
		if err := p.submit(f, c, func() { buffers.Put(buffer) }); err != nil {
			return err
		}
	}
	return nil
}

// screen tries each request in turn, holds those that are refused and returns the rest.
func (d *Dataset) screen(ctx context.Context, a *dataset.Arrival, requests []request) (good []request, err error) {
	known := newGuess(d.rules(a.Definition, a.Replace))
	var refused []refusedRequest
	for _, r := range requests {
		next, err := try(r, known)
		if _, ok := errors.AsType[*dataset.Refusal](err); ok {
			refused = append(refused, refusedRequest{r, err})
		} else if err != nil {
			return nil, err
		} else if good = append(good, r); !a.Replace {
			known = next
		}
	}
	return good, d.hold(ctx, a, refused...)
}

// try returns the columns that there would be after a request.
func try(r request, known *guess) (*guess, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	c, f := chunk{line: 1}, requestsFormat{}
	if err := f.add(&c, r.Request); err != nil {
		return known, err
	}
	err := f.read(c, known, s, func(b block) error {
		typed, err := typeBlock(b, known, false)
		if err != nil {
			return err
		}
		if known = known.with(typed.findings); len(known.columns) > dataset.MaxColumns {
			return dataset.ErrTooManyColumns
		}
		names := make([]string, len(b.columns))
		for i, c := range b.columns {
			names[i] = c.name
		}
		return known.judge(names, nil)
	})
	return known, err
}

type refusedRequest struct {
	request
	why error
}

// hold keeps requests as they came, each in a batch of its own.
func (d *Dataset) hold(ctx context.Context, a *dataset.Arrival, refused ...refusedRequest) error {
	requests := map[*table.Batch]Request{}
	for _, r := range refused {
		b := &table.Batch{
			Name: requestsName(r.time), Date: r.time.UTC().Truncate(time.Microsecond), Source: dataset.FromWebhook,
			Held: &table.Held{Seq: r.seq, Index: r.index, Reason: r.why.Error()},
		}
		if held, ok := errors.AsType[*holdError](r.why); ok {
			b.Held.Suggested = held.suggested
		}
		if r.Shape != nil {
			b.Held.Format, b.Held.Headers = r.Shape.Format, r.Shape.Headers
		}
		a.Held, requests[b] = append(a.Held, b), r.Request
	}
	return worker.Together(a.Held[len(a.Held)-len(refused):], func(b *table.Batch) (err error) {
		body, _ := requests[b].appendBody(nil) // a damaged one is kept as it is
		b.Original, err = d.keep(ctx, io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))))
		return err
	})
}
