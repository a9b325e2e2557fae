package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"sluice/internal/wire"
)

// maxPage is the most rows that the server gives in one page.
const maxPage = 100_000

// Rows are the first rows of a table. Values stay JSON, so that numbers keep every digit.
type Rows struct {
	Columns []wire.Column                `json:"columns"`
	Rows    []map[string]json.RawMessage `json:"rows"`
	Next    *string                      `json:"next"` // nil if no rows follow
}

// Tables describes every table.
func (c *Client) Tables(ctx context.Context) ([]wire.Table, error) {
	all, err := answer[wire.Tables](c, c.request(ctx, http.MethodGet, nil, "tables"))
	return all.Tables, err
}

// Table describes one table.
func (c *Client) Table(ctx context.Context, name string) (wire.Table, error) {
	return answer[wire.Table](c, c.request(ctx, http.MethodGet, nil, "tables", name))
}

// Wait returns once all that the server had accepted has landed and the views have caught up.
func (c *Client) Wait(ctx context.Context) error {
	return c.stream(c.request(ctx, http.MethodPost, nil, "wait"), func(body io.Reader) error {
		_, err := io.Copy(io.Discard, body)
		return err
	})
}

// RowOptions choose what is read. The zero value reads all rows.
type RowOptions struct {
	Limit int   // 0 for all
	IDs   bool  // adds the column _sluice_id
	Batch int64 // reads only this batch of a dataset, in any state
}

func (o RowOptions) path(table string) []string {
	if o.Batch != 0 {
		return []string{"datasets", table, "batches", strconv.FormatInt(o.Batch, 10), "rows"}
	}
	return []string{"tables", table, "rows"}
}

func (o RowOptions) query(format string) url.Values {
	query := url.Values{"format": {format}}
	if o.Limit > 0 {
		query.Set("limit", strconv.Itoa(o.Limit))
	}
	if o.IDs {
		query.Set("ids", "true")
	}
	return query
}

// Rows reads a table's rows into memory.
func (c *Client) Rows(ctx context.Context, table string, options RowOptions) (Rows, error) {
	var all Rows
	query, limit := options.query("json"), options.Limit
	for {
		query.Set("limit", pageSize(maxPage, limit, len(all.Rows)))
		page, err := answer[Rows](c, c.request(ctx, http.MethodGet, query, options.path(table)...))
		if err != nil {
			return Rows{}, err
		}
		all = Rows{Columns: page.Columns, Rows: append(all.Rows, page.Rows...), Next: page.Next}
		if page.Next == nil || limit > 0 && len(all.Rows) >= limit {
			return all, nil
		}
		query.Set("cursor", *page.Next)
	}
}

// CopyRows streams a table's rows to w as ndjson, csv, parquet or xlsx.
func (c *Client) CopyRows(ctx context.Context, w io.Writer, table, format string, options RowOptions) error {
	return c.copy(w, c.request(ctx, http.MethodGet, options.query(format), options.path(table)...), "the rows of "+table)
}
