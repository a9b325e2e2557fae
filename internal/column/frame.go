package column

import "slices"

// Frame is a run of rows. A column that nobody asked for is nil.
type Frame struct {
	Len     int
	Columns []*Vector
	// Key is each row's identity and its place in the table's order, compared column by column
	// with nulls last. It is empty where nobody asked for it.
	Key []*Vector
}

func (f Frame) each(n int, do func(*Vector) *Vector) Frame {
	apply := func(vectors []*Vector) []*Vector {
		out := make([]*Vector, len(vectors))
		for i, v := range vectors {
			if v != nil {
				out[i] = do(v)
			}
		}
		return out
	}
	return Frame{Len: n, Columns: apply(f.Columns), Key: apply(f.Key)}
}

// Take returns the given rows, as Vector.Take does.
func (f Frame) Take(rows []int32) Frame {
	padded := hasNegative(rows)
	return f.each(len(rows), func(v *Vector) *Vector { return v.take(rows, padded) })
}

// Keep is Take for rows that are ascending and distinct.
func (f Frame) Keep(rows []int32) Frame {
	if len(rows) == f.Len {
		return f
	}
	return f.Take(rows)
}

// Without returns all rows but some, which are ascending and distinct.
func (f Frame) Without(rows []int32) Frame {
	if len(rows) == 0 {
		return f
	}
	return f.Where(func(row int) bool {
		gone := len(rows) > 0 && int(rows[0]) == row
		if gone {
			rows = rows[1:]
		}
		return !gone
	})
}

// Where returns the rows for which keep is true.
func (f Frame) Where(keep func(row int) bool) Frame {
	rows := make([]int32, 0, f.Len)
	for i := range f.Len {
		if keep(i) {
			rows = append(rows, int32(i))
		}
	}
	return f.Keep(rows)
}

// Slice returns rows from up to to, without copying.
func (f Frame) Slice(from, to int) Frame {
	return f.each(to-from, func(v *Vector) *Vector { return v.Slice(from, to) })
}

// Append copies src's rows onto f, which began as the zero Frame.
func (f *Frame) Append(src Frame) {
	if f.Len == 0 {
		*f = src.each(0, func(v *Vector) *Vector { return New(v.Type) })
	}
	if src.Len == 0 {
		return
	}
	from := src.Vectors()
	for i, v := range f.Vectors() {
		if v != nil {
			v.Append(from[i])
		}
	}
	f.Len += src.Len
}

// Concat joins frames of one shape, end to end.
func Concat(frames []Frame) Frame {
	if len(frames) == 1 {
		return frames[0]
	}
	var out Frame
	full := make([]Frame, 0, len(frames))
	for _, f := range frames {
		if f.Len > 0 {
			full, out.Len = append(full, f), out.Len+f.Len
		}
	}
	if out.Len == 0 {
		for _, f := range frames {
			out.Append(f)
		}
		return out
	}
	return byColumn(full, out.Len, func(vectors []*Vector) *Vector { return concat(out.Len, vectors) })
}

// concat keeps text in dictionaries, if all of it is.
func concat(rows int, vectors []*Vector) *Vector {
	out, entries := New(vectors[0].Type), 0
	for _, v := range vectors {
		if entries += v.Entries(); v.Codes == nil || entries > rows {
			for _, v := range vectors {
				out.Append(v)
			}
			return out
		}
	}
	codes := make([]int32, 0, rows)
	var nulls []bool
	for _, v := range vectors {
		if v.Nulls != nil {
			nulls = append(append(nulls, make([]bool, len(codes)-len(nulls))...), v.Nulls...)
		}
		for _, code := range v.Codes {
			codes = append(codes, code+int32(out.Len))
		}
		out.Append(v.EntryList())
	}
	if out.Len, out.Codes = rows, codes; nulls != nil {
		out.Nulls = append(nulls, make([]bool, rows-len(nulls))...)
	}
	return out
}

// Vectors returns the columns, then the key's.
func (f Frame) Vectors() []*Vector { return slices.Concat(f.Columns, f.Key) }

// Pick returns the columns at the given positions.
func (f Frame) Pick(positions []int) []*Vector {
	out := make([]*Vector, len(positions))
	for i, p := range positions {
		out[i] = f.Columns[p]
	}
	return out
}

// Size estimates the bytes that the rows take.
func (f Frame) Size() int {
	size := 0
	for _, v := range f.Vectors() {
		if v != nil {
			size += v.Size()
		}
	}
	return size
}

// Sequence returns the rows 0 to n-1.
func Sequence(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// AppendRows is Append for a few rows of src, from up to to.
func (f *Frame) AppendRows(src Frame, from, to int) {
	if f.Len == 0 {
		f.Append(src.Slice(0, 0))
	}
	for _, pair := range [2][2][]*Vector{{f.Columns, src.Columns}, {f.Key, src.Key}} {
		for c, v := range pair[0] {
			for i := from; i < to && v != nil; i++ {
				v.AppendRow(pair[1][c], i)
			}
		}
	}
	f.Len += to - from
}

// Differences drops the rows that are removed and added again just as they were.
func Differences(removed, added Frame) (Frame, Frame) {
	if removed.Len == 0 || added.Len == 0 {
		return removed, added
	}
	var keys Index
	keys.Add(added.Key, added.Len) // keys are unique, so the numbers are the rows
	twins := keys.Find(removed.Key, removed.Len)
	unchanged := make([]bool, added.Len)
	removed = removed.Where(func(row int) bool {
		twin := int(twins[row])
		if twin < 0 || CompareRows(removed.Columns, row, added.Columns, twin) != 0 {
			return true
		}
		unchanged[twin] = true
		return false
	})
	return removed, added.Where(func(row int) bool { return !unchanged[row] })
}
