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
	"sluice/internal/wire"
	"sluice/internal/worker"
)

// source hands its chunks to a pass. It is called again if the types turn out to be wrong.
type source func(p *pass) error

// stage reads a source into Parquet files in t's folder. Blocks are encoded under the types and
// spellings known so far; if a later value disproves one, the rest is only looked at, and then all
// is read again. So the result does not depend on where chunks end, and text keeps its spelling.
func stage(ctx context.Context, t *table.Table, r *rules, read source) (*dataset.Staged, error) {
	known := newGuess(r)
	var warnings []string
	for {
		p := &pass{known: known, warnings: warnings, tallies: map[int]*tally{}, packer: t.NewPacker(ctx, table.Layout{})}
		files, err := p.run(read)
		known, warnings = p.known, p.warnings
		if err == nil && p.misread() {
			p.wrong, known, warnings = true, known.untyped(), nil
		}
		if err != nil || p.wrong {
			if p.packer.Discard(); err != nil {
				return nil, err
			}
			continue
		}
		staged, err := p.conclude()
		if staged.Files = files; err == nil && p.typedLate {
			if staged.Files, err = t.Retype(ctx, files, table.Layout{Columns: known.columns}); err == nil {
				t.Discard(ctx, slices.DeleteFunc(slices.Clone(files), func(f *table.File) bool { return slices.Contains(staged.Files, f) }))
			}
		}
		if err != nil {
			p.packer.Discard()
			staged.Files = nil
		}
		return staged, err
	}
}

// pass is one reading of a source.
type pass struct {
	known    *guess
	warnings []string
	// reading is set by a source that is a file.
	reading *wire.Reading
	// headless says that the file's header looks like a row.
	headless bool
	// headers are those of the request that the file came in.
	headers [][2]string
	// seen, if set, is given each block that is not packed.
	seen func(typedBlock)

	packer    *table.Packer
	queue     *worker.Ordered[*reading]
	readers   sync.WaitGroup
	abandoned chan struct{}
	failed    error // the first fault in a chunk

	tallies map[int]*tally // of the columns that the source has
	// wrong says that what was packed is of no use.
	wrong bool
	// typedLate says that a column got its type after rows were packed without one.
	typedLate, packed bool
}

// tally is what a pass has seen of one column.
type tally struct {
	stored    bool // values have been packed
	emptied   int
	converted string
	doubts    []doubt // one for each spelling that was chosen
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
func (p *pass) submit(f reader, c chunk, done func()) error {
	if len(p.headers) > 0 {
		f = withHeaders{f, p.headers}
	}
	known, encode, r := p.known, !p.wrong, &reading{blocks: make(chan typedBlock, 4)}
	read := func() {
		defer close(r.blocks)
		defer worker.Recover(&r.err)
		defer done()
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		r.err = f.read(c, known, s, func(b block) error {
			typed, err := typeBlock(b, known, encode)
			if known = known.with(typed.findings); err != nil {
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

// name notes columns that exist though no row may have a value for them.
func (p *pass) name(names []string) error {
	b := typedBlock{doubts: make([]doubt, len(names)), emptied: make([]int, len(names))}
	for _, name := range names {
		b.findings = append(b.findings, finding{Name: name})
	}
	return p.collect(b)
}

func (p *pass) collect(b typedBlock) error {
	before := p.known
	if p.known = p.known.with(b.findings); len(p.known.columns) > dataset.MaxColumns {
		return dataset.ErrTooManyColumns
	}
	p.warn(b.warnings...)
	for at := 0; at < len(before.columns) && p.known != before; at++ {
		changed := p.known.columns[at].Type != before.columns[at].Type
		p.wrong = p.wrong || changed && p.tallies[at] != nil && p.tallies[at].stored
		p.typedLate = p.typedLate || changed && p.packed
	}
	group := parquet.Group{Rows: b.group.Rows, Chunks: make([]parquet.Chunk, len(p.known.columns))}
	for i, f := range b.findings {
		at := p.known.places[column.Fold(f.Name)]
		if p.tallies[at] == nil {
			p.tallies[at] = &tally{}
		}
		t, d := p.tallies[at], b.doubts[i]
		if t.emptied += b.emptied[i]; d.value != "" && !slices.ContainsFunc(t.doubts, func(o doubt) bool { return o.chosen == d.chosen }) {
			t.doubts = append(t.doubts, d)
		}
		if i < len(b.converted) {
			t.converted = cmp.Or(t.converted, b.converted[i])
		}
		if i < len(b.group.Chunks) && !b.group.Chunks[i].Empty() {
			group.Chunks[at], t.stored = b.group.Chunks[i], true
			p.wrong = p.wrong || f.Type != p.known.columns[at].Type
		}
	}
	if p.seen != nil && group.Rows > 0 {
		p.seen(b)
	}
	if p.wrong || group.Rows == 0 {
		return nil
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
