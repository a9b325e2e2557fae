package ingest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/store"
	"sluice/internal/table"
)

// Sink takes a source's rows: either frames or documents.
type Sink struct {
	pass            *pass
	headings, names []string
	rows            int

	// Documents are kept on disk, so that a source which limits its calls is read only once.
	kept  *spool
	sizes []int
	open  []byte
	start int // the row before the open chunk
}

// Frame takes typed rows, which must not change afterwards.
func (s *Sink) Frame(headings []string, f column.Frame) (err error) {
	if s.names == nil || !slices.Equal(headings, s.headings) {
		s.headings = headings
		if s.names, err = s.pass.known.claimNames(headings, 0); err != nil {
			return err
		}
	}
	c := chunk{line: s.rows + 1, first: s.rows == 0}
	s.rows += f.Len
	return s.pass.submit(typedRows{s.names, f}, c, func() {})
}

// Document takes a JSON object as a row.
func (s *Sink) Document(object []byte) error {
	if bytes.IndexByte(object, '\n') >= 0 {
		object = bytes.ReplaceAll(object, []byte("\n"), nil) // so that an error's line is the row's number
	}
	s.open = append(s.open, object...)
	if s.open, s.rows = append(s.open, '\n'), s.rows+1; len(s.open) < chunkBytes {
		return nil
	}
	return s.flush()
}

func (s *Sink) flush() error {
	if len(s.open) == 0 {
		return nil
	}
	if err := s.kept.keep(s.open); err != nil {
		return fmt.Errorf("keep the rows on local disk: %w", err)
	}
	c := chunk{data: s.open, line: s.start + 1, first: s.start == 0}
	s.sizes, s.open, s.start = append(s.sizes, len(s.open)), slices.Grow((*buffers.Get().(*[]byte))[:0], len(s.open)), s.rows
	return s.pass.submit(jsonFormat{}, c, func() { buffers.Put(&c.data) })
}

func (s *Sink) replay() error {
	kept, line := io.NewSectionReader(s.kept, 0, 1<<62), 1
	for _, size := range s.sizes {
		c := chunk{data: make([]byte, size), line: line, first: line == 1}
		if _, err := io.ReadFull(kept, c.data); err != nil {
			return err
		}
		line += bytes.Count(c.data, []byte("\n"))
		if err := s.pass.submit(jsonFormat{}, c, func() {}); err != nil {
			return err
		}
	}
	return nil
}

// StageRows is Stage for a source's rows. read is called again if it gave frames whose types a
// later one overturned.
func (d *Dataset) StageRows(ctx context.Context, replace bool, read func(*Sink) error) (*dataset.Staged, error) {
	return stageRows(ctx, d.Table, d.rules(d.definition.Load(), replace), d.spool, read)
}

// Headings returns a column's name, and then the other names, folded, under which a source feeds it.
func (d *Dataset) Headings(name string) []string {
	r, headings := d.rules(d.definition.Load(), false), []string{name}
	for _, heading := range slices.Sorted(maps.Keys(r.targets)) {
		if heading != column.Fold(name) && column.Fold(r.targets[heading]) == column.Fold(r.target(name)) {
			headings = append(headings, heading)
		}
	}
	return headings
}

func stageRows(ctx context.Context, t *table.Table, r *rules, folder string, read func(*Sink) error) (*dataset.Staged, error) {
	s := &Sink{kept: &spool{folder: folder}}
	defer s.kept.close()
	return stage(ctx, t, r, func(p *pass) error {
		if s.pass, s.names, s.rows = p, nil, 0; s.sizes != nil {
			return s.replay()
		}
		if err := read(s); err != nil {
			return err
		}
		return s.flush()
	})
}

// PreviewSource reads a source's rows, or else one of its files, as a dataset with no settings would,
// in a table of its own below folder. It returns the first rows.
func PreviewSource(ctx context.Context, folder string, read func(*Sink) error, file File, rows int) (staged *dataset.Staged, first column.Frame, err error) {
	if folder, err = os.MkdirTemp(folder, "preview-"); err != nil {
		return nil, first, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	objects, err := store.OpenFolder(ctx, folder)
	if err != nil {
		return nil, first, err
	}
	t, err := table.NewTables(objects, table.Keep{}).Get(ctx, "preview")
	if err != nil {
		return nil, first, err
	}
	if r := newRules(table.Layout{}, config.Dataset{}); read != nil {
		staged, err = stageRows(ctx, t, r, folder, read)
	} else {
		staged, err = stageFile(ctx, t, file, r, folder)
	}
	if err == nil {
		first, err = firstRows(ctx, t, staged, rows)
	}
	return staged, first, err
}
