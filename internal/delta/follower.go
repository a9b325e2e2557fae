// Package delta keeps a Delta Lake log beside a table's own, so that other programs can read the
// table's folder.
//
// Each Delta entry names the version of the table that it shows, and is written only if it is
// absent. So any number of processes may follow one table, and none has a position to save.
package delta

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// commitEvery is the least time between commits that nobody is waiting for.
const commitEvery = 500 * time.Millisecond

// Follower keeps one table's Delta log current.
type Follower struct {
	*worker.Loop
	name     string
	table    *table.Table
	keep     table.Keep
	logger   *zap.Logger
	position atomic.Int64

	log         deltaLog
	committedAt time.Time
	tidying     tidying
}

// Follow starts a follower, which must be woken after each commit. Unasked, it works only while here
// says so, and at its own pace unless awaited says that someone is about to ask.
func Follow(ctx context.Context, name string, t *table.Table, keep table.Keep, here, awaited func() bool, logger *zap.Logger) *Follower {
	f := newFollower(name, t, keep, logger)
	var alarm *time.Timer
	f.Loop = worker.New(ctx, func(ctx context.Context) error {
		err := f.pass(ctx)
		if err != nil && ctx.Err() == nil {
			logger.Warn("cannot write the Delta log; will try again", zap.Error(err))
		}
		if alarm != nil {
			alarm.Stop()
		}
		if due := f.tidying.due(); err == nil && !due.IsZero() {
			alarm = time.AfterFunc(time.Until(due), f.Wake)
		}
		return err
	}, worker.Options{Here: here, Pace: func() time.Duration {
		if awaited() {
			return 0
		}
		return commitEvery - time.Since(f.committedAt)
	}})
	return f
}

func newFollower(name string, t *table.Table, keep table.Keep, logger *zap.Logger) *Follower {
	keep.Grace = max(keep.Grace, time.Second) // see trusted
	return &Follower{
		name: name, table: t, keep: keep, logger: logger,
		log:     deltaLog{store: t.Store(), prefix: t.Key(logFolder), position: none},
		tidying: tidying{clearAt: time.Now(), resumed: true},
	}
}

// Position returns a version of the table whose files, with those of all later ones, must stay.
func (f *Follower) Position() int64 { return f.position.Load() }

// Await returns once the Delta log shows the table's head.
func (f *Follower) Await(ctx context.Context) error {
	if f.table.Opened() && f.Position() >= f.table.Head().Version {
		return nil
	}
	return f.Sync(ctx)
}

func (f *Follower) pass(ctx context.Context) (err error) {
	defer func() {
		if err != nil {
			f.log.confirmed = time.Time{} // a write may have taken effect
		}
	}()
	defer worker.Recover(&err)
	if err := f.table.Open(ctx); err != nil {
		return err
	}
	if err := f.catchUp(ctx, f.table.Head()); err != nil {
		return err
	}
	return f.tidy(ctx)
}

// trusted reports whether the entry after one that was the last at a time cannot have been written
// and cleared since. It goes by both clocks: the monotonic one stops while a machine sleeps.
func (f *Follower) trusted(confirmed time.Time) bool {
	now := time.Now()
	return max(now.Sub(confirmed), now.Round(0).Sub(confirmed)) < f.keep.Grace/2
}

func (f *Follower) catchUp(ctx context.Context, head *table.State) error {
	if !f.log.confirmed.IsZero() && f.Position() >= head.Version {
		return nil
	}
	if !f.trusted(f.log.confirmed) {
		if err := f.log.look(ctx); err != nil {
			return err
		}
	}
	for f.log.position < head.Version && (len(head.Columns) > 0 || f.log.version() != none) {
		if err := f.commit(ctx, head); err != nil {
			return err
		}
	}
	f.position.Store(head.Version)
	return nil
}

// commit tries once to bring the log to a state. Win or lose, it leaves the log's real end known.
func (f *Follower) commit(ctx context.Context, head *table.State) error {
	from, err := f.log.replay(ctx)
	if errors.Is(err, errDamaged) {
		return f.mend(ctx, err)
	} else if err != nil {
		return err
	}
	return f.commitAfter(ctx, from, head)
}

func (f *Follower) commitAfter(ctx context.Context, from *snapshot, head *table.State) error {
	confirmed := f.log.confirmed
	f.committedAt = time.Now()
	e, err := f.diff(ctx, from, head)
	if err == nil {
		err = f.log.commit(ctx, from, e)
	}
	if errors.Is(err, store.ErrExists) || err == nil && !f.trusted(confirmed) {
		// After a sleep the entry may lie in the cleared part, where no reader looks. Tidying removes it.
		if err = f.log.look(ctx); f.log.replayed != nil && f.log.replayed.version < f.log.version() {
			f.tidying.clearAt = time.Now()
		}
	}
	return err
}

// mend puts a whole new state and its checkpoint after a log that cannot be replayed.
func (f *Follower) mend(ctx context.Context, damage error) error {
	f.logger.Warn("the Delta log starts again from a new checkpoint", zap.Error(damage))
	head, err := f.table.Refresh(ctx)
	if err != nil {
		return err
	}
	fresh := emptySnapshot(f.log.version())
	if err = f.commitAfter(ctx, fresh, head); err == nil && fresh.metadata != nil {
		err = f.checkpoint(ctx, fresh)
	}
	if err != nil {
		f.log.replayed = nil
	}
	return err
}
