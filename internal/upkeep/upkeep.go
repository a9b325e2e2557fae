// Package upkeep keeps the store small and quick, in the background: it has tables compacted,
// snapshotted and erased, and removes those that were deleted.
package upkeep

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"sluice/internal/catalog"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// erasers is how many tables are erased at once.
const erasers = 8

// Keeper looks after one process's tables.
type Keeper struct {
	Options
	ctx     context.Context
	cancel  context.CancelFunc
	tables  *table.Tables
	catalog *catalog.Catalog
	// compacting and erasing have a place for each table that is being worked on.
	compacting, erasing chan struct{}

	kept       atomic.Pointer[map[string]*kept]
	background sync.WaitGroup
	removing   *worker.Loop
}

type kept struct{ tidy, erase *worker.Loop }

// Options is what a keeper has to know of the rest of its process.
type Options struct {
	Keep table.Keep
	Log  *zap.Logger
	// Here says whether a table is this process's to look after.
	Here func(id string) bool
	// Wrote is told when this process may have left orphans in a table that another looks after.
	Wrote func(id string)
	// Forget is called before a deleted table is removed.
	Forget func(ctx context.Context, id string) error
}

// Start returns a keeper with no tables.
func Start(ctx context.Context, tables *table.Tables, c *catalog.Catalog, options Options) *Keeper {
	k := &Keeper{
		Options: options, tables: tables, catalog: c,
		compacting: make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2)), erasing: make(chan struct{}, erasers),
	}
	k.ctx, k.cancel = context.WithCancel(ctx)
	k.kept.Store(&map[string]*kept{})
	tables.OnCommit(k.Wake)
	k.removing = k.loop("remove a deleted table", "", k.remove)
	k.removing.Wake()
	k.background.Go(k.tick)
	k.background.Go(func() {
		tables.PublishLeases(k.ctx, func(err error) { k.Log.Warn("cannot renew a lease", zap.Error(err)) })
	})
	return k
}

// Wake has a table compacted and snapshotted, if that is due.
func (k *Keeper) Wake(id string) {
	if t := (*k.kept.Load())[id]; t != nil {
		t.tidy.Wake()
	}
}

// Set gives the tables to look after, by id. Calls must not overlap.
func (k *Keeper) Set(needs map[string]table.Needs) {
	old, next := *k.kept.Load(), map[string]*kept{}
	for id, needs := range needs {
		if next[id] = old[id]; next[id] == nil {
			next[id] = k.start(id, needs)
		}
	}
	k.kept.Store(&next)
	for id, t := range old {
		if next[id] == nil {
			t.tidy.Stop()
			t.erase.Stop()
		}
	}
}

func (k *Keeper) start(id string, needs table.Needs) *kept {
	on := func(work func(context.Context, *table.Table) error) func(context.Context) error {
		return func(ctx context.Context) error {
			t, err := k.tables.Get(ctx, id)
			if err == nil {
				err = work(ctx, t)
			}
			return err
		}
	}
	return &kept{
		tidy: k.loop("compact", id, on(k.tidy)),
		erase: k.loop("erase old files", id, on(func(ctx context.Context, t *table.Table) error {
			return inTurn(ctx, k.erasing, func() error { return t.Erase(ctx, needs) })
		})),
	}
}

func (k *Keeper) loop(what, id string, pass func(context.Context) error) *worker.Loop {
	return worker.New(k.ctx, func(ctx context.Context) (err error) {
		defer func() {
			if errors.Is(err, table.ErrDeleted) {
				err = nil
			} else if err != nil && ctx.Err() == nil {
				k.Log.Warn("cannot "+what+"; will try again", zap.String("table", id), zap.Error(err))
			}
		}()
		defer worker.Recover(&err)
		return pass(ctx)
	}, worker.Options{})
}

func (k *Keeper) tidy(ctx context.Context, t *table.Table) error {
	if !k.Here(t.ID) {
		return t.Shed(ctx)
	}
	err := t.Snapshot(ctx)
	if err != nil || !t.Crowded() {
		return err
	}
	return inTurn(ctx, k.compacting, func() error {
		_, err := t.Compact(ctx) // its commit wakes this loop again
		return err
	})
}

func inTurn(ctx context.Context, places chan struct{}, work func() error) error {
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (k *Keeper) tick() {
	for tick := time.Tick(k.Keep.Period()); ; {
		select {
		case <-k.ctx.Done():
			return
		case <-tick:
		}
		for id, t := range *k.kept.Load() {
			if k.Here(id) {
				t.erase.Wake()
			} else if k.tables.Lazy(id).HandOverOrphans() {
				k.Wrote(id)
			}
		}
		k.removing.Wake()
		k.tables.PruneCache()
	}
}

// remove erases the tables that were deleted a grace period ago.
func (k *Keeper) remove(ctx context.Context) error {
	for _, r := range k.catalog.Unerased() {
		if time.Since(r.Time) < k.Keep.Grace {
			continue
		}
		err := k.Forget(ctx, r.ID)
		if err == nil {
			err = k.tables.Remove(ctx, r.ID)
		}
		if err == nil && time.Since(r.Time) > time.Minute { // by then no process still writes to it
			k.catalog.Erased(r.ID)
		} else if err != nil && !errors.Is(err, table.ErrInUse) {
			return err
		}
	}
	return nil
}

// Err returns what keeps a table from being looked after, or nil.
func (k *Keeper) Err(id string) error {
	if t := (*k.kept.Load())[id]; t != nil && k.Here(id) {
		return errors.Join(t.tidy.Err(), t.erase.Err())
	}
	return nil
}

// Stop ends all work. What was under way is done again after the next start.
func (k *Keeper) Stop() {
	k.cancel()
	k.Set(nil)
	k.removing.Stop()
	k.background.Wait()
}
