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
	"strconv"

	"sluice/internal/render"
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

func sendRows(w http.ResponseWriter, r *http.Request, t *table.Table, pick rowFiles) (err error) {
	defer func() {
		if errors.Is(err, table.ErrTooOld) && r.URL.Query().Has("cursor") {
			err = problem(http.StatusGone, "the cursor has expired: the next page must be asked for within --grace; start again without it")
		}
	}()
	format := cmp.Or(r.URL.Query().Get("format"), "json")
	if format != "json" && render.ContentTypes[format] == "" {
		return problem(http.StatusBadRequest, "format must be json, ndjson, csv, parquet or xlsx, not %.40q", format)
	}
	state, after, release, err := readCursor(r, t)
	defer release()
	if err != nil {
		return err
	}
	rows := render.Rows{Table: t, After: after}
	if rows.Limit, err = number(r, "limit", 0, 1, math.MaxInt64); format == "json" {
		rows.Limit, err = number(r, "limit", defaultPage, 1, largestPage)
	}
	if err == nil {
		rows.WithIDs, err = flag(r, "ids")
	}
	if err == nil {
		rows.Layout, rows.Files, err = pick(state)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Sluice-Version", strconv.FormatInt(state.Version, 10))
	if format == "json" {
		return streamed(w, "application/json", "", func(to io.Writer) error { return writePage(r.Context(), to, rows, state) })
	}
	name := r.PathValue("table")
	return streamed(w, render.ContentTypes[format], name+"."+format, func(to io.Writer) error { return render.File(r.Context(), to, rows, format, name) })
}

func writePage(ctx context.Context, to io.Writer, rows render.Rows, state *table.State) error {
	columns, _ := json.Marshal(render.Columns(rows.Columns()))
	out := &render.Printer{To: to, Format: render.Text{
		Heading: fmt.Appendf(nil, `{"columns":%s,"rows":[`, columns), Row: render.JSONRow(rows.Columns()), Between: ",",
	}}
	last, err := rows.Each(ctx, out.Write)
	next := "null"
	if last != nil {
		rows.Table.Linger(state)
		next = strconv.Quote(base64.RawURLEncoding.EncodeToString(append(binary.AppendVarint(nil, state.Version), last...)))
	}
	return out.Finish(fmt.Appendf(nil, "],\"next\":%s}\n", next), err)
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
	return s, cursor[n:], release, err
}
