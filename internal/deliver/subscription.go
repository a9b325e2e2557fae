package deliver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/render"
	"sluice/internal/store"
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
	// id tells it from an earlier subscription of the same name, whose ids the receiver may remember.
	id string
	// unusable is why there is no receiver, such as a secret that this process lacks.
	unusable error
}

// Subscribe returns the route of a subscription.
func Subscribe(name, id string, s config.Subscription) Subscription {
	receiver, err := NewReceiver(name, s)
	return Subscription{receiver, id, err}
}

// Deliver implements Route.
func (r Subscription) Deliver(ctx context.Context, s *Shift) error {
	if r.unusable != nil {
		return &Failure{Cause: r.unusable.Error()}
	}
	return s.follow(ctx, func(at *table.State) error {
		id := fmt.Sprintf("%s:%d:snapshot-%s-%d", s.Name, at.Version, r.id, s.Round) // the receiver may have had this version's change
		event := envelope(s.Name, "updated", id, time.Now().UTC().Truncate(time.Microsecond), wire.Page{
			Table: s.Name, Version: at.Version, Rows: at.Rows, Added: at.Rows, Snapshot: true,
		})
		p, format := r.newPager(ctx, s, event, at.Columns), render.Changed(at.Columns, at.Version, false)
		p.snapshot = at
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
	route    Subscription
	shift    *Shift
	snapshot *table.State // nil for a change
	event    wire.Event[wire.Page]
	changes  []byte
	rows     int
}

func (r Subscription) newPager(ctx context.Context, s *Shift, event wire.Event[wire.Page], columns column.Schema) *pager {
	event.Data.Columns = render.Columns(columns)
	return &pager{ctx: ctx, route: r, shift: s, event: event, changes: []byte{'['}}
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
	if errors.Is(err, store.ErrNotFound) && (p.snapshot == nil || p.snapshot.Version < p.shift.Table.Head().Version) {
		return table.ErrTooOld // erased while the receiver took its time
	} else if err != nil {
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
	if position.Round > 0 && p.snapshot == nil {
		id += fmt.Sprintf(":round-%s-%d", p.route.id, position.Round)
	}
	// Erasing does not wait for a receiver. As with a cursor, each page that it takes keeps a snapshot
	// for one more grace period, or a long one of a busy table could never end.
	p.shift.letGo()
	if err := p.route.post(p.ctx, id, encoded(event).JSON); err != nil || last {
		return err
	}
	if p.snapshot != nil {
		p.shift.Table.Linger(p.snapshot)
	}
	position.Pages = event.Data.Page
	return p.shift.Reach(p.ctx, position)
}
