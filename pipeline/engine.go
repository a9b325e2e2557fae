package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"go.uber.org/zap"

	"sluice/internal/catalog"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// Engine keeps every view current.
type Engine struct {
	ctx    context.Context
	tables *table.Tables
	log    *zap.Logger
	setup  atomic.Pointer[setup]
}

// setup is the views and teams for one version of the definitions. It never changes.
type setup struct {
	catalog  *catalog.Snapshot
	order    []string
	views    map[string]*view
	teams    map[string]*team   // by the name of each member
	readers  map[string][]*team // by the id of each input
	replaced chan struct{}
}

// team is views that run one after another, from one set of versions.
type team struct {
	views []*view
	loop  *worker.Loop
}

// NewEngine returns an engine with no views, which runs until ctx ends.
func NewEngine(ctx context.Context, tables *table.Tables, log *zap.Logger) *Engine {
	e := &Engine{ctx: ctx, tables: tables, log: log}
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
	g, old := graph(c.Definitions.Views), e.setup.Load()
	order, err := g.order()
	if err != nil {
		return err
	}
	next := &setup{
		catalog: c, order: order, replaced: make(chan struct{}),
		views: map[string]*view{}, teams: map[string]*team{}, readers: map[string][]*team{},
	}
	var fresh []*team
	for _, names := range g.teams(order) {
		t := &team{}
		for _, name := range names {
			v := &view{name: name, id: c.Tables[name].ID, definition: g[name], digest: digest(g[name]), catalog: c.Version}
			if was := old.views[name]; was != nil && was.digest == v.digest {
				v = was
			}
			next.views[name], t.views = v, append(t.views, v)
		}
		if was := old.teams[names[0]]; was != nil && slices.Equal(was.views, t.views) {
			t = was
		} else {
			fresh = append(fresh, t)
		}
		for _, v := range t.views {
			next.teams[v.name] = t
			for _, in := range v.definition.Inputs() {
				if id := c.Tables[in.Value].ID; next.teams[in.Value] != t {
					next.readers[id] = append(next.readers[id], t)
				}
			}
		}
	}
	for name, t := range old.teams {
		if next.teams[name] != t {
			t.loop.Stop()
		}
	}
	for _, t := range fresh {
		t.loop = worker.Start(e.ctx, func(ctx context.Context) error {
			<-old.replaced
			return e.pass(ctx, t)
		}, nil)
	}
	e.setup.Store(next)
	close(old.replaced)
	return nil
}

// Stop waits for all runs to end, once the engine's context has. One that had not committed leaves no trace in its view.
func (e *Engine) Stop() {
	for _, t := range e.setup.Load().teams {
		t.loop.Stop()
	}
}

// Sync waits until every view has caught up with what the datasets held at the call, or has stopped.
func (e *Engine) Sync(ctx context.Context) error {
	for {
		s := e.setup.Load()
		err := s.sync(ctx)
		if !errors.Is(err, worker.ErrStopped) {
			return err
		}
		select {
		case <-s.replaced:
		case <-e.ctx.Done():
			return err
		}
	}
}

func (s *setup) sync(ctx context.Context) error {
	for _, name := range s.order {
		if err := s.teams[name].loop.Sync(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) pass(ctx context.Context, t *team) error {
	s := e.setup.Load()
	pins := versions{}
	for _, v := range t.views {
		own, err := e.tables.Get(ctx, v.id)
		if err != nil {
			return err
		}
		inputs, ready, err := e.pin(ctx, s, v, pins)
		if stopped := v.stopped.Load(); ready && err == nil {
			err = v.advance(ctx, own, inputs)
			if now := v.stopped.Load(); now != stopped {
				e.report(v, stopped, now)
			}
		}
		if err != nil {
			if ctx.Err() == nil && !errors.Is(err, table.ErrConflict) {
				e.log.Warn("cannot run a view; will try again", zap.String("view", v.name), zap.Error(err))
			}
			return err
		}
		pins[v.name] = pinned{own, own.Head()}
	}
	return nil
}

// pin returns a view's inputs, adding to pins those that the team has not read yet. They are not
// ready while one has yet to be rebuilt for an edit.
func (e *Engine) pin(ctx context.Context, s *setup, v *view, pins versions) (inputs versions, ready bool, err error) {
	inputs = versions{}
	for _, in := range v.definition.Inputs() {
		name := in.Value
		if _, ok := pins[name]; !ok {
			t, err := e.tables.Get(ctx, s.catalog.Tables[name].ID)
			if err != nil {
				return nil, false, err
			}
			pins[name] = pinned{t, t.Head()}
		}
		inputs[name] = pins[name]
		above, made := s.views[name], pins[name].View
		if above != nil && (made == nil || made.Definition != above.digest) && above.stopped.Load() == nil {
			return nil, false, nil
		}
	}
	return inputs, true, nil
}

func (e *Engine) report(v *view, before, now *stop) {
	if now != nil && now.status == Failed && (before == nil || before.status != Failed) {
		e.log.Warn("a view failed; see its status for the cause", zap.String("view", v.name))
	}
	e.wakeReaders(v.id)
}
