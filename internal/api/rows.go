package api

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"

	"sluice/internal/column"
	"sluice/internal/service"
	"sluice/internal/table"
	"sluice/internal/worker"
)

const (
	defaultPage = 1000
	largestPage = 100_000
)

// rowFiles picks what to read of one version of a table.
type rowFiles func(*table.State) (table.Layout, []*table.File, error)

func (a *API) rows(w http.ResponseWriter, r *http.Request) error {
	t, err := a.service.Table(r.Context(), r.PathValue("table"))
	if err != nil {
		return err
	}
	return sendRows(w, r, t.Table, func(s *table.State) (table.Layout, []*table.File, error) { return s.Layout, s.Files, nil })
}

func sendRows(w http.ResponseWriter, r *http.Request, t *table.Table, pick rowFiles) error {
	name := r.URL.Query().Get("format")
	paged := name == "" || name == "json"
	limit, err := number(r, "limit", math.MaxInt64, 1, math.MaxInt64)
	if paged {
		limit, err = number(r, "limit", defaultPage, 1, largestPage)
	}
	if err != nil {
		return err
	}
	s, after, err := readCursor(r, t)
	if err != nil {
		return err
	}
	layout, files, err := pick(s)
	if err != nil {
		return err
	}
	format, err := newRowFormat(name, layout.Columns)
	if err != nil {
		return err
	}
	rows := t.Merge(files, table.Selection{Layout: layout}, after)
	defer rows.Close()

	w.Header().Set("Sluice-Version", strconv.FormatInt(s.Version, 10))
	w.Header().Set("Content-Type", format.contentType)
	out := &rowWriter{w: w, format: format, opening: format.heading}
	if paged {
		columns, _ := json.Marshal(service.Columns(layout.Columns))
		out.opening = fmt.Appendf(nil, `{"columns":%s,"rows":[`, columns)
	}
	last, err := out.copy(r.Context(), rows, limit)
	var closing []byte
	if next := "null"; paged {
		if last != nil {
			t.Pin(s)
			next = strconv.Quote(base64.RawURLEncoding.EncodeToString(append(binary.AppendVarint(nil, s.Version), last...)))
		}
		closing = fmt.Appendf(nil, "],\"next\":%s}\n", next)
	}
	return out.finish(closing, err)
}

// readCursor returns the version to read, and the key after which to go on.
func readCursor(r *http.Request, t *table.Table) (*table.State, []byte, error) {
	text := r.URL.Query().Get("cursor")
	if text == "" {
		return t.Head(), nil, nil
	}
	cursor, err := base64.RawURLEncoding.DecodeString(text)
	version, n := binary.Varint(cursor)
	if err != nil || n <= 0 || version < 1 || version > t.Head().Version {
		return nil, nil, problem(http.StatusBadRequest, "the cursor is not one that this table gave; start again without it")
	}
	s, err := t.At(r.Context(), version)
	return s, cursor[n:], err
}

// rowWriter prints rows on all cores. It sends nothing until it has some, so that an early
// failure can still be answered as one.
type rowWriter struct {
	w       io.Writer
	format  rowFormat
	opening []byte
	queue   *worker.Ordered[[]byte]
	begun   bool
	hasRows bool
}

func (o *rowWriter) send(data []byte) (err error) {
	if !o.begun {
		o.begun = true
		_, err = o.w.Write(o.opening)
	}
	if err == nil {
		_, err = o.w.Write(data)
	}
	return err
}

func (o *rowWriter) write(f column.Frame) error {
	const part = 8192
	if o.queue == nil {
		o.queue = worker.NewOrdered(o.send)
	}
	for from := 0; from < f.Len; from += part {
		rows, format, first := f.Slice(from, min(f.Len, from+part)), o.format, !o.hasRows
		o.hasRows = true
		if err := o.queue.Submit(func() ([]byte, error) { return format.print(rows, first), nil }); err != nil {
			return err
		}
	}
	return nil
}

// copy writes up to limit rows. If there are more, it returns the key of the last one written.
func (o *rowWriter) copy(ctx context.Context, rows *table.Merged, limit int64) (last []byte, err error) {
	for {
		f, err := rows.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil || limit == 0 {
			return last, err
		}
		n := int(min(int64(f.Len), limit))
		limit, last = limit-int64(n), column.AppendKey(nil, f.Key, n-1)
		if err := o.write(f.Slice(0, n)); err != nil || n < f.Len {
			return last, err
		}
	}
}

func (o *rowWriter) finish(closing []byte, err error) error {
	if o.queue != nil {
		defer o.queue.Abandon()
		if err == nil {
			err = o.queue.Finish()
		}
	}
	if err == nil {
		err = o.send(closing)
	}
	if err != nil && o.begun {
		return brokenAnswer{err}
	}
	return err
}
