package deliver

import (
	"context"
	"fmt"
	"time"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/render"
	"sluice/internal/table"
	"sluice/internal/wire"
)

// A page ends at the first of these that it reaches. They are part of the store's format: a
// position counts pages.
const (
	pageRows  = 1000
	pageBytes = 512 << 10
)

// Subscription posts a table's changes to a receiver, in pages.
type Subscription struct {
	*Receiver
	// unusable is why there is no receiver, such as a secret that this process lacks.
	unusable error
}

// Subscribe returns the route of a subscription.
func Subscribe(name string, s config.Subscription) Subscription {
	receiver, err := NewReceiver(name, s)
	return Subscription{receiver, err}
}

// Deliver implements Route.
func (r Subscription) Deliver(ctx context.Context, s *Shift) error {
	if r.unusable != nil {
		return &Failure{Cause: r.unusable.Error()}
	}
	return s.follow(ctx, func(at *table.State) error {
		event := envelope(s.Name, "updated", fmt.Sprintf("%s:%d", s.Name, at.Version), time.Now().UTC().Truncate(time.Microsecond), wire.Page{
			Updated: wire.Updated{Table: s.Name, Version: at.Version, Rows: at.Rows, Added: at.Rows}, Snapshot: true,
		})
		if s.Round > 0 {
			event.ID += fmt.Sprintf(":snapshot-%d", s.Round) // the receiver may have had this version's change
		}
		p, format := r.newPager(ctx, s, event, at.Columns), render.Changed(at.Columns, at.Version, false)
		_, err := render.Rows{Table: s.Table, Layout: at.Layout, Files: at.Files}.Each(ctx, func(f column.Frame) error { return p.add(format, f) })
		return p.finish(err)
	}, func(e *table.Entry) error {
		layout, err := s.Table.LayoutAt(ctx, e.Version)
		if err != nil {
			return err
		}
		own := updated(s.Name, e)
		p := r.newPager(ctx, s, envelope(s.Name, own.Type, own.ID, own.Time, wire.Page{Updated: own.Data}), layout.Columns)
		return p.finish(render.Changes(ctx, s.Table, e, p.add))
	})
}

// pager cuts one event's rows into pages, and posts those that the receiver lacks.
type pager struct {
	ctx      context.Context
	receiver *Receiver
	shift    *Shift
	event    wire.Event[wire.Page]
	changes  []byte
	rows     int
}

func (r Subscription) newPager(ctx context.Context, s *Shift, event wire.Event[wire.Page], columns column.Schema) *pager {
	event.Data.Columns = render.Columns(columns)
	return &pager{ctx: ctx, receiver: r.Receiver, shift: s, event: event, changes: []byte{'['}}
}

func (p *pager) add(format render.Text, f column.Frame) error {
	for row := range f.Len {
		if p.rows == pageRows || len(p.changes) >= pageBytes {
			if err := p.post(false); err != nil {
				return err
			}
		}
		if p.rows++; p.rows > 1 {
			p.changes = append(p.changes, ',')
		}
		p.changes = format.Append(p.changes, f.Columns, row)
	}
	return nil
}

func (p *pager) finish(err error) error {
	if err != nil {
		return err
	}
	return p.post(true)
}

func (p *pager) post(last bool) error {
	p.event.Data.Page++
	event, position := p.event, p.shift.Position
	event.Data.Last, event.Data.Changes = last, append(p.changes, ']')
	if p.changes, p.rows = p.changes[:1], 0; event.Data.Page <= position.Pages {
		return nil
	}
	if event.Data.Page > 1 {
		event.ID += fmt.Sprintf(":%d", event.Data.Page)
	}
	id := event.ID
	if position.Round > 0 {
		id += fmt.Sprintf(":round-%d", position.Round)
	}
	if err := p.receiver.post(p.ctx, id, encoded(event).JSON); err != nil || last {
		return err
	}
	position.Pages = event.Data.Page
	return p.shift.Reach(p.ctx, position)
}
