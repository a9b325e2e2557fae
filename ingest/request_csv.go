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
	// A pass that has gone wrong looks at every value, and packs none.
	p := &pass{known: newGuess(r), wrong: true, tallies: map[int]*tally{}, packer: d.NewPacker(ctx, table.Layout{})}
	defer p.packer.Discard()
	_, err := p.run(csvSource(ctx, r, body, nil))
	return err
}

// landCSV gives a request a commit of its own, since each file settles its own header and spellings.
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
