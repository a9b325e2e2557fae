package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice/internal/store"
	"sluice/internal/worker"
)

// checkpointEvery bounds the entries that a reader replays.
const checkpointEvery = 50

// tidying is when the log next needs a checkpoint, and clearing. A zero time is never.
//
// Statistics hold values of rows. A removal is followed by a checkpoint within half of Keep.Changes,
// and all before a checkpoint is cleared once its entry is Keep.Grace old.
type tidying struct {
	checkpointAt, clearAt time.Time
	// resumed says that a removal may have been waiting since before this process started.
	resumed bool
	// written has the times of the checkpoints' entries.
	written map[int64]time.Time
}

func (t *tidying) due() time.Time {
	if t.clearAt.IsZero() || !t.checkpointAt.IsZero() && t.checkpointAt.Before(t.clearAt) {
		return t.checkpointAt
	}
	return t.clearAt
}

func reached(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }

func (f *Follower) tidy(ctx context.Context) error {
	t, l := &f.tidying, &f.log
	if f.planCheckpoint(); !reached(t.due()) {
		return nil
	}
	if !t.resumed { // else it has just been listed
		if err := l.look(ctx); err != nil {
			return err
		}
	}
	if f.planCheckpoint(); reached(t.checkpointAt) {
		s, err := l.replay(ctx)
		if errors.Is(err, errDamaged) {
			err = f.mend(ctx, err)
		} else if err == nil {
			err = f.checkpoint(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	t.resumed = false
	if err := f.point(ctx); err != nil {
		return err
	}
	f.planCheckpoint()
	return f.clear(ctx)
}

func (f *Follower) planCheckpoint() {
	t, l := &f.tidying, &f.log
	covered := max(last(l.checkpoints), 0)
	switch outdated := l.info.Outdated > covered; {
	case l.version()-covered >= checkpointEvery, outdated && t.resumed:
		t.checkpointAt = time.Now()
	case !outdated:
		t.checkpointAt = time.Time{}
	case t.checkpointAt.IsZero():
		t.checkpointAt = time.Now().Add(min(f.keep.Grace, f.keep.Changes) / 2)
	}
	if t.clearAt.IsZero() && len(l.entries) > 0 && l.entries[0] < last(l.checkpoints) {
		t.clearAt = time.Now() // for another process's checkpoint
	}
}

func (f *Follower) checkpoint(ctx context.Context, s *snapshot) error {
	data, err := s.checkpoint()
	if err == nil {
		err = f.log.store.Create(ctx, f.log.key(s.version, checkpointSuffix), data)
	}
	if err != nil && !errors.Is(err, store.ErrExists) {
		return err
	}
	f.tidying.checkpointAt, f.tidying.clearAt = time.Time{}, time.Now()
	return f.log.look(ctx)
}

// point makes _last_checkpoint name the newest. The write cannot be conditional, so whoever makes one
// looks again, and corrects it if it came late.
func (f *Follower) point(ctx context.Context) error {
	l := &f.log
	for newest := last(l.checkpoints); newest != none; newest = last(l.checkpoints) {
		data, err := l.store.Get(ctx, l.prefix+pointerName)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		var pointer struct{ Version int64 }
		if json.Unmarshal(data, &pointer) == nil && pointer.Version == newest {
			return nil
		}
		info, err := f.infoOf(ctx, newest)
		if err == nil {
			err = l.store.Put(ctx, l.prefix+pointerName, fmt.Appendf(nil, `{"version":%d,"size":%d}`, newest, info.Files+fixedRows))
		}
		if err == nil {
			err = l.look(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// infoOf takes an entry that is gone or damaged for a very old one.
func (f *Follower) infoOf(ctx context.Context, version int64) (commitInfo, error) {
	e, err := f.log.read(ctx, version)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, errDamaged) {
		return commitInfo{}, nil
	} else if err != nil {
		return commitInfo{}, err
	}
	return e.info(), nil
}

// clear deletes all before the newest checkpoint that is old enough, and plans the next time.
func (f *Follower) clear(ctx context.Context) error {
	t, l := &f.tidying, &f.log
	var next time.Time
	written := map[int64]time.Time{}
	for i, version := range slices.Backward(l.checkpoints) {
		if i == 0 && (len(l.entries) == 0 || l.entries[0] >= version) {
			break
		}
		if written[version] = t.written[version]; written[version].IsZero() {
			info, err := f.infoOf(ctx, version)
			if err != nil {
				return err
			}
			written[version] = time.UnixMilli(info.Timestamp)
		}
		if due := written[version].Add(f.keep.Grace); !reached(due) {
			next = due
			continue
		}
		// Checkpoints go first, so that none is left without the entries that follow it.
		if err := l.deleteBefore(ctx, &l.checkpoints, checkpointSuffix, version); err != nil {
			return err
		}
		if err := l.deleteBefore(ctx, &l.entries, entrySuffix, version); err != nil {
			return err
		}
		break
	}
	t.clearAt, t.written = next, written
	return nil
}

func (l *deltaLog) deleteBefore(ctx context.Context, versions *[]int64, suffix string, floor int64) error {
	old, _ := slices.BinarySearch(*versions, floor)
	if err := worker.Together((*versions)[:old], func(version int64) error { return l.store.Delete(ctx, l.key(version, suffix)) }); err != nil {
		return err
	}
	*versions = (*versions)[old:]
	return nil
}
