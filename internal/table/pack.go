package table

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/internal/parquet"
	"sluice/internal/store"
	"sluice/internal/worker"
)

// Removing a row rewrites its file, and a file is built in memory, so files are kept modest.
const (
	fileRows   = 512 << 10
	fileBytes  = 16 << 20
	fileChunks = 20_000 // each takes about a kilobyte to describe, however few its values
)

// Packer gathers encoded row groups into files and stores them in the background.
type Packer struct {
	// Layout is read when a file is cut. Columns may be added to it between groups.
	Layout Layout

	table   *Table
	ctx     context.Context
	storing *errgroup.Group
	files   []*File
	groups  []parquet.Group
	current *File
}

// NewPacker returns a packer. Finish or Discard must be called.
func (t *Table) NewPacker(ctx context.Context, layout Layout) *Packer {
	p := &Packer{Layout: layout, table: t}
	p.storing, p.ctx = errgroup.WithContext(ctx)
	p.storing.SetLimit(2)
	return p
}

// Add appends a row group, with the bounds of its keys if the table is a view.
func (p *Packer) Add(g parquet.Group, first, last []byte) error {
	if p.current == nil {
		p.current = &File{Min: first}
	}
	p.groups = append(p.groups, g)
	p.current.Rows, p.current.Bytes, p.current.Max = p.current.Rows+int64(g.Rows), p.current.Bytes+int64(g.Size()), last
	if p.current.Rows >= fileRows || p.current.Bytes >= fileBytes || len(p.groups)*len(p.Layout.Columns) > fileChunks {
		p.Cut()
	}
	return context.Cause(p.ctx)
}

// Cut ends the current file.
func (p *Packer) Cut() {
	if p.current == nil {
		return
	}
	f, groups, layout := p.current, p.groups, p.Layout
	layout.Columns = slices.Clone(layout.Columns)
	p.files, p.groups, p.current = append(p.files, f), nil, nil
	p.storing.Go(func() error { return p.table.put(p.ctx, f, layout, groups) })
}

// Finish returns the files once they are all durable.
func (p *Packer) Finish() ([]*File, error) {
	p.Cut()
	if err := p.storing.Wait(); err != nil {
		p.Discard()
		return nil, err
	}
	return p.files, nil
}

// Discard deletes what was stored, which no commit may name.
func (p *Packer) Discard() {
	_ = p.storing.Wait()
	p.table.Discard(p.ctx, p.files)
	p.files = nil
}

// Discard deletes files that no commit names or ever will. One that stays behind is only litter.
func (t *Table) Discard(ctx context.Context, files []*File) { t.DiscardObjects(ctx, Names(files)) }

// DiscardObjects is Discard by name. An empty one is of an object that was never stored.
func (t *Table) DiscardObjects(ctx context.Context, names []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = t.deleteAll(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }))
}

var rooms = sync.Pool{New: func() any { return new([]byte) }}

// put stores groups under a new name, and notes the name and size in f.
func (t *Table) put(ctx context.Context, f *File, layout Layout, groups []parquet.Group) (err error) {
	defer worker.Recover(&err)
	room := rooms.Get().(*[]byte)
	defer rooms.Put(room)
	*room = parquet.Assemble(*room, layout.stored(), groups)
	data := *room
	f.Name, f.Bytes, f.Sum = t.newName(".parquet"), int64(len(data)), store.Checksum(data)
	if err := t.store.Put(ctx, t.Key(f.Name), data); err != nil {
		return fmt.Errorf("write a file of %s: %w", t.ID, err)
	}
	return nil
}
