package deliver

import (
	"encoding/json"
	"fmt"
	"time"

	"sluice/internal/table"
	"sluice/internal/wire"
)

// Event is a CloudEvent, ready to be sent.
type Event struct {
	Table, Type, ID string
	JSON            []byte
}

func envelope[T any](name, kind, id string, at time.Time, data T) wire.Event[T] {
	return wire.Event[T]{
		SpecVersion: "1.0", ID: id, Source: "/v1/tables/" + name, Type: kind, Subject: name, Time: at, DataContentType: "application/json", Data: data,
	}
}

func encoded[T any](e wire.Event[T]) Event {
	data, _ := json.Marshal(e) // none of its types can fail
	return Event{e.Subject, e.Type, e.ID, data}
}

func updated(name string, e *table.Entry) wire.Event[wire.Updated] {
	return envelope(name, "updated", fmt.Sprintf("%s:%d", name, e.Version), e.Time, wire.Updated{
		Table: name, Version: e.Version, PreviousVersion: e.Previous, Rows: e.Rows,
		Added: table.CountRows(e.Change.Added), Removed: table.CountRows(e.Change.Removed),
		ChangesURL: fmt.Sprintf("/v1/tables/%s/changes?from=%d&to=%d", name, e.Version-1, e.Version),
	})
}

// eventBatches keeps an event far below any limit on a message.
const eventBatches = 1000

// Events returns those of an entry of a table, or of the activity log.
func Events(name string, e *table.Entry) (events []Event) {
	if !e.Change.Empty() {
		events = append(events, encoded(updated(name, e)))
	}
	if d := e.Dataset; d != nil {
		data := wire.BatchesChanged{Table: name, Version: e.Version, Action: e.Action, Batches: []wire.BatchState{}}
		for _, b := range d.Batches {
			if b.ID != d.Grew {
				data.Batches = append(data.Batches, wire.BatchState{ID: b.ID, State: b.State, Name: b.Name, RowCount: b.IDs.Count()})
			}
		}
		for _, id := range d.Deleted {
			data.Batches = append(data.Batches, wire.BatchState{ID: id, State: "deleted"})
		}
		if data.Count = len(data.Batches); data.Count > 0 {
			data.Batches = data.Batches[:min(data.Count, eventBatches)]
			events = append(events, encoded(envelope(name, "batch", fmt.Sprintf("%s:%d:batch", name, e.Version), e.Time, data)))
		}
	}
	for i, happened := range e.Events {
		if f := happened.Failure; f != nil {
			id := fmt.Sprintf("%s:failed:%d-%d", happened.Table, e.Version, i)
			events = append(events, encoded(envelope(happened.Table, "failed", id, happened.Time, wire.Failed{Table: happened.Table, Work: f.Work, Error: f.Cause})))
		}
	}
	return events
}
