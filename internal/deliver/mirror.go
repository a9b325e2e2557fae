package deliver

import (
	"context"
	"errors"

	"sluice/connectors"
	"sluice/internal/column"
	"sluice/internal/table"
)

// mirroring is one shift's work on a copy in a database.
type mirroring struct {
	*Shift
	database connectors.Mirror
	target   connectors.MirrorTarget
	// stands is the version that the database has.
	stands int64
}

// mirror goes by the version that the database has, which it keeps in the same transactions as the rows.
func (x Export) mirror(ctx context.Context, s *Shift, database connectors.Mirror) (err error) {
	m := &mirroring{Shift: s, database: database, target: x.Target}
	if m.stands, err = database.Version(ctx, m.target); err != nil {
		return err
	}
	head, err := s.Table.Refresh(ctx)
	if err != nil {
		return err
	}
	s.mu.Lock()
	if replay := s.Snapshot && s.Round > 0; replay || m.stands == 0 || m.stands > head.Version {
		s.Position = Position{Snapshot: true, Round: s.Round}
	} else {
		s.Position = Position{Version: m.stands, Round: s.Round}
	}
	s.mu.Unlock()
	return s.follow(ctx, func(at *table.State) error { return m.snapshot(ctx, at) }, func(e *table.Entry) error { return m.change(ctx, e) })
}

func (m *mirroring) apply(ctx context.Context, change connectors.MirrorChange) error {
	change.From = m.stands
	err := m.database.Apply(ctx, m.target, change)
	if err == nil {
		m.stands = change.To
	}
	return err
}

func (m *mirroring) snapshot(ctx context.Context, at *table.State) error {
	return m.apply(ctx, connectors.MirrorChange{
		To: at.Version, Snapshot: true, Columns: at.Columns,
		Rows: func(emit func(column.Frame, bool) error) error {
			return m.Table.Everything(at).Read(ctx, table.Selection{Layout: at.Layout}, emit)
		},
	})
}

// change returns table.ErrTooOld to ask for a snapshot.
func (m *mirroring) change(ctx context.Context, e *table.Entry) error {
	before, err := m.Table.LayoutAt(ctx, m.stands)
	if errors.Is(err, table.ErrTooOld) {
		before, err = m.Table.LayoutAt(ctx, e.Version-1)
	}
	if err != nil {
		return err
	}
	layout, err := m.Table.LayoutAt(ctx, e.Version)
	if err != nil {
		return err
	} else if !layout.LooksLike(before) {
		return table.ErrTooOld
	}
	err = m.apply(ctx, connectors.MirrorChange{
		To: e.Version, Columns: layout.Columns,
		Rows: func(emit func(column.Frame, bool) error) error {
			keys := table.Selection{Layout: layout, Need: make([]bool, len(layout.Columns))}
			if err := m.Table.Scan(ctx, e.Change.Removed, keys, func(f column.Frame) error { return emit(f, true) }); err != nil {
				return err
			}
			return m.Table.Scan(ctx, e.Change.Added, table.Selection{Layout: layout}, func(f column.Frame) error { return emit(f, false) })
		},
	})
	if errors.Is(err, connectors.ErrOutOfStep) {
		return table.ErrTooOld
	}
	return err
}
