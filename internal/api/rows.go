package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"sluice/internal/column"
	"sluice/internal/service"
	"sluice/internal/table"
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
	if ids, _ := flag(r, "ids"); ids && t.Dataset == nil {
		return problem(http.StatusBadRequest, "only a dataset's rows have ids, and %q is a view; leave out ids", t.Name)
	}
	return sendRows(w, r, t.Table, func(s *table.State) (table.Layout, []*table.File, error) { return s.Layout, s.Files, nil })
}

func sendRows(w http.ResponseWriter, r *http.Request, t *table.Table, pick rowFiles) error {
	name := cmp.Or(r.URL.Query().Get("format"), "json")
	state, after, release, err := readCursor(r, t)
	defer release()
	if err != nil {
		return err
	}
	w = patient(w)
	rows, err := requestedRows(r, rowSource{table: t, state: state, after: after}, pick, name == "json")
	if err != nil {
		return err
	}
	w.Header().Set("Sluice-Version", strconv.FormatInt(rows.state.Version, 10))
	if name == "json" {
		return sendPage(r.Context(), w, rows)
	}
	return sendExport(r.Context(), w, rows, r.PathValue("table"), name)
}

func sendPage(ctx context.Context, w http.ResponseWriter, rows rowSource) error {
	format, err := newRowFormat("json", rows.columns)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.contentType)
	columns, _ := json.Marshal(service.Columns(rows.columns))
	out := &rowWriter{w: w, format: format, opening: fmt.Appendf(nil, `{"columns":%s,"rows":[`, columns)}
	last, err := rows.each(ctx, out.write)
	next := "null"
	if last != nil {
		rows.table.Linger(rows.state)
		next = strconv.Quote(base64.RawURLEncoding.EncodeToString(append(binary.AppendVarint(nil, rows.state.Version), last...)))
	}
	return out.finish(fmt.Appendf(nil, "],\"next\":%s}\n", next), err)
}

// rowSource is the rows that a request asks for. They can be read more than once.
type rowSource struct {
	table   *table.Table
	state   *table.State
	layout  table.Layout
	files   []*table.File
	after   []byte
	limit   int64
	withIDs bool
	columns column.Schema // the layout's, after the row id if that is asked for
}

func requestedRows(r *http.Request, s rowSource, pick rowFiles, paged bool) (_ rowSource, err error) {
	s.limit, err = number(r, "limit", math.MaxInt64, 1, math.MaxInt64)
	if paged {
		s.limit, err = number(r, "limit", defaultPage, 1, largestPage)
	}
	if err != nil {
		return s, err
	}
	if s.withIDs, err = flag(r, "ids"); err != nil {
		return s, err
	}
	s.layout, s.files, err = pick(s.state)
	if s.columns = s.layout.Columns; s.withIDs {
		s.columns = slices.Concat(column.Schema{{Name: column.Reserved + "_id", Type: column.Of(column.Integer)}}, s.columns)
	}
	return s, err
}

// each gives do the rows in order, up to the limit. If there are more, it returns the key of the last one given.
func (s rowSource) each(ctx context.Context, do func(column.Frame) error) (last []byte, err error) {
	rows := s.table.Merge(s.files, table.Selection{Layout: s.layout}, s.after)
	defer rows.Close()
	for left := s.limit; ; {
		f, err := rows.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil || left == 0 {
			return last, err
		}
		n := int(min(int64(f.Len), left))
		left, last = left-int64(n), column.AppendKey(nil, f.Key, n-1)
		if s.withIDs {
			f.Columns = slices.Concat(f.Key[:1], f.Columns)
		}
		f.Key = nil
		if err := do(f.Slice(0, n)); err != nil || n < f.Len {
			return last, err
		}
	}
}

var errBadCursor = problem(http.StatusBadRequest, "the cursor is not one that this call gave; start again without it")

// readCursor returns the version to read, which stays until release is called, and the key after which to go on.
func readCursor(r *http.Request, t *table.Table) (_ *table.State, after []byte, release func(), _ error) {
	text := r.URL.Query().Get("cursor")
	if text == "" {
		release = t.Hold()
		return t.Head(), nil, release, nil
	}
	cursor, err := base64.RawURLEncoding.DecodeString(text)
	version, n := binary.Varint(cursor)
	if err != nil || n <= 0 || version < 1 || version > t.Head().Version {
		return nil, nil, func() {}, errBadCursor
	}
	release = t.HoldFrom(version)
	s, err := t.Whole(r.Context(), version)
	if errors.Is(err, table.ErrTooOld) {
		err = problem(http.StatusGone, "the cursor has expired: the next page must be asked for within --grace; start again without it")
	}
	return s, cursor[n:], release, err
}

// patientWriter gives up on a client that stops reading, since its download holds erasing back.
type patientWriter struct{ http.ResponseWriter }

func patient(w http.ResponseWriter) http.ResponseWriter { return patientWriter{w} }

func (w patientWriter) Write(data []byte) (int, error) {
	connection := http.NewResponseController(w.ResponseWriter)
	_ = connection.SetWriteDeadline(time.Now().Add(ReadTimeout))
	defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()
	return w.ResponseWriter.Write(data)
}
