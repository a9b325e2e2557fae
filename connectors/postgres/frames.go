package postgres

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"sluice/connectors"
	"sluice/internal/column"
)

// A frame ends at either of these. It becomes a row group, so it should not be small.
const (
	frameRows  = 64 << 10
	frameBytes = 8 << 20
)

// builder gathers one column of a frame.
type builder struct {
	column.Vector
	reading
	lost    int // values that no type of Sluice's holds
	scratch []byte
}

func (b *builder) lose() {
	b.AppendNull()
	b.lost++
}

// cut returns the column so far, and starts the next, with room for as much if more is to come.
func (b *builder) cut(more bool) *column.Vector {
	done := b.Vector
	if b.Vector = *column.New(done.Type); more {
		b.Ints, b.Floats, b.Data = roomFor(done.Ints), roomFor(done.Floats), roomFor(done.Data)
		b.Offsets = append(roomFor(done.Offsets), b.Offsets...)
	}
	return &done
}

func roomFor[T any](like []T) []T {
	if like == nil {
		return nil
	}
	return make([]T, 0, len(like)+len(like)/32)
}

// framer decodes rows, and emits them as frames.
type framer struct {
	plan
	request     connectors.Request
	columns     []builder
	rows, bytes int
	emitted     bool
}

func newFramer(p plan, request connectors.Request) *framer {
	f := &framer{plan: p, request: request, columns: make([]builder, len(p.fields))}
	for i, r := range p.readings {
		t := column.Of(r.kind)
		if r.kind == column.Decimal {
			t = numericType(p.fields[i].TypeModifier)
		}
		f.columns[i] = builder{Vector: *column.New(t), reading: r}
	}
	return f
}

func (f *framer) add(row []byte) error {
	if len(row) < 2 || int(binary.BigEndian.Uint16(row)) != len(f.columns) {
		return errGarbled
	}
	rest := row[2:]
	for i := range f.columns {
		if len(rest) < 4 {
			return errGarbled
		}
		b, size := &f.columns[i], int(int32(binary.BigEndian.Uint32(rest)))
		if rest = rest[4:]; size < 0 {
			b.AppendNull()
			continue
		}
		if size > len(rest) || b.size != 0 && size != b.size || !b.decode(b, rest[:size]) {
			return fmt.Errorf("the server sent a value of %q that is not valid for its type", f.names[i])
		}
		rest = rest[size:]
	}
	if f.rows, f.bytes = f.rows+1, f.bytes+len(row); f.rows < frameRows && f.bytes < frameBytes {
		return nil
	}
	return f.emit(true)
}

func (f *framer) finish() error {
	if f.emitted && f.rows == 0 {
		return nil
	}
	return f.emit(false)
}

func (f *framer) emit(more bool) error {
	rows := connectors.Rows{Names: f.names, Len: f.rows, Identity: f.identity, Filtered: true}
	for i := range f.columns {
		b := &f.columns[i]
		if b.lost > 0 && b.kind == column.Decimal {
			f.request.Count(fmt.Sprintf("values of %q were NaN or infinite, and are null", f.names[i]), b.lost)
		} else if b.lost > 0 {
			f.request.Count(fmt.Sprintf("values of %q were infinite or outside the years 1 to 9999, and are null", f.names[i]), b.lost)
		}
		rows.Columns, b.lost = append(rows.Columns, b.cut(more)), 0
	}
	if f.key >= 0 && f.readings[f.key].kind == column.Decimal && numericType(f.fields[f.key].TypeModifier).Kind == column.Null {
		rows.Keys = nearestDoubles(rows.Columns[f.key])
	}
	f.rows, f.bytes, f.emitted = 0, 0, true
	return f.request.Emit(rows)
}

// nearestDoubles keeps a key a number, though its column may turn to text for its many digits.
func nearestDoubles(v *column.Vector) *column.Vector {
	if v.Type.Kind != column.Text {
		return column.Doubles(v)
	}
	out := &column.Vector{Type: column.Of(column.Double), Len: v.Len, Nulls: v.Nulls, Floats: make([]float64, v.Len)}
	for i := range out.Floats {
		out.Floats[i], _ = strconv.ParseFloat(string(v.Bytes(i)), 64)
	}
	return out
}
