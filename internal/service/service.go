// Package service is a running Sluice: it starts and stops the parts that the definitions call
// for, and is what the API calls.
package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"sluice/config"
	"sluice/connectors"
	"sluice/connectors/builtin"
	"sluice/internal/bus"
	"sluice/internal/catalog"
	"sluice/internal/deliver"
	"sluice/internal/schedule"
	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/upkeep"
	"sluice/pipeline"
)

// sweepEvery is how often the store and the inbox are checked for what no wake-up told of.
const sweepEvery = 10 * time.Second

// memoryShare says how much of --memory views may remember: one part in this many. The rest is for
// rows on their way, and for what the garbage collector has yet to free.
const memoryShare = 3

// Service is one process's Sluice.
type Service struct {
	Token string

	settings config.Settings
	// process tells this server from others on the store, and is the same after a restart.
	process    string
	log        *zap.Logger
	lock       *flock.Flock
	bus        *bus.Bus
	tables     *table.Tables
	catalog    *catalog.Catalog
	engine     *pipeline.Engine
	connectors connectors.Registry
	keeper     *upkeep.Keeper
	scheduler  *schedule.Scheduler
	activity   *activity

	ctx      context.Context // of all background work
	cancel   context.CancelFunc
	sweeping sync.WaitGroup

	// unknownHooks keeps requests without a key from making work for the store.
	unknownHooks *rate.Limiter

	configuring sync.Mutex
	running     atomic.Pointer[running]
	commits     atomic.Pointer[chan struct{}]
}

// Open starts a service. Close must be called.
func Open(ctx context.Context, settings config.Settings, log *zap.Logger) (_ *Service, err error) {
	s := &Service{settings: settings, log: log, unknownHooks: rate.NewLimiter(5, 5)}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.running.Store(&running{catalog: &catalog.Snapshot{}})
	s.commits.Store(new(make(chan struct{})))
	defer func() {
		if err != nil {
			s.release()
		}
	}()
	if err := s.openData(); err != nil {
		return nil, err
	}
	objects, err := s.openStore(ctx)
	if err != nil {
		return nil, err
	}
	s.bus, err = bus.Open(ctx, bus.Options{
		URL: settings.NATS, Dir: s.local("nats"), Listen: settings.NATSListen, Token: s.Token, Log: log, EventAge: settings.KeepChanges,
		TidyEvery: min(s.scrubEvery(), 2*time.Minute),
	})
	if err != nil {
		return nil, err
	}
	if s.catalog, err = catalog.Open(ctx, objects); err != nil {
		return nil, err
	}
	s.connectors = connectors.Registry{Connectors: builtin.All(), Env: connectors.Env{Store: objects, Files: settings.FilesFolder(), Private: settings.Data}}
	keep := table.Keep{Grace: settings.Grace, Changes: settings.KeepChanges}
	s.tables = table.NewTables(objects, keep)
	s.tables.OnCommit(s.committed)
	activityLog, err := s.tables.Get(ctx, activityID)
	if err != nil {
		return nil, err
	}
	s.activity = startActivity(s.ctx, activityLog, deliver.Announce(s.ctx, "", activityLog, s.bus, log))
	s.keeper = upkeep.Start(s.ctx, s.tables, s.catalog, keep, s.purgeInbox, log)
	s.scheduler = schedule.Start(s.ctx, objects, log)
	s.engine = pipeline.NewEngine(s.ctx, s.tables, pipeline.Options{
		Memory: int(settings.Memory / memoryShare), Folder: s.local("spool"), Log: log,
		Failed: func(view string, err error) { s.activity.outcome(s.ctx, view, "run", err, true) },
	})
	if err := s.configure(ctx); err != nil {
		return nil, err
	}
	s.sweeping.Go(s.sweep)
	s.sweeping.Go(s.scrubInbox)
	return s, nil
}

func (s *Service) local(name string) string { return filepath.Join(s.settings.Data, name) }

func (s *Service) openData() (err error) {
	if err := s.settings.Check(); err != nil {
		return err
	}
	if folder := s.settings.Files; folder != "" {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return fmt.Errorf("--files %s is not a folder", folder)
		}
	}
	if err := os.MkdirAll(s.settings.Data, 0o700); err != nil {
		return fmt.Errorf("make the data folder: %w", err)
	}
	s.lock = flock.New(s.local("lock"))
	if locked, err := s.lock.TryLock(); err != nil {
		return fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return fmt.Errorf("another Sluice is using %s; stop it, or give this one another --data", s.settings.Data)
	}
	if err := errors.Join(os.RemoveAll(s.local("spool")), os.Mkdir(s.local("spool"), 0o700)); err != nil {
		return err
	}
	if s.process, err = keptRandom("", s.local("process")); err == nil {
		s.Token, err = keptRandom(s.settings.Token, s.local("token"))
	}
	return err
}

func (s *Service) openStore(ctx context.Context) (store.Store, error) {
	if s.settings.Store == "" {
		return store.OpenFolder(ctx, s.local("store"))
	}
	return store.OpenS3(ctx, store.S3Options{URL: s.settings.Store, Endpoint: s.settings.S3Endpoint, CacheDir: s.local("cache")})
}

// Ready returns why requests cannot be accepted at the moment, or nil.
func (s *Service) Ready() error { return s.bus.Ready() }

// Close lands what was accepted, for as long as ctx allows, and stops. What is left stays in the
// inbox for the next start.
func (s *Service) Close(ctx context.Context) {
	if s.bus.Ready() == nil {
		if err := s.Wait(ctx); err != nil {
			s.log.Info("stopping with work left for the next start")
		}
	}
	s.release()
}

func (s *Service) release() {
	s.cancel()
	// A configure that is under way may still start work, and no later one will.
	s.configuring.Lock()
	running := s.running.Load()
	s.configuring.Unlock()
	s.sweeping.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	for _, c := range running.couriers {
		c.Stop()
	}
	for _, t := range running.tables {
		t.stop()
		_ = t.announcer.Save(ctx) // a position that is not saved only means repeated events
	}
	if s.engine != nil {
		s.scheduler.Stop()
		s.keeper.Stop()
		s.engine.Stop()
		s.activity.Stop()
		_ = s.activity.write(ctx) // only the history would lack them
		s.activity.announcer.Stop()
		_ = s.activity.announcer.Save(ctx)
	}
	if s.bus != nil {
		s.bus.Close()
	}
	if s.lock != nil {
		_ = s.lock.Unlock()
	}
}

// Wait returns once all that was accepted before the call has landed, every view has caught up or
// stopped, and their events and Delta logs are written.
func (s *Service) Wait(ctx context.Context) error {
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	for _, t := range s.Tables() {
		if err := t.announcer.Sync(ctx); err != nil && !s.Deleted(t) {
			return err
		}
		if err := t.delta.Await(ctx); err != nil && !s.Deleted(t) {
			return err
		}
	}
	if err := s.activity.Sync(ctx); err != nil {
		return err
	}
	return s.activity.announcer.Sync(ctx)
}

func (s *Service) catchUp(ctx context.Context) error {
	if err := s.syncDatasets(ctx); err != nil {
		return err
	}
	return s.engine.Sync(ctx)
}

func (s *Service) syncDatasets(ctx context.Context) error {
	for _, t := range s.Tables() {
		if t.Dataset != nil {
			if err := t.Dataset.sync(ctx); err != nil && !s.Deleted(t) {
				return err
			}
		}
	}
	return nil
}

// Deleted reports whether a table has left the definitions.
func (s *Service) Deleted(t *Table) bool { return s.catalog.Head().Tables[t.Name].ID != t.ID }

// Commits returns a channel that is closed at the next commit to any table.
func (s *Service) Commits() <-chan struct{} { return *s.commits.Load() }

func (s *Service) committed(id string) {
	if t := s.running.Load().byID[id]; t != nil {
		t.announcer.Wake()
		t.delta.Wake()
	}
	close(*s.commits.Swap(new(make(chan struct{}))))
}

func (s *Service) sweep() {
	for tick := time.Tick(sweepEvery); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-tick:
		}
		err := s.refresh(s.ctx)
		for _, t := range s.running.Load().tables {
			if t.announcer.Wake(); t.Dataset != nil {
				t.Dataset.Wake()
			} else if err == nil {
				_, err = t.Refresh(s.ctx)
			}
		}
		for _, c := range s.running.Load().couriers {
			c.Wake()
		}
		if err == nil {
			_, err = s.activity.table.Refresh(s.ctx)
			s.activity.announcer.Wake()
		}
		if err != nil && s.ctx.Err() == nil {
			s.log.Warn("cannot check the store for changes", zap.Error(err))
		}
	}
}
