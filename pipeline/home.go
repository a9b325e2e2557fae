package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"sluice/internal/table"
)

// Peers is the processes that share the views. Each team has its home in one of them.
type Peers interface {
	Here(key string) bool
	// Ask has the view's home take a turn, unless that is this process. Before and after, each side
	// learns what the other knows of the tables with those ids.
	Ask(ctx context.Context, view string, turn Turn, tables func() []string) (away bool, err error)
	// Changed says that Standings has news. Gather hands the others' to Hear.
	Changed()
	Gather(context.Context)
}

type alone struct{}

func (alone) Here(string) bool                                                 { return true }
func (alone) Ask(context.Context, string, Turn, func() []string) (bool, error) { return false, nil }
func (alone) Changed()                                                         {}
func (alone) Gather(context.Context)                                           {}

// Turn is a pass that someone waits for. See view for Due and Full.
type Turn struct {
	Due  bool `json:"due,omitempty"`
	Full bool `json:"full,omitempty"`
}

func (t *team) key() string { return t.views[0].id }

// Key returns what a table's home is chosen by: for a view, that of its team.
func (e *Engine) Key(id string) string {
	s := e.setup.Load()
	if v := s.byID[id]; v != nil {
		return s.teams[v.name].key()
	}
	return id
}

// Wake has the view with that id look at its inputs, if there is one.
func (e *Engine) Wake(id string) {
	s := e.setup.Load()
	if v := s.byID[id]; v != nil {
		s.teams[v.name].loop.Wake()
	}
}

// Lag returns how long a change has been waiting for this process to run the view with that id.
func (e *Engine) Lag(id string) time.Duration {
	s := e.setup.Load()
	if v := s.byID[id]; v != nil {
		return s.teams[v.name].loop.Lag()
	}
	return 0
}

// Failing reports whether a view or one of its send_to steps has failed, or has to be tried again.
func (e *Engine) Failing(name string) bool {
	s := e.setup.Load()
	return slices.ContainsFunc(s.owned[name], func(v *view) bool {
		return cmp.Or(v.stopped.Load(), &stop{}).status == Failed || v.unsent.Load() != "" || e.retrying(s, v) != ""
	})
}

func (e *Engine) give(ctx context.Context, s *setup, v *view, turn Turn) error {
	if away, err := e.peers.Ask(ctx, v.id, turn, func() []string { return s.tablesOf(s.teams[v.name]) }); away {
		return err
	}
	return e.take(ctx, s, v, turn)
}

// Take takes a turn that another process has asked for.
func (e *Engine) Take(ctx context.Context, id string, turn Turn) error {
	s := e.setup.Load()
	if v := s.byID[id]; v != nil {
		return e.take(ctx, s, v, turn)
	}
	return nil
}

func (e *Engine) take(ctx context.Context, s *setup, v *view, turn Turn) error {
	if _, ready, err := e.pin(ctx, s, v, versions{}); err == nil && !ready {
		e.peers.Gather(ctx) // a view above may have stopped
	}
	if turn.Full {
		v.full.Store(true)
	}
	if turn.Due {
		v.due.Store(true)
	}
	return s.teams[v.name].loop.Sync(ctx)
}

// tablesOf returns the ids of all that a team reads and writes.
func (s *setup) tablesOf(t *team) (ids []string) {
	for _, v := range t.views {
		if ids = append(ids, v.id); v.send != nil {
			ids = append(ids, s.catalog.Tables[v.send.Dataset.Value].ID)
		}
		for _, name := range v.inputs {
			ids = append(ids, s.catalog.Tables[name].ID)
		}
	}
	return ids
}

// Standing is what only the process that runs a view knows of it. It is zero while all is well.
type Standing struct {
	Definition string `json:"definition"`
	Status     string `json:"status,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Full       bool   `json:"full,omitempty"`
	Unsent     string `json:"unsent,omitempty"`
	Retrying   string `json:"retrying,omitempty"`
}

// Standings returns those that are not zero, of the views that run here, by id.
func (e *Engine) Standings() map[string]Standing {
	s, all := e.setup.Load(), map[string]Standing{}
	for _, v := range s.order {
		if !e.peers.Here(s.teams[v.name].key()) {
			continue
		}
		own := Standing{Unsent: v.unsent.Load(), Retrying: e.retrying(s, v)}
		if stopped := v.stopped.Load(); stopped != nil {
			own.Status, own.Reason, own.Full = stopped.status, stopped.reason, v.full.Load()
		}
		if own != (Standing{}) {
			own.Definition = v.definition
			all[v.id] = own
		}
	}
	return all
}

// Hear takes the standings of the views that run elsewhere. A stop that was only heard of names no
// inputs, so the view is tried again if it comes here.
func (e *Engine) Hear(all map[string]Standing) {
	s := e.setup.Load()
	for _, v := range s.order {
		if e.peers.Here(s.teams[v.name].key()) {
			continue
		}
		heard := all[v.id]
		if heard.Definition != v.definition {
			heard = Standing{}
		}
		v.unsent.Store(heard.Unsent)
		v.retrying.Store(heard.Retrying)
		v.full.Store(heard.Full)
		var now *stop
		if heard.Status != "" {
			now = &stop{status: heard.Status, reason: heard.Reason}
			v.edited.Store(false) // its home has tried
		}
		if before := v.stopped.Swap(now); cmp.Or(before, &stop{}).status != heard.Status {
			e.wakeReaders(v.id)
		}
	}
}

func (e *Engine) retrying(s *setup, v *view) string {
	t := s.teams[v.name]
	if !e.peers.Here(t.key()) {
		return v.retrying.Load()
	} else if err := t.loop.Err(); err != nil && !errors.Is(err, table.ErrConflict) {
		return err.Error()
	}
	return ""
}
