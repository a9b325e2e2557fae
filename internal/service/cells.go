package service

import (
	"context"
	"encoding/json"

	"sluice/internal/wire"
)

// SetCell gives a cell a value or, if that is nil, its original.
func (d *Dataset) SetCell(ctx context.Context, row int64, name string, value json.RawMessage) (wire.Cell, error) {
	definition, err := d.settled(ctx)
	if err != nil {
		return wire.Cell{}, err
	}
	return d.EditCell(ctx, row, name, value, definition)
}
