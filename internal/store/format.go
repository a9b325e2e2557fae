package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

const (
	formatKey     = "format"
	formatVersion = 1
)

// checkFormat marks a new store with the layout's version, and refuses a store
// that this build could damage. It returns the marker's bytes.
func checkFormat(ctx context.Context, s Store) ([]byte, error) {
	data, err := s.Get(ctx, formatKey)
	if errors.Is(err, ErrNotFound) {
		data = fmt.Appendf(nil, "{\"version\":%d}\n", formatVersion)
		if err = s.Create(ctx, formatKey, data); errors.Is(err, ErrExists) {
			data, err = s.Get(ctx, formatKey)
		}
	}
	if err != nil {
		return nil, err
	}
	var format struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &format) != nil || format.Version < 1 {
		return nil, fmt.Errorf("%s is not a sluice format marker: choose an empty folder or prefix", s.Location(formatKey))
	}
	if format.Version > formatVersion {
		return nil, fmt.Errorf("it has format version %d and this build reads up to %d: upgrade sluice", format.Version, formatVersion)
	}
	return data, nil
}
