package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/internal/store"
	"sluice/internal/worker"
)

const (
	logFolder        = "_delta_log/"
	entrySuffix      = ".json"
	checkpointSuffix = ".checkpoint.parquet"
	pointerName      = "_last_checkpoint"
	// none is the version before the first.
	none = -1
)

// deltaLog is a table's Delta log, as far as this process knows it.
type deltaLog struct {
	store  store.Store
	prefix string

	entries, checkpoints []int64 // ascending
	// confirmed is a time at which there was no later entry.
	confirmed time.Time
	// These are from the last entry. If that is damaged, the position is none.
	info     commitInfo
	position int64
	// replayed is nil until there is something to write.
	replayed *snapshot
}

func last(versions []int64) int64 {
	if len(versions) == 0 {
		return none
	}
	return versions[len(versions)-1]
}

func (l *deltaLog) version() int64 { return max(last(l.entries), last(l.checkpoints)) }

func (l *deltaLog) key(version int64, suffix string) string {
	return fmt.Sprintf("%s%020d%s", l.prefix, version, suffix)
}

func (l *deltaLog) versionsIn(keys []string, suffix string) (versions []int64) {
	for _, key := range keys {
		number, ok := strings.CutSuffix(key[len(l.prefix):], suffix)
		if version, err := strconv.ParseInt(number, 10, 64); ok && err == nil {
			versions = append(versions, version)
		}
	}
	return versions
}

// look lists the log, and reads its last entry if that is new.
func (l *deltaLog) look(ctx context.Context) error {
	next := *l
	next.confirmed = time.Now()
	keys, err := l.store.List(ctx, l.prefix)
	if err != nil {
		return err
	}
	next.entries, next.checkpoints = l.versionsIn(keys, entrySuffix), l.versionsIn(keys, checkpointSuffix)
	if next.version() < l.version() {
		next.replayed = nil // someone has removed the log
	}
	if next.version() != l.version() {
		next.info, next.position = commitInfo{}, none
		if next.version() == last(next.entries) && next.version() != none {
			if e, err := l.read(ctx, next.version()); err == nil {
				next.info, next.position = e.info(), e.position()
			} else if !errors.Is(err, errDamaged) {
				return err
			}
		}
	}
	*l = next
	return nil
}

func (l *deltaLog) read(ctx context.Context, version int64) (entry, error) {
	data, err := l.store.Get(ctx, l.key(version, entrySuffix))
	if err != nil {
		return nil, err
	}
	return decodeEntry(data)
}

// replay returns the snapshot of the last version.
func (l *deltaLog) replay(ctx context.Context) (*snapshot, error) {
	start := last(l.checkpoints)
	err := l.replayFrom(ctx, start)
	if err == nil && l.version() != none && (l.replayed.metadata == nil || l.position == none) {
		err = errDamaged
	} else if errors.Is(err, store.ErrNotFound) {
		if failed := l.look(ctx); failed != nil {
			return nil, failed
		} else if last(l.checkpoints) == start { // so it was not cleared meanwhile
			err = fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	return l.replayed, err
}

func (l *deltaLog) replayFrom(ctx context.Context, checkpoint int64) error {
	if l.replayed == nil || l.replayed.version < checkpoint {
		s := emptySnapshot(none)
		if checkpoint != none {
			data, err := l.store.Get(ctx, l.key(checkpoint, checkpointSuffix))
			if err != nil {
				return err
			}
			rows, err := decodeCheckpoint(data)
			if err != nil {
				return err
			}
			s.apply(checkpoint, rows)
		}
		l.replayed = s
	}
	for l.replayed.version < l.version() {
		entries := make([]entry, min(l.version()-l.replayed.version, checkpointEvery))
		next := l.replayed.version + 1
		err := worker.Each(len(entries), func(i int) (err error) {
			entries[i], err = l.read(ctx, next+int64(i))
			return err
		})
		if err != nil {
			return err
		}
		for i, e := range entries {
			l.replayed.apply(next+int64(i), e)
		}
	}
	return nil
}

// commit writes the entry after a snapshot, or fails with store.ErrExists.
func (l *deltaLog) commit(ctx context.Context, s *snapshot, e entry) error {
	began, version := time.Now(), s.version+1
	if err := l.store.Create(ctx, l.key(version, entrySuffix), e.encode()); err != nil {
		return err
	}
	s.apply(version, e)
	l.entries, l.confirmed = append(slices.Clip(l.entries), version), began
	l.info, l.position, l.replayed = e.info(), e.position(), s
	return nil
}
