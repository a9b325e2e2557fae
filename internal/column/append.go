package column

// AppendInt adds a value that is held in Ints.
func (v *Vector) AppendInt(x int64) { v.AppendExact(Int128From(x)) }

// AppendExact adds an unscaled value.
func (v *Vector) AppendExact(x Int128) {
	if v.High != nil || !x.IsInt64() {
		v.High = append(v.Highs(), x.Hi)
	}
	v.Ints = append(v.Ints, int64(x.Lo))
	v.appended(false)
}

// AppendFloat adds a double.
func (v *Vector) AppendFloat(x float64) {
	v.Floats = append(v.Floats, x)
	v.appended(false)
}

// AppendBytes adds a copy of a byte string.
func (v *Vector) AppendBytes(x []byte) {
	v.Data = append(v.Data, x...)
	v.Offsets = append(v.Offsets, len(v.Data))
	v.appended(false)
}

// AppendNull adds a null.
func (v *Vector) AppendNull() {
	switch {
	case v.Type.IsBytes():
		v.Offsets = append(v.Offsets, len(v.Data))
	case v.Type.Kind == Double:
		v.Floats = append(v.Floats, 0)
	default:
		v.Ints = append(v.Ints, 0)
		if v.High != nil {
			v.High = append(v.High, 0)
		}
	}
	v.appended(true)
}

// AppendRow adds row i of src, which has the same type.
func (v *Vector) AppendRow(src *Vector, i int) {
	switch {
	case src.IsNull(i):
		v.AppendNull()
	case v.Type.IsBytes():
		v.AppendBytes(src.Bytes(i))
	case v.Type.Kind == Double:
		v.AppendFloat(src.Floats[i])
	default:
		v.AppendExact(src.Exact(i))
	}
}

// Append adds every row of src, which has the same type.
func (v *Vector) Append(src *Vector) {
	if v.Nulls != nil || src.Nulls != nil {
		v.Nulls = append(Room(v.nulls(), src.Len), src.nulls()...)
	}
	if v.High != nil || src.High != nil {
		v.High = append(Room(v.Highs(), src.Len), src.Highs()...)
	}
	v.Ints = append(Room(v.Ints, len(src.Ints)), src.Ints...)
	v.Floats = append(Room(v.Floats, len(src.Floats)), src.Floats...)
	if v.Type.IsBytes() {
		v.Offsets = Room(v.Offsets, src.Len)
		for i := range src.Len {
			if !src.IsNull(i) {
				text := src.Bytes(i)
				v.Data = append(Room(v.Data, len(text)), text...)
			}
			v.Offsets = append(v.Offsets, len(v.Data))
		}
	}
	v.Len += src.Len
}

// Room returns s with room for n more. It doubles: append grows a large slice by a quarter, and
// so copies each element five times.
func Room[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return append(make([]T, 0, max(2*cap(s), len(s)+n)), s...)
}

func (v *Vector) appended(null bool) {
	if null || v.Nulls != nil {
		v.Nulls = append(v.nulls(), null)
	}
	v.Len++
}

func (v *Vector) nulls() []bool {
	if v.Nulls != nil {
		return v.Nulls
	}
	return make([]bool, v.Len)
}

// Highs returns High, worked out from Ints if it is nil.
func (v *Vector) Highs() []int64 {
	if v.High != nil {
		return v.High
	}
	high := make([]int64, len(v.Ints))
	for i, x := range v.Ints {
		high[i] = x >> 63
	}
	return high
}
