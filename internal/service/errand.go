package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"sluice/internal/bus"
	"sluice/internal/peers"
	"sluice/internal/store"
	"sluice/internal/worker"
	"sluice/pipeline"
)

// The kinds of errand. All but errandRelay are safe to repeat.
const (
	errandPing    = "ping"
	errandLand    = "land"    // a dataset's inbox
	errandSettle  = "settle"  // that, after any pull that is due
	errandPull    = "pull"    // a source that has just been applied
	errandTurn    = "turn"    // a view's
	errandPublish = "publish" // a table's events and Delta log
	errandReport  = "report"
	errandRelay   = "relay"
)

// ErrNoWorker says that only receivers are running.
var ErrNoWorker error = &remoteError{Text: "no process with the role worker is running", Unavailable: true}

// errand is something that one process asks of another.
type errand struct {
	known
	Kind  string        `json:"kind"`
	Table string        `json:"table,omitempty"` // the id
	Turn  pipeline.Turn `json:"turn,omitzero"`
	// Everything asks for a report with the version of every table.
	Everything bool     `json:"everything,omitempty"`
	Relayed    *Relayed `json:"relayed,omitempty"`
}

// outcome is the reply to an errand.
type outcome struct {
	known
	Failure *remoteError `json:"failure,omitempty"`
	Report  *report      `json:"report,omitempty"`
	Answer  *Answer      `json:"answer,omitempty"`
}

// known is how far a process has read the definitions and some tables.
type known struct {
	Catalog  int64            `json:"catalog"`
	Versions map[string]int64 `json:"versions,omitempty"`
}

// remoteError is another process's error, with as much of its kind as callers go by.
type remoteError struct {
	Text        string `json:"text"`
	Unavailable bool   `json:"unavailable,omitempty"`
	Stopped     bool   `json:"stopped,omitempty"`
}

func (e *remoteError) Error() string { return e.Text }

func (e *remoteError) Is(target error) bool {
	return e.Unavailable && target == store.ErrUnavailable || e.Stopped && target == peers.ErrSilent
}

func (s *Service) knows(ids ...string) known {
	k := known{s.running.Load().catalog.Version, map[string]int64{}}
	for _, id := range append(ids, activityID) {
		k.Versions[id] = s.tables.Lazy(id).Head().Version
	}
	return k
}

// reach reads at least as far as another process has.
func (s *Service) reach(ctx context.Context, k known) (err error) {
	if k.Catalog > s.running.Load().catalog.Version {
		err = s.refresh(ctx)
	}
	for id, version := range k.Versions {
		if t := s.tables.Lazy(id); err == nil && t.Head().Version < version {
			_, err = t.Refresh(ctx)
		}
	}
	return err
}

// atHome has an errand for a table done, here or wherever its home is.
func (s *Service) atHome(ctx context.Context, kind, id string) error {
	e := errand{Kind: kind, Table: id}
	if home, err := s.ask(ctx, e, nil); home != s.peers.ID {
		return err
	}
	_, err := s.perform(ctx, e)
	return err
}

// ask has an errand done by its table's home, and returns that. If it is this process, nothing has been done.
// The tables, if given, are others that the errand concerns.
func (s *Service) ask(ctx context.Context, e errand, tables func() []string) (home string, err error) {
	for began := time.Now(); ; {
		if home, err = s.home(e.Table), ErrNoWorker; home == s.peers.ID {
			return home, nil
		} else if home != "" {
			ids := []string{e.Table}
			if tables != nil {
				ids = tables()
			}
			e.known = s.knows(ids...)
			var out outcome
			if out, err = s.call(ctx, home, e); err == nil {
				return home, s.reach(ctx, out.known)
			} else if !errors.Is(err, peers.ErrSilent) {
				return home, err
			}
		}
		if time.Since(began) > worker.Patience && s.home(e.Table) == home {
			return home, err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return home, ctx.Err()
		case <-s.ctx.Done():
			return home, worker.ErrStopped
		}
	}
}

func (s *Service) call(ctx context.Context, peer string, e errand) (out outcome, _ error) {
	request, err := json.Marshal(e)
	if err != nil {
		return out, err
	}
	reply, err := s.peers.Call(ctx, peer, request)
	if errors.Is(err, peers.ErrSilent) {
		return out, &remoteError{Text: err.Error(), Unavailable: true, Stopped: true}
	} else if err == nil {
		err = json.Unmarshal(reply, &out)
	}
	if err == nil && out.Failure != nil {
		err = out.Failure
	}
	return out, err
}

// answer does what it is asked even if it does not take itself for the home: the asker may know better.
func (s *Service) answer(ctx context.Context, request []byte) []byte {
	var e errand
	var out outcome
	err := json.Unmarshal(request, &e)
	if err == nil {
		err = s.reach(ctx, e.known)
	}
	if err == nil {
		out, err = s.perform(ctx, e)
	}
	if err != nil {
		stopped := errors.Is(err, worker.ErrStopped)
		out.Failure = &remoteError{err.Error(), stopped || errors.Is(err, store.ErrUnavailable) || errors.Is(err, bus.ErrUnavailable), stopped}
	} else if e.Kind != errandReport {
		s.activity.flush(ctx)
		for id := range e.Versions {
			e.Versions[id] = s.tables.Lazy(id).Head().Version
		}
		out.known = known{s.running.Load().catalog.Version, e.Versions}
	}
	reply, _ := json.Marshal(out)
	return reply
}

func (s *Service) perform(ctx context.Context, e errand) (out outcome, err error) {
	defer worker.Recover(&err)
	switch e.Kind {
	case errandPing:
		return out, nil
	case errandReport:
		return s.report(e.Everything), nil
	}
	if err := s.homes.Sync(ctx); err != nil {
		return out, err
	}
	switch t := s.running.Load().byID[e.Table]; {
	case e.Kind == errandRelay:
		out.Answer, err = s.answerRelayed(ctx, *e.Relayed)
	case e.Kind == errandTurn:
		err = s.engine.Take(ctx, e.Table, e.Turn)
	case e.Table == activityID:
		err = s.activity.announcer.Sync(ctx)
	case t != nil:
		if err = t.perform(ctx, e.Kind); s.Deleted(t) {
			err = nil
		}
	}
	return out, err
}

func (t *Table) perform(ctx context.Context, kind string) error {
	switch kind {
	case errandPull:
		t.Dataset.pullAtOnce()
		return nil
	case errandSettle:
		if err := t.Dataset.background.Sync(ctx); err != nil {
			return err
		}
		return t.Dataset.SyncHere(ctx)
	case errandLand:
		return t.Dataset.SyncHere(ctx)
	case errandPublish:
		return worker.All(func() error { return t.announcer.Sync(ctx) }, func() error { return t.delta.Await(ctx) })
	}
	return fmt.Errorf("another process asked for %q, which this one does not know; run the same version in all", kind)
}

// datasetHome implements ingest.Home.
type datasetHome struct {
	service *Service
	id      string
}

func (h datasetHome) Here() bool { return h.service.here(h.id) }

func (h datasetHome) Wake() {
	if !h.Here() {
		h.service.tell(notice{Table: h.id, Arrived: true})
	}
}

func (h datasetHome) Sync(ctx context.Context) (bool, error) {
	home, err := h.service.ask(ctx, errand{Kind: errandLand, Table: h.id}, nil)
	return home != h.service.peers.ID, err
}

// viewHomes implements pipeline.Peers.
type viewHomes struct{ service *Service }

func (h viewHomes) Here(key string) bool       { return h.service.peers.Here(key) }
func (h viewHomes) Changed()                   { h.service.tell(notice{Standing: true}) }
func (h viewHomes) Gather(ctx context.Context) { h.service.gather(ctx) }

func (h viewHomes) Ask(ctx context.Context, view string, turn pipeline.Turn, tables func() []string) (bool, error) {
	home, err := h.service.ask(ctx, errand{Kind: errandTurn, Table: view, Turn: turn}, tables)
	return home != h.service.peers.ID, err
}
