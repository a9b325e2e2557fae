package delta

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"sluice/internal/column"
	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// diff returns the entry that takes a snapshot to a state of the table.
func (f *Follower) diff(ctx context.Context, from *snapshot, to *table.State) (entry, error) {
	info := &commitInfo{
		Timestamp: time.Now().UnixMilli(), Operation: "WRITE", Engine: "Sluice", Nonce: rand.Text(), Outdated: f.log.info.Outdated,
	}
	e := entry{{Info: info}, {Txn: &transaction{appID, to.Version}}}
	files, described := to.Files, newMetadata(f.table.ID, f.name, to.Columns)
	if len(to.Columns) == 0 {
		files = nil // Delta has no table without columns, so the last ones stay
	}
	if from.metadata == nil {
		e = append(e, action{Protocol: readOnly})
	}
	reshaped := from.metadata == nil || len(to.Columns) > 0 && from.metadata.Schema != described.Schema
	if reshaped {
		e, info.Outdated = append(e, action{Metadata: described}), from.version+1
	}
	info.Files = len(files)
	dataChange := from.txn == nil || !to.SameSince(from.txn.Version)
	if !dataChange {
		info.Operation = "OPTIMIZE"
	}

	gone := maps.Clone(from.files)
	var describing []func() error
	for _, file := range files {
		delete(gone, file.Name)
		old := from.files[file.Name]
		if old != nil && !reshaped {
			continue
		}
		added := &add{Path: file.Name, Partitions: map[string]string{}, Size: file.Bytes, Modified: info.Timestamp, DataChange: dataChange && old == nil}
		// A file that stays is added again if its statistics say nothing of a new column.
		if old != nil {
			if found, ok := restate(old.Stats, to.Columns); ok {
				if added.Stats = found.String(); added.Stats == old.Stats {
					continue
				}
			}
		}
		if e = append(e, action{Add: added}); added.Stats == "" {
			describing = append(describing, func() error { return f.describe(ctx, added, file, to.Columns) })
		}
	}
	for _, path := range slices.Sorted(maps.Keys(gone)) {
		e, info.Outdated = append(e, action{Remove: &remove{path, info.Timestamp, dataChange}}), from.version+1
	}
	return e, worker.All(describing...)
}

// describe passes over a damaged file: to wait for it would hold up erasing too.
func (f *Follower) describe(ctx context.Context, added *add, file *table.File, columns column.Schema) error {
	found, err := readStats(ctx, f.table, file, columns)
	added.Stats = found.String()
	deleted := errors.Is(err, store.ErrNotFound) && f.log.version() == none // the table has neither files nor a log
	if err == nil || deleted || ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) {
		return err
	}
	f.logger.Warn("a file goes into the Delta log without statistics", zap.String("file", file.Name), zap.Error(err))
	return nil
}
