package client

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"sluice/internal/wire"
)

// ChangeColumns makes all the changes in one commit.
func (c *Client) ChangeColumns(ctx context.Context, dataset string, changes wire.ColumnChanges) (wire.ColumnsChanged, error) {
	return exchange[wire.ColumnsChanged](c, c.request(ctx, http.MethodPatch, nil, "datasets", dataset, "columns"), changes)
}

// CellAddress names a cell. Row is the row's _sluice_id.
type CellAddress struct {
	Dataset string
	Row     int64
	Column  string
}

// SetCell edits a cell. The server reads value as the column's type; nil empties the cell.
func (c *Client) SetCell(ctx context.Context, at CellAddress, value *string) (wire.Cell, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return wire.Cell{}, err
	}
	return exchange[wire.Cell](c, c.cellRequest(ctx, http.MethodPut, at), wire.Cell{Value: encoded})
}

// RestoreCell brings back the value that arrived.
func (c *Client) RestoreCell(ctx context.Context, at CellAddress) (wire.Cell, error) {
	return answer[wire.Cell](c, c.cellRequest(ctx, http.MethodDelete, at))
}

func (c *Client) cellRequest(ctx context.Context, method string, at CellAddress) *http.Request {
	return c.request(ctx, method, nil, "datasets", at.Dataset, "cells", strconv.FormatInt(at.Row, 10), at.Column)
}
