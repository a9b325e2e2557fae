package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// keptVersions leaves room for writes during a listing, which is not atomic.
const keptVersions = 3

// Journal keeps a record as numbered versions, of which only the highest counts. That one is never
// deleted. So a writer that slept may well create a number that was cleared away, but to no effect:
// a write has happened only if a later Load shows it. The same settles a write whose answer was lost.
type Journal[T any] struct {
	Store  Store
	Folder string
}

func (j Journal[T]) key(version int64) string { return fmt.Sprintf("%s%016d.json", j.Folder, version) }

// Load returns the current record, and the versions that exist, ascending.
func (j Journal[T]) Load(ctx context.Context) (T, []int64, error) {
	for {
		keys, err := j.Store.List(ctx, j.Folder)
		var versions []int64
		for _, key := range keys {
			name := strings.TrimSuffix(strings.TrimPrefix(key, j.Folder), ".json")
			if version, _ := strconv.ParseInt(name, 10, 64); key == j.key(version) {
				versions = append(versions, version)
			}
		}
		if err != nil || len(versions) == 0 {
			return *new(T), nil, err
		}
		data, err := j.Store.Get(ctx, j.key(slices.Max(versions)))
		if errors.Is(err, ErrNotFound) && ctx.Err() == nil {
			continue
		}
		var rec T
		if json.Unmarshal(data, &rec) != nil {
			rec = *new(T) // a damaged record is written over, rather than stopping its work for good
		}
		return rec, versions, err
	}
}

// Propose tries to put rec after the versions that Load returned. Losing to a rival is no error.
func (j Journal[T]) Propose(ctx context.Context, rec T, versions []int64) error {
	data, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	next := int64(1)
	if len(versions) > 0 {
		next += slices.Max(versions)
	}
	if err = j.Store.Create(ctx, j.key(next), data); errors.Is(err, ErrExists) {
		return nil
	} else if err != nil {
		return err
	}
	for _, version := range versions[:max(0, len(versions)+1-keptVersions)] {
		_ = j.Store.Delete(ctx, j.key(version)) // the next write tries again
	}
	return nil
}
