package table

import (
	"context"
	"iter"
	"slices"
	"time"
)

// HistoryAge is how far back a history reaches.
const HistoryAge = 30 * 24 * time.Hour

const (
	pageEvents = 512
	// eventBatches is how many batches an event lists.
	eventBatches = 20
	// eventSpan is how long like commits that come by themselves share an event.
	eventSpan = time.Minute
)

// Those who act without a token.
const (
	ByWebhook  = "webhook"
	BySchedule = "schedule"
	BySluice   = "sluice"
)

type actorKey struct{}

// WithActor returns a context whose commits are put down to someone.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

// Actor returns who acts in a context.
func Actor(ctx context.Context) string {
	if name, _ := ctx.Value(actorKey{}).(string); name != "" {
		return name
	}
	return BySluice
}

// Event is one line of a history: a commit, or a minute's worth of like ones.
type Event struct {
	Time    time.Time `json:"time"`
	Table   string    `json:"table,omitempty"` // the name, in the activity log
	Version int64     `json:"version,omitempty"`
	Action  string    `json:"action"`
	By      string    `json:"by,omitempty"`
	Note    string    `json:"note,omitempty"`
	Batches []int64   `json:"batches,omitempty"`
	Added   int64     `json:"added,omitempty"`
	Removed int64     `json:"removed,omitempty"`
	// Failure stays out of the history, since its cause may quote a row.
	Failure *Failure `json:"failure,omitempty"`
	// Repeats counts the commits after the first, and Lasted is the time from the first to the last.
	Repeats int           `json:"repeats,omitempty"`
	Lasted  time.Duration `json:"lasted,omitempty"`
}

// Failure is work for a table that went wrong.
type Failure struct {
	Work  string `json:"work"`
	Cause string `json:"cause"`
}

type historyPage struct {
	pageID
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// events is nil for a page that is full and in the store.
	events []*Event
}

// record adds an entry's events to the history.
func (s *State) record(e *Entry) {
	events := e.Events
	if e.Note != "" {
		own := Event{
			Time: e.Time, Action: e.Action, By: e.By, Note: e.Note,
			Added: CountRows(e.Change.Added), Removed: CountRows(e.Change.Removed),
		}
		if d := e.Dataset; d != nil {
			for _, b := range d.Batches {
				own.list(b.ID)
			}
			if len(d.Batches) == 0 {
				own.list(d.Deleted...)
			}
		}
		events = []Event{own}
	}
	if len(events) == 0 {
		return
	}
	s.History = slices.Clone(s.History)
	for _, event := range events {
		if event.Version, event.Failure = e.Version, nil; event.Note != "" {
			s.addEvent(&event)
		}
	}
	for len(s.History) > 1 && e.Time.Sub(s.History[0].Last) > HistoryAge {
		s.History = s.History[1:]
	}
}

func (e *Event) list(ids ...int64) {
	for _, id := range ids {
		if len(e.Batches) < eventBatches && !slices.Contains(e.Batches, id) {
			e.Batches = append(slices.Clip(e.Batches), id)
		}
	}
}

func (s *State) addEvent(event *Event) {
	if n := len(s.History); n == 0 {
		s.History = []historyPage{{First: event.Time}}
	} else if last := s.History[n-1]; len(last.events) >= pageEvents {
		s.History = append(s.History, historyPage{Number: last.Number + 1, First: event.Time})
	}
	p := &s.History[len(s.History)-1]
	p.Version, p.Last, p.events = event.Version, event.Time, slices.Clone(p.events)
	if n := len(p.events); n > 0 && event.absorb(p.events[n-1]) {
		p.events = p.events[:n-1]
	}
	p.events = append(p.events, event)
}

// absorb takes in the event before, if both are routine and alike.
func (e *Event) absorb(before *Event) bool {
	lasted := before.Lasted + e.Time.Sub(before.Time)
	routine := e.By == ByWebhook || e.By == BySluice && (e.Action == ActionRun || e.Action == ActionSend)
	if !routine || e.Action != before.Action || e.By != before.By || e.Note != before.Note || e.Table != before.Table || lasted >= eventSpan {
		return false
	}
	own := e.Batches
	e.Batches = before.Batches
	e.list(own...)
	e.Added, e.Removed, e.Repeats, e.Lasted = e.Added+before.Added, e.Removed+before.Removed, before.Repeats+1, lasted
	return true
}

// Events yields the history up to a time, newest first.
func (t *Table) Events(ctx context.Context, until time.Time) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		oldest := time.Now().Add(-HistoryAge)
		for _, p := range slices.Backward(t.Head().History) {
			if p.First.After(until) || p.Last.Before(oldest) {
				continue
			}
			if p.events == nil {
				if err := t.getPacked(ctx, p.name(historyFolder), &p.events); err != nil {
					yield(nil, err)
					return
				}
			}
			for _, e := range slices.Backward(p.events) {
				if !e.Time.After(until) && !e.Time.Before(oldest) && !yield(e, nil) {
					return
				}
			}
		}
	}
}
