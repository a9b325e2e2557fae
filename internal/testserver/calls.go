package testserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"sluice/internal/client"
	"sluice/internal/wire"
)

// Apply sends definitions.
func (s *Server) Apply(ctx context.Context, yaml string) (wire.Applied, error) {
	return s.Client.Apply(ctx, []byte(yaml), false)
}

// Upload lands body as one batch. A file or a reader of memory goes with its Content-Length, and
// anything else in chunks.
func (s *Server) Upload(ctx context.Context, dataset, name string, body io.Reader) (wire.Batch, error) {
	return s.Client.Upload(ctx, dataset, client.File{Name: name, Body: body, Size: remaining(body)})
}

// remaining is -1 when it cannot be told.
func remaining(r io.Reader) int64 {
	switch r := r.(type) {
	case interface{ Len() int }:
		return int64(r.Len())
	case *os.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			if at, err := r.Seek(0, io.SeekCurrent); err == nil {
				return info.Size() - at
			}
		}
	}
	return -1
}

// HookURL says where a dataset's senders post.
func (s *Server) HookURL(ctx context.Context, dataset string) (string, error) {
	table, err := s.Table(ctx, dataset)
	if err != nil {
		return "", err
	}
	if table.Webhook == nil {
		return "", fmt.Errorf("%s has no webhook", dataset)
	}
	return table.Webhook.URL, nil
}

// Row is one row by column name. Numbers are json.Number.
type Row map[string]any

// Rows reads all of a table, in order.
func (s *Server) Rows(ctx context.Context, table string) ([]Row, error) {
	var text bytes.Buffer
	if err := s.CopyRows(ctx, &text, table, "ndjson", client.RowOptions{}); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(&text)
	decoder.UseNumber()
	var rows []Row
	for {
		var row Row
		switch err := decoder.Decode(&row); err {
		case nil:
			rows = append(rows, row)
		case io.EOF:
			return rows, nil
		default:
			return nil, fmt.Errorf("read row %d of %s: %w", len(rows)+1, table, err)
		}
	}
}
