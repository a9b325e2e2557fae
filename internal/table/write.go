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
	queue  *worker.Ordered[[]sortedGroup]
	held   []column.Frame
	rows   int
	bytes  int
	// scattered says that the held rows are far from sorted. Then a file's worth is gathered and
	// sorted at once, since a reader keeps a row group of every overlapping file in memory.
	scattered bool
	last      []byte // the key of the last row packed
	wrote     bool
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

// Write adds rows that have every column, and the key unless the table is a dataset.
func (w *Writer) Write(f column.Frame) error {
	if f.Len == 0 {
		return nil
	}
	if f.Len < groupRows/8 && f.Size() < groupBytes {
		var own column.Frame // a few rows must not keep alive the many that they were taken from
		own.Append(f)
		f = own
	}
	w.scattered = w.scattered || descends(f)
	w.held, w.rows, w.bytes = append(w.held, f), w.rows+f.Len, w.bytes+f.Size()
	full := w.rows >= groupRows || w.bytes >= groupBytes
	if w.scattered {
		full = w.rows >= fileRows || w.bytes >= 2*fileBytes
	} else if len(w.held) == 1 {
		// Alone, a frame keeps its dictionaries, and the chunks of the columns that no step has changed.
		full = w.rows >= groupRows/2 || w.bytes >= groupBytes/4
	}
	if !full {
		return nil
	}
	return w.flush()
}

// descends tries a few of f's rows for one that is out of order.
func descends(f column.Frame) bool {
	for row, stride := 0, f.Len/16+1; row+stride < f.Len; row += stride {
		if column.CompareRows(f.Key, row, f.Key, row+stride) > 0 {
			return true
		}
	}
	return false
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
	held, groups := w.held, max(w.rows/groupRows, w.bytes/groupBytes, 1)
	if len(held) == 0 {
		return nil
	}
	w.held, w.rows, w.bytes, w.scattered, w.wrote = nil, 0, 0, false, true
	return w.queue.Submit(func() (encoded []sortedGroup, _ error) {
		all := column.Concat(held).Sorted()
		for from, size := 0, (all.Len+groups-1)/groups; from < all.Len; from += size {
			f := all
			if groups > 1 {
				f = all.Slice(from, min(from+size, all.Len))
			}
			first, last := column.AppendKey(nil, f.Key, 0), column.AppendKey(nil, f.Key, f.Len-1)
			encoded = append(encoded, sortedGroup{parquet.EncodeGroup(f.Len, f.Vectors()), first, last})
		}
		return encoded, nil
	})
}

func (w *Writer) pack(groups []sortedGroup) error {
	for _, g := range groups {
		if bytes.Compare(g.first, w.last) < 0 {
			w.packer.Cut()
		}
		w.last = g.last
		if err := w.packer.Add(g.Group, cutKey(g.first), cutKey(g.last)); err != nil {
			return err
		}
	}
	return nil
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

// WriteRows stores some rows at once.
func (t *Table) WriteRows(ctx context.Context, layout Layout, rows column.Frame) ([]*File, error) {
	w := t.NewWriter(ctx, layout)
	if err := w.Write(rows); err != nil {
		w.Discard()
		return nil, err
	}
	return w.Finish()
}
