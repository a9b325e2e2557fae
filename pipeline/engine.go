package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"sluice/internal/catalog"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// Engine keeps every view current.
type Engine struct {
	ctx     context.Context
	tables  *table.Tables
	log     *zap.Logger
	pool    *pool
	failed  func(view string, err error)
	peers   Peers
	started time.Time
	setup   atomic.Pointer[setup]
}

// Options is what an engine may use.
type Options struct {
	// Memory is the bytes that all views together may remember; beyond it, steps spill to Folder.
	Memory int
	Folder string
	Log    *zap.Logger
	// Peers is nil if this engine runs every view.
	Peers Peers
	// Failed, if set, is told when a view fails, and of nil when it recovers. It must not block.
	Failed func(view string, err error)
}

// setup is the views and teams for one version of the definitions. It never changes.
type setup struct {
	catalog   *catalog.Snapshot
	order     []*view
	views     map[string]*view
	byID      map[string]*view
	owned     map[string][]*view // a view, then those of its send_to steps
	teams     map[string]*team   // by the name of each member
	readers   map[string][]*team // by the id of each table that wakes them
	followers map[string][]*view // by the id of each table whose log they or their send_to steps read
	replaced  chan struct{}
}

// team is views that run one after another, from one set of versions.
type team struct {
	views []*view
	loop  *worker.Loop
}

// NewEngine returns an engine with no views, which runs until ctx ends.
func NewEngine(ctx context.Context, tables *table.Tables, opts Options) *Engine {
	e := &Engine{ctx: ctx, tables: tables, log: opts.Log, pool: &pool{budget: opts.Memory, folder: opts.Folder}, started: time.Now()}
	if e.failed = opts.Failed; e.failed == nil {
		e.failed = func(string, error) {}
	}
	if e.peers = opts.Peers; e.peers == nil {
		e.peers = alone{}
	}
	e.setup.Store(&setup{replaced: make(chan struct{})})
	tables.OnCommit(e.wakeReaders)
	return e
}

func (e *Engine) wakeReaders(id string) {
	for _, t := range e.setup.Load().readers[id] {
		t.loop.Wake()
	}
}

// Configure makes the engine follow new definitions. Views that they leave alone keep running and
// keep their caches. Calls must not overlap.
func (e *Engine) Configure(c *catalog.Snapshot) error {
	g, err := newGraph(c.Definitions.Views)
	if err != nil {
		return err
	}
	old := e.setup.Load()
	next := &setup{
		catalog: c, replaced: make(chan struct{}),
		views: map[string]*view{}, owned: map[string][]*view{}, teams: map[string]*team{}, readers: map[string][]*team{},
		followers: map[string][]*view{}, byID: map[string]*view{},
	}
	for _, n := range g {
		v := e.viewOf(n, c, old.views[n.name])
		next.order, next.views[n.name], next.owned[n.owner] = append(next.order, v), v, append(next.owned[n.owner], v)
		next.byID[v.id] = v
	}
	var fresh []*team
	for _, nodes := range g.teams() {
		t := &team{}
		for _, n := range nodes {
			t.views = append(t.views, next.views[n.name])
		}
		if was := old.teams[nodes[0].name]; was != nil && slices.Equal(was.views, t.views) {
			t = was
		} else {
			fresh = append(fresh, t)
		}
		next.enrol(t)
	}
	for _, v := range old.order {
		if t := old.teams[v.name]; next.teams[v.name] != t {
			t.loop.Stop()
		}
		if next.views[v.name] != v {
			(&run{cache: e.pool.take(v)}).dropCache()
		}
	}
	for _, t := range fresh {
		t.loop = worker.New(e.ctx, func(ctx context.Context) error {
			<-old.replaced
			return e.pass(ctx, t)
		}, worker.Options{Here: func() bool { return e.peers.Here(t.key()) }})
	}
	e.setup.Store(next)
	close(old.replaced)
	for _, t := range fresh {
		t.loop.Wake()
	}
	return nil
}

// viewOf returns was if nothing about it has changed.
func (e *Engine) viewOf(n *node, c *catalog.Snapshot, was *view) *view {
	v := &view{node: n, id: c.Tables[n.name].ID, definition: n.digest(), catalog: c.Version, pool: e.pool}
	if n.send != nil {
		v.id, v.since = c.Sends[n.name].ID, c.Sends[n.name].Since
	}
	if was != nil && was.id == v.id && was.definition == v.definition && was.paused() == v.paused() && was.view.TimeLimit == n.view.TimeLimit {
		return was
	}
	v.edited.Store((was == nil || was.definition != v.definition) && c.Time.After(e.started))
	return v
}

func (s *setup) enrol(t *team) {
	for _, v := range t.views {
		s.teams[v.name] = t
		for _, name := range v.inputs {
			id := s.catalog.Tables[name].ID
			s.followers[id] = append(s.followers[id], v)
		}
		wakers := v.inputs
		if v.send != nil {
			s.followers[v.id] = append(s.followers[v.id], v)
			wakers = append(slices.Clip(wakers), v.send.Dataset.Value) // it may take rows that it refused
		}
		for _, name := range wakers {
			if id := s.catalog.Tables[name].ID; s.teams[name] != t {
				s.readers[id] = append(s.readers[id], t)
			}
		}
	}
}

// Stop ends all runs. One that had not committed leaves no trace in its view.
func (e *Engine) Stop() {
	for _, t := range e.setup.Load().teams {
		t.loop.Stop()
	}
}

// Sync waits until every view has caught up with what the datasets held at the call, has stopped
// or is paused.
func (e *Engine) Sync(ctx context.Context) error {
	return e.sync(ctx, Turn{}, func(s *setup) []*view { return s.order })
}

// Run runs a view once, even if it is paused or has failed, and waits for that.
func (e *Engine) Run(ctx context.Context, name string, full bool) error {
	if err := e.sync(ctx, Turn{}, func(s *setup) []*view { return s.above(name) }); err != nil {
		return err
	}
	return e.sync(ctx, Turn{Due: true, Full: full}, func(s *setup) []*view { return s.owned[name] })
}

// sync waits for a pass of each view in turn, and starts over if the definitions change.
func (e *Engine) sync(ctx context.Context, turn Turn, pick func(*setup) []*view) (err error) {
	for {
		s := e.setup.Load()
		for _, v := range pick(s) {
			if err = e.give(ctx, s, v, turn); err != nil {
				break
			}
		}
		if !errors.Is(err, worker.ErrStopped) {
			return err
		}
		select {
		case <-s.replaced:
			err = nil
		case <-e.ctx.Done():
			return err
		}
	}
}

// above returns the views that a view comes from, in order.
func (s *setup) above(name string) (views []*view) {
	wanted := map[string]bool{name: true}
	for _, v := range slices.Backward(s.order) {
		if !wanted[v.name] && (v.send == nil || !wanted[v.send.Dataset.Value]) {
			continue
		}
		for _, in := range v.inputs {
			wanted[in] = true
		}
		if v.name != name {
			views = append(views, v)
		}
	}
	slices.Reverse(views)
	return views
}
