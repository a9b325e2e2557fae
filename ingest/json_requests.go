package ingest

import (
	"sluice/internal/column"
)

// requestsFormat reads a chunk of JSON bodies and forms. It has the parts of those with a shape, by
// their place in the chunk's ends.
type requestsFormat struct{ shaped map[int]*shapedPart }

// shapedPart is one request in a chunk. The values of its form and headers lie before its JSON.
type shapedPart struct {
	*Shape
	form, headers []namedCell
	start         int
}

type namedCell struct {
	name string
	cell column.Cell
}

// add appends a request to a chunk.
func (f *requestsFormat) add(c *chunk, r Request) (err error) {
	if r.Shape != nil {
		part := &shapedPart{Shape: r.Shape}
		c.data, part.headers = appendHeaders(c.data, r.Shape.Headers)
		if r.Shape.Format == BodyForm {
			form, err := ParseForm(string(r.Body))
			if err != nil {
				return err
			}
			part.form, r.Body = make([]namedCell, len(form)), nil
			for i, field := range form {
				part.form[i].name = field.Name
				c.data, part.form[i].cell = field.appendCell(c.data)
			}
		}
		if f.shaped == nil {
			f.shaped = map[int]*shapedPart{}
		}
		part.start, f.shaped[len(c.ends)] = len(c.data), part
	}
	c.data, err = r.appendBody(c.data)
	c.ends = append(c.ends, len(c.data))
	return err
}

func appendHeaders(data []byte, headers [][2]string) ([]byte, []namedCell) {
	cells := make([]namedCell, len(headers))
	for i, header := range headers {
		cells[i].name = header[0]
		data, cells[i].cell = appendCell(data, header[1], column.Quoted)
	}
	return data, cells
}

func (f requestsFormat) read(c chunk, known *guess, scratch *scratch, emit func(block) error) error {
	return readJSON(c, known, scratch, emit, func(r *jsonRows) {
		row := r.readRow
		for i := 0; i < len(c.ends) && r.err == nil; i++ {
			r.data, r.line = c.data[:c.ends[i]], 1
			if part := f.shaped[i]; part != nil {
				r.readShaped(part)
			} else {
				r.document(true, true, row)
			}
		}
	})
}

func (r *jsonRows) readShaped(part *shapedPart) {
	r.at, r.flatten, r.headers = part.start, part.Flatten, part.headers
	switch {
	case part.Records != "":
		found := false
		if part.form == nil {
			r.document(true, true, func() bool {
				found = true
				return r.records(part.Records, r.readRow)
			})
		}
		if !found && r.err == nil {
			r.err = noRecords(1, part.Records)
		}
	case part.form != nil:
		if r.setNamed(part.form, false) {
			r.endRow(1)
		}
	default:
		r.document(true, true, r.readRow)
	}
	r.flatten, r.headers = MaxDepth, nil
}

// setNamed gives the row values that are not in its JSON. With first, they keep their columns in a
// clash, so that a body cannot pose as a header.
func (r *jsonRows) setNamed(values []namedCell, first bool) bool {
	for _, v := range values {
		f := r.named[v.name]
		if f == nil {
			if f = r.newField(v.name); f == nil {
				return false
			}
			if r.named == nil {
				r.named = map[string]*jsonField{}
			}
			r.named[v.name] = f
		}
		if f.name == "" {
			continue
		}
		if row := len(r.block.lines); first {
			if c := r.columns[column.Fold(f.name)]; c != nil && len(c.cells) > row {
				v.cell, c.cells[row], c.filledBy = c.cells[row], v.cell, f
			}
		}
		if !r.set(f, v.cell) {
			return false
		}
	}
	return true
}
