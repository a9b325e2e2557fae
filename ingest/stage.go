package ingest

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/parquet"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// source hands its chunks to a pass. It is called again if the types turn out to be wrong.
type source func(p *pass) error

// stage reads a source into Parquet files in t's folder. Blocks are encoded under the types known
// so far; if a later value disproves one, the rest is read only for its types, and then all again.
// So the result does not depend on where chunks end, and text keeps its spelling.
func stage(ctx context.Context, t *table.Table, replace bool, read source) (*dataset.Staged, error) {
	known := newGuess(dataset.Expected(t.Head().Layout, replace))
	var warnings []string
	for {
		p := &pass{known: known, warnings: warnings, stored: map[int]bool{}, packer: t.NewPacker(ctx, table.Layout{})}
		files, err := p.run(read)
		if err == nil && !p.wrong && p.typedLate {
			written := files
			if files, err = t.Retype(ctx, written, table.Layout{Columns: p.known.columns}); err == nil {
				t.Discard(ctx, slices.DeleteFunc(slices.Clone(written), func(f *table.File) bool { return slices.Contains(files, f) }))
			}
		}
		if err == nil && !p.wrong {
			return &dataset.Staged{Columns: p.known.columns, Files: files, Warnings: p.warnings}, nil
		}
		if p.packer.Discard(); err != nil {
			return nil, err
		}
		known, warnings = p.known, p.warnings
	}
}

// pass is one reading of a source.
type pass struct {
	known     *guess
	warnings  []string
	packer    *table.Packer
	queue     *worker.Ordered[*reading]
	readers   sync.WaitGroup
	abandoned chan struct{}
	failed    error // the first fault in a chunk
	// stored marks the columns of which values have been packed.
	stored map[int]bool
	// wrong says that what was packed is of no use.
	wrong bool
	// typedLate says that a column got its type after rows were packed without one.
	typedLate, packed bool
}

type typedBlock struct {
	fields   column.Schema
	group    parquet.Group // a chunk for each field, unless the pass has gone wrong
	warnings []string
}

func (p *pass) run(read source) ([]*table.File, error) {
	p.abandoned, p.queue = make(chan struct{}), worker.NewOrdered(func(r *reading) error {
		for b := range r.blocks {
			if err := p.collect(b); err != nil {
				return err
			}
		}
		return r.err
	})
	defer p.readers.Wait()
	defer p.queue.Abandon()
	defer close(p.abandoned)
	err := read(p)
	// A fault in an earlier chunk is the one to report: it may be the cause of a later one.
	if p.failed == nil {
		p.failed = p.queue.Finish()
	}
	if err = cmp.Or(p.failed, err); err != nil {
		return nil, err
	}
	return p.packer.Finish()
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// reading is a chunk's blocks as they come. Sparse rows make many, so they are not all held.
type reading struct {
	blocks chan typedBlock
	err    error // set before blocks is closed
}

// submit reads a chunk on another core, and calls done when its bytes are no longer needed.
func (p *pass) submit(f format, c chunk, done func()) error {
	known, encode, r := p.known, !p.wrong, &reading{blocks: make(chan typedBlock, 4)}
	read := func() {
		defer close(r.blocks)
		defer worker.Recover(&r.err)
		defer done()
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		r.err = f.read(c, known, s, func(b block) error {
			typed, err := typeBlock(b, known, encode)
			if known = known.with(typed.fields); err != nil {
				return err
			}
			select {
			case r.blocks <- typed:
				return nil
			case <-p.abandoned:
				return context.Canceled
			}
		})
	}
	p.failed = p.queue.Submit(func() (*reading, error) {
		p.readers.Go(read)
		return r, nil
	})
	if p.failed == nil && c.first && !c.last {
		p.failed = p.queue.Finish() // so that the chunks after it start from its types
	}
	return p.failed
}

func typeBlock(b block, known *guess, encode bool) (typedBlock, error) {
	typed := typedBlock{group: parquet.Group{Rows: len(b.lines)}}
	for _, c := range b.columns {
		v, warning, err := known.infer(b, c)
		if err != nil {
			return typed, err
		}
		if warning != "" {
			typed.warnings = append(typed.warnings, warning)
		}
		typed.fields = append(typed.fields, column.Field{Name: c.name, Type: v.Type})
		if encode {
			typed.group.Chunks = append(typed.group.Chunks, parquet.Encode(v))
		}
	}
	return typed, nil
}

func (p *pass) collect(b typedBlock) error {
	before := p.known
	if p.known = p.known.with(b.fields); len(p.known.columns) > dataset.MaxColumns {
		return dataset.ErrTooManyColumns
	}
	if p.known != before {
		p.warn(b.warnings...)
		for at, f := range before.columns {
			now := p.known.columns[at].Type
			p.wrong = p.wrong || p.stored[at] && now != f.Type
			p.typedLate = p.typedLate || p.packed && now != f.Type
		}
	}
	return p.pack(b)
}

func (p *pass) pack(b typedBlock) error {
	if p.wrong || b.group.Rows == 0 {
		return nil
	}
	group := parquet.Group{Rows: b.group.Rows, Chunks: make([]parquet.Chunk, len(p.known.columns))}
	for i, c := range b.group.Chunks {
		at := p.known.positions[column.Fold(b.fields[i].Name)]
		if c.Empty() {
			continue
		}
		if p.wrong = c.Type != p.known.columns[at].Type; p.wrong {
			return nil
		}
		group.Chunks[at], p.stored[at] = c, true
	}
	p.packer.Layout.Columns, p.packed = p.known.columns, true
	return p.packer.Add(group, nil, nil)
}

func (p *pass) warn(warnings ...string) {
	const most = 20
	for _, w := range warnings {
		if len(p.warnings) < most && !slices.Contains(p.warnings, w) {
			p.warnings = append(p.warnings, w)
		}
	}
}
