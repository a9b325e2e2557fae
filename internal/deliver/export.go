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
	"sluice/internal/render"
	"sluice/internal/store"
)

// Export writes a table through a connection: to a file, or into a database.
type Export struct {
	config.Export
	Connect func() (connectors.Opened, error)
	Spool   string // a local folder
	Target  connectors.MirrorTarget
}

// Deliver implements Route.
func (x Export) Deliver(ctx context.Context, s *Shift) error {
	if len(s.Table.Head().Columns) == 0 {
		return nil // what is at the destination is worth more than a file with no heading
	}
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
