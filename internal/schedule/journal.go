package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/internal/store"
)

// keptVersions leaves room for writes during a listing, which is not atomic.
const keptVersions = 3

// journal keeps a record as numbered versions, of which only the highest counts. That one is never
// deleted. So a writer that slept may well create a number that was cleared away, but to no effect:
// a write has happened only if a later load shows it. The same settles a write whose answer was lost.
type journal struct {
	store  store.Store
	folder string
}

func (j journal) key(version int64) string { return fmt.Sprintf("%s%016d.json", j.folder, version) }

// load returns the current record, and the versions that exist, ascending.
func (j journal) load(ctx context.Context) (record, []int64, error) {
	for {
		keys, err := j.store.List(ctx, j.folder)
		var versions []int64
		for _, key := range keys {
			name := strings.TrimSuffix(strings.TrimPrefix(key, j.folder), ".json")
			if version, _ := strconv.ParseInt(name, 10, 64); key == j.key(version) {
				versions = append(versions, version)
			}
		}
		if err != nil || len(versions) == 0 {
			return record{}, nil, err
		}
		data, err := j.store.Get(ctx, j.key(slices.Max(versions)))
		if errors.Is(err, store.ErrNotFound) && ctx.Err() == nil {
			continue
		}
		var rec record
		if json.Unmarshal(data, &rec) != nil {
			rec = record{} // a damaged record is written over, rather than stopping the job for good
		}
		return rec, versions, err
	}
}

// propose tries to put rec after the versions that load returned. Losing to a rival is no error.
func (j journal) propose(ctx context.Context, rec record, versions []int64) error {
	data, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	next := int64(1)
	if len(versions) > 0 {
		next += slices.Max(versions)
	}
	if err = j.store.Create(ctx, j.key(next), data); errors.Is(err, store.ErrExists) {
		return nil
	} else if err != nil {
		return err
	}
	for _, version := range versions[:max(0, len(versions)+1-keptVersions)] {
		_ = j.store.Delete(ctx, j.key(version)) // the next write tries again
	}
	return nil
}
