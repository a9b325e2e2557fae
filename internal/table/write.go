package table

import (
	"bytes"
	"context"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/worker"
)

// A row group is cut at the first of these that it reaches.
const (
	groupRows  = 32 << 10
	groupBytes = 8 << 20
)

// Writer turns a view's rows into files, encoding on all cores. Rows may come in any order: a
// file ends where they stop ascending.
type Writer struct {
	packer *Packer
	queue  *worker.Ordered[sortedGroup]
	held   []column.Frame
	rows   int
	bytes  int
	last   []byte // the key of the last row packed
	wrote  bool
}

type sortedGroup struct {
	parquet.Group
	first, last []byte
}

// NewWriter returns a writer. Finish or Discard must be called.
func (t *Table) NewWriter(ctx context.Context, layout Layout) *Writer {
	w := &Writer{packer: t.NewPacker(ctx, layout)}
	w.queue = worker.NewOrdered(w.pack)
	return w
}

// Write adds rows that have every column and the key.
func (w *Writer) Write(f column.Frame) error {
	size := f.Size()
	if f.Len > 1 && (f.Len > 4*groupRows || size > 4*groupBytes) {
		f = f.Sorted()
		if err := w.Write(f.Slice(0, f.Len/2)); err != nil {
			return err
		}
		return w.Write(f.Slice(f.Len/2, f.Len))
	}
	if f.Len == 0 {
		return nil
	}
	if f.Len < groupRows/8 {
		var own column.Frame // a few rows must not keep alive the many that they were taken from
		own.Append(f)
		f = own
	}
	w.held, w.rows, w.bytes = append(w.held, f), w.rows+f.Len, w.bytes+size
	if w.rows < groupRows && w.bytes < groupBytes {
		return nil
	}
	return w.flush()
}

// takeBack returns and forgets all that was written, if none of it has been encoded yet.
func (w *Writer) takeBack() (column.Frame, bool) {
	if w.wrote {
		return column.Frame{}, false
	}
	held := w.held
	w.held, w.rows, w.bytes = nil, 0, 0
	return column.Concat(held), true
}

func (w *Writer) flush() error {
	held := w.held
	if len(held) == 0 {
		return nil
	}
	w.held, w.rows, w.bytes, w.wrote = nil, 0, 0, true
	return w.queue.Submit(func() (sortedGroup, error) {
		f := column.Concat(held).Sorted()
		first, last := column.AppendKey(nil, f.Key, 0), column.AppendKey(nil, f.Key, f.Len-1)
		return sortedGroup{parquet.EncodeGroup(f.Len, f.Vectors()), first, last}, nil
	})
}

func (w *Writer) pack(g sortedGroup) error {
	if bytes.Compare(g.first, w.last) < 0 {
		w.packer.Cut()
	}
	w.last = g.last
	return w.packer.Add(g.Group, cutKey(g.first), cutKey(g.last))
}

// Finish returns the files once they are all durable.
func (w *Writer) Finish() ([]*File, error) {
	err := w.flush()
	if err == nil {
		err = w.queue.Finish()
	}
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w.packer.Finish()
}

// Discard deletes what was stored, which no commit may name.
func (w *Writer) Discard() {
	w.queue.Abandon()
	w.packer.Discard()
}

// write stores some rows at once.
func (t *Table) write(ctx context.Context, layout Layout, rows column.Frame) ([]*File, error) {
	w := t.NewWriter(ctx, layout)
	if err := w.Write(rows); err != nil {
		w.Discard()
		return nil, err
	}
	return w.Finish()
}
