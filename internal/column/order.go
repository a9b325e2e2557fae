package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
)

// Compare orders row i of a and row j of b, which have one type. Nulls come last, after NaN.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch aNull, bNull := a.IsNull(i), b.IsNull(j); {
	case aNull && bNull:
		return 0
	case aNull:
		return 1
	case bNull:
		return -1
	case a.Type.IsBytes():
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case a.Type.Kind == Double:
		return cmp.Compare(orderedBits(a.Floats[i]), orderedBits(b.Floats[j]))
	case a.High == nil && b.High == nil:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	}
	return a.Exact(i).Cmp(b.Exact(j))
}

// CompareRows orders row i of a and row j of b, column by column.
func CompareRows(a []*Vector, i int, b []*Vector, j int) int {
	for c := range a {
		if order := Compare(a[c], i, b[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// orderedBits maps a double to an integer in the same order, with one zero and one NaN.
func orderedBits(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | 1<<63
}

// AppendKey appends row i in a form whose bytes sort as CompareRows does. Files store these
// bytes, so they are part of the format.
func AppendKey(dst []byte, columns []*Vector, i int) []byte {
	const present, null, sign = 1, 2, 1 << 63
	for _, v := range columns {
		if v.IsNull(i) {
			dst = append(dst, null)
			continue
		}
		dst = append(dst, present)
		switch {
		case v.Type.IsBytes():
			for _, c := range v.Bytes(i) {
				if dst = append(dst, c); c == 0 {
					dst = append(dst, 0xff)
				}
			}
			dst = append(dst, 0, 0)
		case v.Type.Kind == Double:
			dst = binary.BigEndian.AppendUint64(dst, orderedBits(v.Floats[i]))
		case v.Type.IsWide():
			x := v.Exact(i)
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)^sign), x.Lo)
		default:
			dst = binary.BigEndian.AppendUint64(dst, uint64(v.Ints[i])^sign)
		}
	}
	return dst
}

// Keys returns the first n rows of columns as one binary vector, in AppendKey's form.
func Keys(columns []*Vector, n int) *Vector {
	out := &Vector{Type: Of(Binary), Len: n, Offsets: make([]int, n+1)}
	for i := range n {
		out.Data = AppendKey(out.Data, columns, i)
		out.Offsets[i+1] = len(out.Data)
	}
	return out
}
