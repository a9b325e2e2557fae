package service

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/deliver"
	"sluice/internal/delta"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// running is the parts for one version of the definitions. It never changes.
type running struct {
	catalog   *catalog.Snapshot
	tables    []*Table // by name
	byName    map[string]*Table
	byID      map[string]*Table
	hooks     map[string]hookKey    // by key
	couriers  map[string]*Courier   // by catalog.FollowerKey
	followers map[string][]*Courier // by the id of their table
	passes    map[string]*Pass      // by hash
	ids       map[string]bool       // of every log, those of send_to steps and the activity too
	jobs      []job
}

// Table is a dataset or a view.
type Table struct {
	*table.Table
	Name      string
	Dataset   *Dataset // nil for a view
	announcer *deliver.Announcer
	delta     *delta.Follower
	// heard is its standing when its home, if that is another process, last reported.
	heard atomic.Pointer[standing]
}

func (t *Table) stop() {
	if t.Dataset != nil {
		t.Dataset.cancel()
		t.Dataset.background.Stop()
		t.Dataset.Stop()
	}
	t.announcer.Stop()
	t.delta.Stop()
}

// refresh takes up definitions that another process has applied.
func (s *Service) refresh(ctx context.Context) error {
	if err := s.catalog.Refresh(ctx); err != nil {
		return err
	}
	return s.configure()
}

// lookForNews is for a request whose key or token is unknown: another process may just have made it.
func (s *Service) lookForNews(ctx context.Context) {
	if s.strangers.Allow() {
		brief, cancel := context.WithTimeout(ctx, reportTime)
		defer cancel()
		_ = s.refresh(brief) // if this fails, the patrol says so
	}
}

// spread has every process take up the definitions that this one has just stored. One that does not
// answer in time finds them at its next patrol.
func (s *Service) spread(ctx context.Context) error {
	const patience = 3 * time.Second
	if err := s.configure(); err != nil || len(s.peers.Roster().Others) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	s.activity.flush(ctx)
	_ = worker.Together(s.peers.Roster().Others, func(peer string) error {
		_, err := s.call(ctx, peer, errand{known: s.knows(), Kind: errandPing})
		return err
	})
	return nil
}

// configure makes the running parts match the newest definitions. The homes loop sets them going.
func (s *Service) configure() error {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	old, c := s.running.Load(), s.catalog.Head()
	if s.ctx.Err() != nil {
		return worker.ErrStopped
	}
	if old.catalog.Version == c.Version {
		return nil
	}
	if err := s.engine.Configure(c); err != nil {
		return err
	}
	next := &running{
		catalog: c, byName: map[string]*Table{}, byID: map[string]*Table{}, hooks: map[string]hookKey{}, ids: map[string]bool{activityID: true},
		passes: s.configurePasses(old.passes, c),
	}
	for id := range c.IDs() {
		next.ids[id] = true
	}
	for _, name := range c.Names() {
		definition, isDataset := c.Definitions.Datasets[name]
		t := old.byID[c.Tables[name].ID]
		if t == nil {
			t = s.newTable(c, name)
		} else if isDataset {
			t.Dataset.redefine(old.catalog.Definitions, c.Definitions)
		}
		next.tables, next.byName[name], next.byID[t.ID] = append(next.tables, t), t, t
		for _, a := range t.Dataset.automations(definition) {
			next.jobs = append(next.jobs, job{a.Job, t.ID})
		}
		if definition.Webhook != nil {
			next.addHook(t.Dataset, definition.Webhook, c.Tables[name])
		}
	}
	s.configureCouriers(old, next)
	s.keeper.Set(s.needs(next))
	s.running.Store(next)
	s.setJobs(next)
	s.homes.Wake()
	for _, t := range old.tables {
		if next.byID[t.ID] == nil {
			s.background.Go(t.stop) // a pull of its own may be waiting for this lock
		}
	}
	return nil
}

func (s *Service) newTable(c *catalog.Snapshot, name string) *Table {
	id, log := c.Tables[name].ID, s.log.WithLazy(zap.String("table", name))
	t := &Table{Table: s.tables.Lazy(id), Name: name}
	t.announcer = deliver.Announce(s.ctx, name, t.Table, s.bus, s.hereFunc(id), log)
	t.delta = delta.Follow(s.ctx, name, t.Table, s.keep(), s.hereFunc(id), s.awaited, log)
	if definition, isDataset := c.Definitions.Datasets[name]; isDataset {
		t.Dataset = s.newDataset(name, t.Table, definition, log)
	}
	return t
}

func (d *Dataset) redefine(before, after config.Definitions) {
	if definition := after.Datasets[d.name]; !catalog.Same(before.Datasets[d.name], definition) {
		d.Define(definition)
	}
	if before.Datasets[d.name].Source == nil && after.Datasets[d.name].Source == nil {
		return
	}
	if !sameSource(before, after, d.name) {
		d.follow()
	}
	if !samePull(before, after, d.name) {
		d.puller.Interrupt()
	}
}

// sameSource reports whether a dataset and its connection are defined alike.
func sameSource(a, b config.Definitions, name string) bool {
	return catalog.Same(a.Datasets[name], b.Datasets[name]) && samePull(a, b, name)
}

// samePull reports whether a dataset's rows are read from the same place, and land in the same way.
func samePull(a, b config.Definitions, name string) bool {
	pulling := func(d config.Dataset) config.Dataset {
		return config.Dataset{Source: d.Source, Update: d.Update, PrimaryKey: d.PrimaryKey}
	}
	source := b.Datasets[name].Source
	return catalog.Same(pulling(a.Datasets[name]), pulling(b.Datasets[name])) &&
		(source == nil || catalog.Same(a.Connections[source.Connection.Value], b.Connections[source.Connection.Value]))
}
