package ingest

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"sluice/config"
	"sluice/internal/bus"
	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// A commit writes files, so a steady trickle of requests shares a few a second. After a quiet
// spell the first ones land at once.
const (
	commitsPerSecond = 4
	commitBurst      = 16
)

// crowd is how many requests in one message show that answering them takes a core of its own.
const crowd = 8

// purgeEvery is the least time between purges of the inbox, each of which holds up all publishing while it syncs.
const purgeEvery = time.Second

// Dataset takes rows for one dataset through its inbox, and lands them in the order of arrival.
type Dataset struct {
	*dataset.Dataset
	bus        *bus.Bus
	home       Home
	log        *zap.Logger
	spool      string
	definition atomic.Pointer[config.Dataset]
	loop       *worker.Loop
	purging    *worker.Loop
	purged     atomic.Uint64 // the sequence that it last reached
	backlog    backlog
	// unconformed says why the declared columns could not be applied.
	unconformed atomic.Pointer[string]

	conformed *config.Dataset // owned by the loop
	delivered table.Delivered
	// singlyThrough is the last message of a run of CSV that could not land together.
	singlyThrough uint64
}

// Home is the process that lands a dataset's rows, which may be this one or another from one moment to the next.
type Home interface {
	Here() bool
	// Wake and Sync do as the dataset's own do, if the home is another process. Sync reports whether it was.
	Wake()
	Sync(context.Context) (away bool, err error)
}

// Options is what a dataset works with.
type Options struct {
	Home  Home
	Bus   *bus.Bus
	Log   *zap.Logger
	Spool string // a local folder for uploads in progress
}

// New returns a dataset that lands what is in its inbox whenever it is woken.
func New(ctx context.Context, t *table.Table, definition config.Dataset, opts Options) *Dataset {
	d := &Dataset{Dataset: dataset.New(t), bus: opts.Bus, home: opts.Home, log: opts.Log, spool: opts.Spool}
	d.definition.Store(&definition)
	limiter := rate.NewLimiter(commitsPerSecond, commitBurst)
	d.loop = worker.New(ctx, d.drain, worker.Options{Here: opts.Home.Here, Pace: func() time.Duration {
		if d.backlog.size() > easyBacklog/8 {
			return 0
		}
		return min(limiter.Reserve().Delay(), time.Second/commitsPerSecond)
	}})
	purges := rate.NewLimiter(rate.Every(purgeEvery), 1)
	d.purging = worker.New(ctx, d.purge, worker.Options{Pace: func() time.Duration { return purges.Reserve().Delay() }})
	return d
}

// Define changes the dataset's settings from the next arrival on.
func (d *Dataset) Define(definition config.Dataset) {
	d.definition.Store(&definition)
	d.loop.Wake()
}

// Wake makes the dataset look at its inbox.
func (d *Dataset) Wake() { d.loop.Wake() }

// Sync waits until all that was accepted before the call has landed or is held.
func (d *Dataset) Sync(ctx context.Context) error {
	if away, err := d.home.Sync(ctx); away {
		return err
	}
	return d.SyncHere(ctx)
}

// SyncHere is Sync with this process doing the landing.
func (d *Dataset) SyncHere(ctx context.Context) error { return d.loop.Sync(ctx) }

// Purge frees at once the messages that have landed.
func (d *Dataset) Purge(ctx context.Context) error {
	if d.purging.Lag() == 0 {
		return nil
	}
	return d.purging.Sync(ctx)
}

// Lag returns how long requests have been waiting for this process to land them.
func (d *Dataset) Lag() time.Duration { return d.loop.Lag() }

// Stop ends landing. What has not landed stays in the inbox.
func (d *Dataset) Stop() {
	d.loop.Stop()
	d.purging.Stop()
}

// Err returns what keeps the dataset from landing rows or from matching its definition.
func (d *Dataset) Err() error {
	if reason := d.unconformed.Load(); reason != nil && d.loop.Err() == nil {
		return dataset.Refuse("%s", *reason)
	}
	return cmp.Or(d.loop.Err(), d.purging.Err())
}

// Waiting returns how many of the messages that the inbox holds have yet to land, as far as this process knows.
func (d *Dataset) Waiting(ctx context.Context, held uint64) uint64 {
	switch first, err := d.bus.Next(ctx, d.ID, d.landed(d.bus.Inbox()), 1); {
	case err == nil && len(first) == 0:
		return 0
	case err == nil && first[0].Remaining > 0:
		return first[0].Remaining
	}
	return held
}

// Accept puts requests in the inbox. Once it returns nil they are on JetStream's disk.
func (d *Dataset) Accept(ctx context.Context, requests *Requests) (bus.Position, error) {
	d.backlog.settle(d.landed(d.bus.Inbox()))
	if err := d.backlog.admit(); err != nil {
		return bus.Position{}, err
	}
	if requests.count >= crowd && d.backlog.size() < easyBacklog/2 {
		worker.SpareCore()
	}
	at, err := d.publish(ctx, requests.data, d.replaces())
	if err == nil {
		d.backlog.add(at, requests.Size()+requests.saved)
	}
	return at, err
}

func (d *Dataset) landed(stream string) bus.Position {
	return bus.Position{Stream: stream, Seq: d.Head().Inbox[stream]}
}
