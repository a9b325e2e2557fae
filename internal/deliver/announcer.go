// Package deliver follows tables' logs, off the commit path, and tells others what they hold.
package deliver

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"sluice/internal/bus"
	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// saveEvery bounds how much is announced again after a crash.
const saveEvery = 5 * time.Second

// Announcer publishes one table's events on JetStream, in order and at least once.
type Announcer struct {
	*worker.Loop
	name  string
	table *table.Table
	bus   *bus.Bus

	workedAt  time.Time // zero until the position is loaded
	announced atomic.Int64
	saved     int64
	savedAt   time.Time
	alarm     *time.Timer // for a position that has yet to be saved
}

// Announce starts from the position that the store has for the table. Unasked, it works only while here says so.
func Announce(ctx context.Context, name string, t *table.Table, b *bus.Bus, here func() bool, log *zap.Logger) *Announcer {
	a := &Announcer{name: name, table: t, bus: b, savedAt: time.Now()}
	a.Loop = worker.New(ctx, func(ctx context.Context) error {
		err := a.catchUp(ctx)
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot publish events; will try again", zap.Error(err))
		}
		return err
	}, worker.Options{Here: here})
	return a
}

func (a *Announcer) catchUp(ctx context.Context) error {
	if err := a.load(ctx); err != nil {
		return err
	}
	// No entry is trimmed before it has been announced.
	for e, err := range a.table.Walk(ctx, max(a.Position(), a.table.Floor()), a.table.Head().Version) {
		if err == nil {
			err = a.announce(ctx, e)
		}
		if err != nil {
			return err
		}
		a.announced.Store(e.Version)
	}
	if a.workedAt = time.Now(); time.Since(a.savedAt) >= saveEvery {
		return a.Save(ctx)
	} else if a.saved == a.Position() {
		return nil
	}
	if a.alarm == nil {
		a.alarm = time.AfterFunc(saveEvery, a.Wake)
	}
	a.alarm.Reset(saveEvery - time.Since(a.savedAt))
	return nil
}

func (a *Announcer) announce(ctx context.Context, e *table.Entry) error {
	for _, event := range Events(a.name, e) {
		if err := a.bus.Announce(ctx, event.Table, event.Type, a.table.ID+" "+event.ID, event.JSON); err != nil {
			return err
		}
	}
	return nil
}

// Position returns the version up to which all is announced.
func (a *Announcer) Position() int64 { return a.announced.Load() }

// load reads the position at first, and again if another process may have been announcing meanwhile.
func (a *Announcer) load(ctx context.Context) error {
	if err := a.table.Open(ctx); err != nil {
		return err
	}
	if !a.workedAt.IsZero() && (time.Since(a.workedAt) < saveEvery || a.table.Head().Version <= a.Position()+1) {
		return nil
	}
	data, err := a.table.Store().Get(ctx, a.table.Key(table.AnnouncedName))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	a.saved, _ = strconv.ParseInt(string(data), 10, 64) // without a position, all is announced
	a.announced.Store(max(a.saved, a.Position()))
	return nil
}

// Save stores the position. From outside, it may be called only after Stop.
func (a *Announcer) Save(ctx context.Context) error {
	if a.saved == a.Position() {
		return nil
	}
	if err := a.table.Store().Put(ctx, a.table.Key(table.AnnouncedName), strconv.AppendInt(nil, a.Position(), 10)); err != nil {
		return err
	}
	a.saved, a.savedAt = a.Position(), time.Now()
	return nil
}
