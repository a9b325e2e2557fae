package column

// Convert returns v's values as type t without losing anything, or nil and the first row that t
// cannot hold. Text is parsed the way that a declared column parses it.
func Convert(v *Vector, t Type) (*Vector, int) {
	switch {
	case v.Type == t:
		return v, -1
	case v.Type.Kind == Null:
		return AllNull(t, v.Len), -1
	case v.Type.IsExact() && t.IsExact() && t.Scale >= v.Type.Scale:
		return rescale(v, t)
	case t.Kind == Text:
		out := New(t)
		for i := range v.Len {
			out.Data = v.AppendText(out.Data, i)
			out.Offsets = append(out.Offsets, len(out.Data))
		}
		out.Len, out.Nulls = v.Len, v.Nulls
		return out, -1
	}
	return v.Cells().parse(t)
}

// Cells prints v's values so that they can be parsed as a declared type.
func (v *Vector) Cells() Cells {
	spelling := Loose
	if v.Type.Kind == JSON {
		spelling = Nested
	}
	c := Cells{Cells: make([]Cell, v.Len), Declared: true}
	for i := range v.Len {
		if !v.IsNull(i) {
			start := len(c.Data)
			c.Data = v.AppendText(c.Data, i)
			c.Cells[i] = NewCell(start, len(c.Data), spelling)
		}
	}
	return c
}

func rescale(v *Vector, t Type) (*Vector, int) {
	out := New(t)
	out.Ints = make([]int64, 0, v.Len)
	factor := Pow10(int(t.Scale - v.Type.Scale))
	for i := range v.Len {
		x, ok := v.Exact(i).Mul(factor)
		switch {
		case v.IsNull(i):
			out.AppendNull()
		case ok && x.Fits(t):
			out.AppendExact(x)
		default:
			return nil, i
		}
	}
	return out, -1
}

// Doubles returns the doubles nearest to the numbers in v.
func Doubles(v *Vector) *Vector {
	if v.Type.Kind == Double {
		return v
	}
	out := &Vector{Type: Of(Double), Len: v.Len, Nulls: v.Nulls, Floats: make([]float64, v.Len)}
	for i := range out.Floats {
		out.Floats[i] = v.Exact(i).Float(int(v.Type.Scale))
	}
	return out
}
