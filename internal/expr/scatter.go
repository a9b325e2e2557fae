package expr

import (
	"slices"

	"sluice/internal/column"
)

// scatter writes v's rows to the given rows of out, which began as AllNull.
func scatter(out *column.Vector, rows []int32, v *column.Vector) {
	if v.Nulls == nil {
		place(out.Nulls, rows, []bool{false})
	} else {
		place(out.Nulls, rows, v.Nulls)
	}
	switch {
	case v.Type.IsBytes():
		place(out.Codes, rows, adoptEntries(out, v))
	case v.Type == doubleType:
		place(out.Floats, rows, v.Floats)
	default:
		if v.High != nil || out.High != nil {
			out.High = out.Highs()
			place(out.High, rows, v.Highs())
		}
		place(out.Ints, rows, v.Ints)
	}
}

func place[T any](out []T, rows []int32, values []T) {
	mask := maskOf(values)
	for i, at := range rows {
		out[at] = values[i&mask]
	}
}

// adoptEntries copies v's text into out and returns the code of each row there. Text with few
// entries stays that way, so that what follows can still work once an entry.
func adoptEntries(out, v *column.Vector) []int32 {
	first, codes := int32(out.Entries()), make([]int32, v.Len)
	add := func(text []byte) {
		out.Data = append(out.Data, text...)
		out.Offsets = append(out.Offsets, len(out.Data))
	}
	if v.Codes != nil && v.Entries() < v.Len {
		for e := range v.Entries() {
			add(v.Entry(e))
		}
		for i, code := range v.Codes {
			codes[i] = first + code
		}
		return codes
	}
	for i := range codes {
		if !v.IsNull(i) {
			codes[i] = int32(out.Entries())
			add(v.Bytes(i))
		}
	}
	return codes
}

func dropUnusedNulls(v *column.Vector) *column.Vector {
	if !slices.Contains(v.Nulls, true) {
		v.Nulls = nil
	}
	return v
}
