package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/internal/access"
	"sluice/internal/deliver"
	"sluice/internal/table"
	"sluice/internal/wire"
	"sluice/internal/worker"
)

// activityID is the table, with no rows, whose log has what happened without a commit to any other:
// applies, deletions, failures.
const activityID = "_activity"

// mostUnwritten bounds the events that wait in memory while the store is down.
const mostUnwritten = 10_000

// activity writes to that log in the background.
type activity struct {
	*worker.Loop
	table     *table.Table
	announcer *deliver.Announcer

	mu        sync.Mutex
	unwritten []table.Event
}

func newActivity(ctx context.Context, t *table.Table, announcer *deliver.Announcer) *activity {
	a := &activity{table: t, announcer: announcer}
	a.Loop = worker.New(ctx, a.write, worker.Options{})
	return a
}

// note records an event. Its text must hold no value from a row.
func (a *activity) note(ctx context.Context, name, action, text string) {
	a.add(ctx, table.Event{Table: name, Action: action, Note: text})
}

// outcome records that some work for a table has failed, or works again if err is nil. Each failure
// is announced, but only one that is news goes into the history.
func (s *Service) outcome(ctx context.Context, name, work string, err error, news bool) {
	event := table.Event{Table: name, Action: "recovered", Note: "its " + work + " works again"}
	if err != nil {
		s.meters.failed(work)
		event.Action, event.Note = "failed", "its "+work+" failed; its status gives the cause"
		event.Failure = &table.Failure{Work: work, Cause: strings.ToValidUTF8(err.Error()[:min(len(err.Error()), 2000)], "")}
	}
	if !news {
		event.Note = ""
	}
	if news || err != nil {
		s.activity.add(ctx, event)
	}
}

func (a *activity) add(ctx context.Context, event table.Event) {
	event.Time, event.By = time.Now().UTC().Truncate(time.Microsecond), table.Actor(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.unwritten) < mostUnwritten {
		a.unwritten = append(a.unwritten, event)
	}
	a.Wake()
}

// flush writes what is waiting, so that another process can see it, unless that takes long.
func (a *activity) flush(ctx context.Context) {
	brief, cancel := context.WithTimeout(ctx, reportTime)
	defer cancel()
	_ = a.Sync(brief) // it goes on in the background
}

// Activity returns the activity log.
func (s *Service) Activity() *table.Table { return s.activity.table }

func (a *activity) write(ctx context.Context) error {
	a.mu.Lock()
	events := a.unwritten
	a.mu.Unlock()
	if len(events) == 0 {
		return nil
	}
	err := table.ErrConflict
	for errors.Is(err, table.ErrConflict) {
		err = a.table.Commit(ctx, a.table.Head(), &table.Entry{Action: "activity", Events: events})
	}
	if err == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.unwritten = slices.Clone(a.unwritten[len(events):])
	}
	return err
}

// Place is where in a history a page ends. The zero value is before the newest event.
type Place struct {
	Time    time.Time
	Table   string
	Version int64
	Action  string
}

func placeOf(h wire.Happening) Place { return Place{h.Time, h.Table, h.Version, h.Action} }

// compare puts the newest first.
func (p Place) compare(other Place) int {
	return cmp.Or(other.Time.Compare(p.Time), cmp.Compare(other.Version, p.Version), cmp.Compare(p.Table, other.Table), cmp.Compare(p.Action, other.Action))
}

// History returns the events after a place, newest first: those of one table and, for a dataset, of
// the views below it, or those of everything if t is nil. If there are more, next is where to go on.
func (s *Service) History(ctx context.Context, t *Table, after Place, limit int) (events []wire.Happening, next *Place, _ error) {
	if err := s.activity.Sync(ctx); err != nil {
		return nil, nil, err
	}
	r, grant := s.running.Load(), access.Of(ctx)
	logs := map[string]*table.Table{"": s.activity.table}
	for _, other := range r.tables {
		if grant.Reaches(other.Name) && (t == nil || other.ID == t.ID || t.Dataset != nil && r.catalog.ComesFrom(other.Name, t.Name)) {
			logs[other.Name] = other.Table
		}
	}
	if after.Time.IsZero() {
		after.Time = time.Now().Add(table.HistoryAge) // another process's clock may be ahead
	}
	events = []wire.Happening{}
	for name, log := range logs {
		if _, err := log.Refresh(ctx); err != nil {
			return nil, nil, err
		}
		var found []wire.Happening
		for e, err := range log.Events(ctx, after.Time) {
			if err != nil {
				return nil, nil, err
			}
			if len(found) > limit && e.Time.Before(found[len(found)-1].Time) {
				break
			}
			if h := happening(name, e); after.compare(placeOf(h)) < 0 && grant.Reaches(h.Table) && (t == nil || h.Table != "" && logs[h.Table] != nil) {
				found = append(found, h)
			}
		}
		events = append(events, found...)
		slices.SortStableFunc(events, func(a, b wire.Happening) int { return placeOf(a).compare(placeOf(b)) })
		events = events[:min(len(events), limit+1)]
	}
	if len(events) > limit {
		events, next = events[:limit], new(placeOf(events[limit-1]))
	}
	return events, next, nil
}

func happening(name string, e *table.Event) wire.Happening {
	h := wire.Happening{
		Time: e.Time, Table: name, Version: e.Version, Action: e.Action, By: e.By, Summary: e.Note,
		Batches: e.Batches, Added: e.Added, Removed: e.Removed,
	}
	if name == "" {
		h.Table, h.Version = e.Table, 0
	}
	if e.Repeats > 0 {
		h.Summary += fmt.Sprintf(" (%d times)", e.Repeats+1)
	}
	return h
}
