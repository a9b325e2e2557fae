package deliver

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/column"
	"sluice/internal/render"
	"sluice/internal/store"
	"sluice/internal/table"
)

// Export writes a table through a connection: to a file, or into a database.
type Export struct {
	config.Export
	Connect func() (connectors.Opened, error)
	Spool   string // a local folder
}

// Deliver implements Route.
func (x Export) Deliver(ctx context.Context, s *Shift) error {
	client, err := x.Connect()
	if err != nil {
		return &Failure{Cause: err.Error()}
	}
	defer client.Close()
	if writer, ok := client.Client.(connectors.FileWriter); ok {
		err = x.writeFile(ctx, s, writer)
	} else {
		err = x.mirror(ctx, s, client.Client.(connectors.Mirror))
	}
	if err == nil || errors.Is(err, errMoved) || errors.Is(err, store.ErrUnavailable) {
		return err
	}
	return &Failure{Cause: client.Explain(err).Error()}
}

// writeFile makes the whole file on local disk first, so that the destination never waits for rows.
func (x Export) writeFile(ctx context.Context, s *Shift, writer connectors.FileWriter) error {
	file, err := os.CreateTemp(x.Spool, "export-")
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	release := s.Table.Hold()
	at, out := s.Table.Head(), bufio.NewWriterSize(file, 1<<20)
	err = render.File(ctx, out, render.Rows{Table: s.Table, Layout: at.Layout, Files: at.Files}, x.FileFormat(), s.Name)
	release()
	err = cmp.Or(err, out.Flush())
	size, failed := file.Seek(0, io.SeekCurrent)
	if err = cmp.Or(err, failed); err != nil {
		return err
	}
	now := time.Now().In(x.Schedule.Location())
	name := strings.NewReplacer(
		"<yyyy>", now.Format("2006"), "<mm>", now.Format("01"), "<dd>", now.Format("02"), "<hh>", now.Format("15"), "<mi>", now.Format("04"),
	).Replace(x.Path.Value)
	if err := writer.Write(ctx, name, io.NewSectionReader(file, 0, size)); err != nil {
		return err
	}
	return s.Reach(ctx, Position{Version: at.Version, Round: s.Round})
}

// mirror goes by the version that the database has, which it keeps in the same transactions as the rows.
func (x Export) mirror(ctx context.Context, s *Shift, m connectors.Mirror) error {
	target := connectors.MirrorTarget{Into: x.Into.Value, Source: s.Table.ID}
	version, err := m.Version(ctx, target)
	if err != nil {
		return err
	}
	head, err := s.Table.Refresh(ctx)
	if err != nil {
		return err
	}
	position := Position{Version: version, Round: s.Round}
	if version == 0 || version > head.Version || s.Snapshot && s.Round > 0 {
		position.Version, position.Snapshot = 0, true
	}
	s.mu.Lock()
	s.Position = position
	s.mu.Unlock()
	return s.follow(ctx, func(at *table.State) error {
		err := m.Apply(ctx, target, connectors.MirrorChange{
			From: version, To: at.Version, Snapshot: true, Columns: at.Columns,
			Rows: func(emit func(column.Frame, bool) error) error {
				return s.Table.Everything(at).Read(ctx, table.Selection{Layout: at.Layout}, emit)
			},
		})
		version = at.Version
		return err
	}, func(e *table.Entry) error {
		before, err := s.Table.LayoutAt(ctx, s.Version)
		if errors.Is(err, table.ErrTooOld) {
			before, err = s.Table.LayoutAt(ctx, e.Version-1)
		}
		layout, failed := s.Table.LayoutAt(ctx, e.Version)
		if err = cmp.Or(err, failed); err != nil {
			return err
		} else if !layout.LooksLike(before) {
			return table.ErrTooOld // and so a snapshot
		}
		err = m.Apply(ctx, target, connectors.MirrorChange{
			From: version, To: e.Version, Columns: layout.Columns,
			Rows: func(emit func(column.Frame, bool) error) error {
				keys := table.Selection{Layout: layout, Need: make([]bool, len(layout.Columns))}
				return cmp.Or(
					s.Table.Scan(ctx, e.Change.Removed, keys, func(f column.Frame) error { return emit(f, true) }),
					s.Table.Scan(ctx, e.Change.Added, table.Selection{Layout: layout}, func(f column.Frame) error { return emit(f, false) }),
				)
			},
		})
		version = e.Version
		return err
	})
}
