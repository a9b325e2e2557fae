package column

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strings"
)

// Spelling is what a file's syntax says about a value.
type Spelling uint32

// The spellings.
const (
	Missing Spelling = iota // null
	Loose                   // a CSV field: its text decides
	Quoted                  // a JSON string, unescaped: text, unless it is an ISO date or time
	Literal                 // a JSON number, true or false
	Nested                  // a JSON array or object
)

// Cell is one value's place in the bytes of a file. The zero Cell is null.
type Cell struct {
	start  uint32
	packed uint32 // the length, then three bits of spelling
}

// NewCell marks the bytes from start up to end.
func NewCell(start, end int, s Spelling) Cell {
	return Cell{uint32(start), uint32(end-start)<<3 | uint32(s)}
}

// Spelling returns how the value was spelled.
func (c Cell) Spelling() Spelling { return Spelling(c.packed & 7) }

// In returns the value's text.
func (c Cell) In(data []byte) []byte { return data[c.start : c.start+c.packed>>3] }

// Cells are the values of one column, not yet typed.
type Cells struct {
	Data  []byte
	Cells []Cell
	// Declared says that the user chose the type, so strings and epoch times are parsed into it.
	Declared bool
	// Keep says that the type must not turn into another, though the user did not choose it.
	Keep bool
	// Lend lets text stay in Data, for a vector that is dropped before Data changes.
	Lend bool
}

// Infer parses the cells as t, or as the narrowest wider type that loses nothing. It also returns
// the last cell that forced a wider type, or -1. The vector is nil if that would change a declared type.
func (c Cells) Infer(t Type) (*Vector, int) {
	for forced := -1; ; {
		v, misfit := c.parse(t)
		if misfit < 0 {
			return v, forced
		}
		forced = misfit
		next := Widen(t, c.typeOf(c.Cells[misfit]))
		if next == t {
			next = t.Wider()
		}
		if (c.Declared || c.Keep) && next.Name() != t.Name() {
			return nil, misfit
		}
		t = next
	}
}

// typeOf returns the narrowest type for one value.
func (c Cells) typeOf(cell Cell) Type {
	text, s := cell.In(c.Data), cell.Spelling()
	if c.Declared {
		text = bytes.TrimSpace(text)
	}
	if s == Nested {
		return Of(JSON)
	}
	if _, kind := ParseTime(text); kind != Null {
		return Of(kind)
	}
	if s == Quoted && !c.Declared {
		return Of(Text)
	}
	if _, ok := parseBoolean(text, false); ok {
		return Of(Boolean)
	}
	if _, ok := scanNumeral(text, c.Declared); !ok {
		return Of(Text)
	}
	if _, t, ok := ParseExact(text); ok {
		return t
	}
	return Of(Double)
}

// parse returns the cells as exactly t, or the first that does not fit.
func (c Cells) parse(t Type) (*Vector, int) {
	if t.IsBytes() {
		return c.parseBytes(t)
	}
	v := &Vector{Type: t, Len: len(c.Cells)}
	if t.Kind == Double {
		v.Floats = make([]float64, v.Len)
	} else {
		v.Ints = make([]int64, v.Len)
	}
	for i := c.parseUsual(v, 0); i < v.Len; i = c.parseUsual(v, i+1) {
		if !c.parseOne(v, i) {
			return nil, i
		}
	}
	if v.High != nil {
		// parseOne left the upper halves of large values flipped, so that zero means "not set".
		for i, low := range v.Ints {
			v.High[i] ^= low >> 63
		}
	}
	return v, -1
}

// parseUsual parses from cell i for as long as values are spelled the usual way, and returns the
// first that is not.
func (c Cells) parseUsual(v *Vector, i int) int {
	data, cells, ints := c.Data, c.Cells, v.Ints
	switch v.Type.Kind {
	case Integer, Decimal:
		for scale := int(v.Type.Scale); i < len(cells); i++ {
			x, ok := parseShort(cells[i].In(data), scale)
			if !ok || cells[i].Spelling() == Quoted {
				break
			}
			ints[i] = x
		}
	case Timestamp:
		for ; i < len(cells); i++ {
			x, kind := ParseTime(cells[i].In(data))
			if kind == Null {
				break
			}
			ints[i] = x
		}
	case Boolean:
		for ; i < len(cells) && cells[i].Spelling() != Quoted; i++ {
			// The two words share one branch, since which comes next cannot be foreseen.
			text := cells[i].In(data)
			value := uint(len("false") - len(text))
			if value > 1 || cap(text) < 8 || binary.LittleEndian.Uint64(text[:8])&byteMasks[5-value][0] != booleanWords[value] {
				break
			}
			ints[i] = int64(value)
		}
	}
	return i
}

var booleanWords = [2]uint64{binary.LittleEndian.Uint64([]byte("false\x00\x00\x00")), uint64(binary.LittleEndian.Uint32([]byte("true")))}

func (c Cells) parseOne(v *Vector, i int) (ok bool) {
	text, s := c.Cells[i].In(c.Data), c.Cells[i].Spelling()
	if c.Declared {
		text = bytes.TrimSpace(text)
	}
	switch kind := v.Type.Kind; {
	case s == Missing, c.Declared && len(text) == 0:
		v.setNull(i)
		return true
	case v.Type.IsTime():
		micros, found := ParseTime(text)
		ok = found == Date || found == Timestamp && (kind == Timestamp || c.Declared)
		if found == Null && c.Declared {
			micros, ok = parseEpoch(text)
		}
		if v.Ints[i] = micros; kind == Date {
			v.Ints[i], ok = micros/MicrosPerDay, ok && micros%MicrosPerDay == 0
		}
	case kind == Null, s == Quoted && !c.Declared:
	case kind == Boolean:
		v.Ints[i], ok = parseBoolean(text, c.Declared)
	case kind == Double:
		if n, isNumber := scanNumeral(text, c.Declared); isNumber {
			v.Floats[i], ok = n.double(text)
		}
	default:
		var x Int128
		x, ok = parseScaled(text, v.Type, c.Declared)
		if v.Ints[i] = int64(x.Lo); ok && !x.IsInt64() {
			if v.High == nil {
				v.High = make([]int64, v.Len)
			}
			v.High[i] = x.Hi ^ v.Ints[i]>>63
		}
	}
	return ok
}

func (v *Vector) setNull(i int) {
	if v.Nulls == nil {
		v.Nulls = make([]bool, v.Len)
	}
	v.Nulls[i] = true
}

func (c Cells) parseBytes(t Type) (*Vector, int) {
	if v := c.coded(t); v != nil {
		return v, -1
	}
	if v := c.lent(t); v != nil {
		return v, -1
	}
	size := 0
	for _, cell := range c.Cells {
		size += int(cell.packed >> 3)
	}
	const word = 16
	data, offsets := make([]byte, 0, size+word), make([]int, len(c.Cells)+1)
	v := &Vector{Type: t, Len: len(c.Cells)}
	if t.Kind == Text {
		v.entries = varied
	}
	for i, cell := range c.Cells {
		text, s := cell.In(c.Data), cell.Spelling()
		switch {
		case s == Missing:
			v.setNull(i)
		case t.Kind == JSON && s != Nested:
			if !c.Declared {
				return nil, i
			}
			data = appendAsJSON(data, text, s)
		case s == Literal:
			data = appendCanonical(data, text)
		case len(text) <= word && cap(text) >= word && cap(data)-len(data) >= word:
			// One fixed-size move is much cheaper than a call to copy a few bytes.
			*(*[word]byte)(data[len(data) : len(data)+word]) = [word]byte(text[:word])
			data = data[:len(data)+len(text)]
		default:
			data = append(data, text...)
		}
		offsets[i+1] = len(data)
	}
	v.Data, v.Offsets = data, offsets
	return v, -1
}

// lent returns text as every other entry of Data, or nil if that may not be or some must be respelled.
func (c Cells) lent(t Type) *Vector {
	if !c.Lend || t.Kind != Text {
		return nil
	}
	n := len(c.Cells)
	v := &Vector{Type: t, Len: n, Data: c.Data, Offsets: make([]int, 2*n+1), Codes: make([]int32, n), entries: varied}
	for i, cell := range c.Cells {
		if cell.Spelling() == Literal {
			return nil
		} else if cell.Spelling() == Missing {
			v.setNull(i)
		}
		v.Codes[i], v.Offsets[2*i], v.Offsets[2*i+1] = int32(2*i), int(cell.start), int(cell.start+cell.packed>>3)
	}
	return v
}

// coded returns text as Coded would, or nil if it does not repeat enough.
func (c Cells) coded(t Type) *Vector {
	if t.Kind != Text {
		return nil
	}
	d, v := newDictionary(t, len(c.Cells)), &Vector{Len: len(c.Cells), Codes: make([]int32, len(c.Cells))}
	defer d.release()
	for from, to := range d.stretches() {
		for i, cell := range c.Cells[from:to] {
			switch text := cell.In(c.Data); cell.Spelling() {
			case Missing:
				v.setNull(from + i)
			case Literal:
				v.Codes[from+i] = d.code(appendCanonical(nil, text))
			default:
				v.Codes[from+i] = d.code(text)
			}
		}
	}
	return d.finish(v)
}

func appendAsJSON(dst, text []byte, s Spelling) []byte {
	if out := bytes.NewBuffer(dst); s != Quoted && json.Compact(out, text) == nil {
		return out.Bytes()
	}
	return AppendQuoted(dst, text)
}

// appendCanonical prints a JSON number as it would have been printed had it been stored first.
func appendCanonical(dst, text []byte) []byte {
	if x, t, ok := ParseExact(text); ok {
		return AppendDecimal(dst, x, int(t.Scale))
	}
	if n, ok := scanNumeral(text, false); ok {
		if f, ok := n.double(text); ok {
			return appendDouble(dst, f)
		}
	}
	return append(dst, text...)
}

func parseBoolean(text []byte, lenient bool) (int64, bool) {
	if len(text) > len("false") {
		return 0, false
	}
	switch strings.ToLower(string(text)) {
	case "true":
		return 1, true
	case "false":
		return 0, true
	case "1", "t", "y", "yes":
		return 1, lenient
	case "0", "f", "n", "no":
		return 0, lenient
	}
	return 0, false
}
