package ingest

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/wire"
)

// csvSource reads a body as an upload of it would be read, except that it is never taken for an
// archive or another format.
func csvSource(ctx context.Context, r *rules, body []byte, headers [][2]string) source {
	o := &opener{ctx: ctx, rules: r, file: File{Name: "request.csv", Content: bytes.NewReader(body)}}
	return func(p *pass) error {
		p.reading, p.headers = new(wire.Reading), headers
		return o.text(p)
	}
}

// CheckCSV returns a *dataset.Refusal if body is malformed. It reads only a small one; a larger
// one is held if it turns out to be.
func (d *Dataset) CheckCSV(ctx context.Context, body []byte) error {
	if len(body) > headBytes {
		return nil
	}
	r := newRules(table.Layout{}, config.Dataset{Read: d.definition.Load().Read})
	return d.lookAt(ctx, r, nil).read(csvSource(ctx, r, body, nil))
}

// look is a pass that has gone wrong from the start, and so types every value but packs none.
type look struct{ *pass }

func (d *Dataset) lookAt(ctx context.Context, r *rules, seen func(typedBlock)) look {
	return look{&pass{known: newGuess(r), wrong: true, seen: seen, tallies: map[int]*tally{}, packer: d.NewPacker(ctx, table.Layout{})}}
}

func (l look) read(from source) error {
	defer l.packer.Discard()
	_, err := l.run(from)
	return err
}

// routineRows are those of a CSV request that leaves the dataset's columns and habits as they are. The
// next one is then read the same whether this has landed or not, so they can share a commit.
type routineRows struct {
	columns  column.Schema
	frames   []column.Frame
	warnings []string
}

// readRoutine returns nil unless a small request is such a one.
func (d *Dataset) readRoutine(ctx context.Context, r *rules, request Request) *routineRows {
	if len(request.Body) > headBytes {
		return nil
	}
	rows, fits := &routineRows{columns: r.stored}, true
	l := d.lookAt(ctx, r, func(b typedBlock) {
		f := column.Frame{Len: b.group.Rows}
		for _, field := range r.stored {
			f.Columns = append(f.Columns, column.Void(field.Type, f.Len))
		}
		for i, found := range b.findings {
			at, known := r.positions[column.Fold(found.Name)]
			if fits = fits && known && found.Type == r.stored[at].Type; fits {
				f.Columns[at] = b.vectors[i]
			}
		}
		rows.frames = append(rows.frames, f)
	})
	if l.read(csvSource(ctx, r, request.Body, request.Shape.Headers)) != nil || !fits || l.misread() {
		return nil
	}
	staged, err := l.conclude()
	if err != nil || staged.Remember != nil || !slices.Equal(staged.Columns, r.stored) {
		return nil
	}
	rows.warnings = staged.Warnings
	return rows
}

// landRoutine lands requests that all have their routineRows.
func (d *Dataset) landRoutine(ctx context.Context, a dataset.Arrival, requests []request) (err error) {
	var all pass // for its warnings
	var frames []column.Frame
	for _, r := range requests {
		all.warn(r.routine.warnings...)
		frames = append(frames, r.routine.frames...)
	}
	staged := &dataset.Staged{Columns: requests[0].routine.columns, Warnings: all.warnings}
	if staged.Files, err = d.WriteRows(ctx, table.Layout{Columns: staged.Columns}, column.Concat(frames)); err != nil {
		return err
	}
	return d.Land(ctx, withRows(a, staged))
}

// landCSV gives a request a commit of its own, since its header and spellings may bear on the next.
func (d *Dataset) landCSV(ctx context.Context, a dataset.Arrival, r request) error {
	staged, err := d.stageRequest(ctx, d.rules(a.Definition, a.Replace), r.Request)
	if err == nil {
		err = d.Land(ctx, withRows(a, staged))
	}
	if _, refused := errors.AsType[*dataset.Refusal](err); !refused {
		return err
	}
	if err := d.hold(ctx, &a, refusedRequest{r, err}); err != nil {
		return err
	}
	return d.Land(ctx, a)
}

// withHeaders gives each row of another reader a request's headers.
type withHeaders struct {
	reader
	headers [][2]string
}

func (w withHeaders) read(c chunk, known *guess, scratch *scratch, emit func(block) error) error {
	return w.reader.read(c, known, scratch, func(b block) error {
		var headers []namedCell
		b.data, headers = appendHeaders(slices.Clip(b.data), w.headers)
		b.columns = slices.Clone(b.columns)
		find := func(name string) int {
			return slices.IndexFunc(b.columns, func(c *blockColumn) bool { return column.Fold(c.name) == column.Fold(name) })
		}
		for _, header := range headers {
			name, err := columnName(header.name, c.line)
			if err != nil {
				return err
			}
			if name = known.target(name); name == "" {
				continue
			}
			for at, n := find(name), 2; find(name) >= 0; n++ {
				if other := name + "_" + strconv.Itoa(n); find(other) < 0 {
					b.columns[at] = new(*b.columns[at])
					b.columns[at].name = other
				}
			}
			b.columns = append(b.columns, &blockColumn{name: name, cells: slices.Repeat([]column.Cell{header.cell}, len(b.lines))})
		}
		return emit(b)
	})
}
