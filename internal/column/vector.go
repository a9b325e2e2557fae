package column

import (
	"slices"
	"sync/atomic"
)

// Vector is a run of values of one type. Once handed on it is never changed, so vectors share
// their slices freely; only the owner of one that began as New may append to it.
//
// A null's slot holds a valid value that means nothing.
type Vector struct {
	Type  Type
	Len   int
	Nulls []bool // may be nil if there are none; all true for the Null kind

	// Ints holds booleans (0 or 1), integers, unscaled decimals, days since 1970 and microseconds since 1970.
	Ints []int64
	// High holds the upper halves of wide decimals. It may be nil if every value fits 64 bits.
	High   []int64
	Floats []float64

	// Byte strings are entries: entry e is Data[Offsets[e]:Offsets[e+1]]. Row i holds entry i, or,
	// if Codes is not nil, entry Codes[i].
	Data    []byte
	Offsets []int
	Codes   []int32

	// Encoded, if set, is what the vector was read from. A file can take that as it is.
	Encoded interface{ Size() int }

	void    bool // see Void
	entries entryKind
}

// entryKind is what is known of a vector's entries, which saves Coded from finding out.
type entryKind uint8

const (
	distinct entryKind = 1 + iota // no two are equal
	allUsed                       // that, and some row holds each
	varied                        // too few are equal for a dictionary
)

// ofPart returns what still holds of some of the rows.
func (k entryKind) ofPart() entryKind {
	if k == distinct || k == allUsed {
		return distinct
	}
	return 0
}

// New returns an empty vector to append to.
func New(t Type) *Vector {
	v := &Vector{Type: t}
	if t.IsBytes() {
		v.Offsets = []int{0}
	}
	return v
}

// AllNull returns n nulls of type t.
func AllNull(t Type, n int) *Vector {
	v := &Vector{Type: t, Len: n, Nulls: slices.Repeat([]bool{true}, n)}
	switch {
	case t.IsBytes():
		v.Offsets, v.Codes = []int{0, 0}, make([]int32, n)
	case t.Kind == Double:
		v.Floats = make([]float64, n)
	default:
		v.Ints = make([]int64, n)
	}
	return v
}

// voids are the longest vectors of nulls made so far: of integers, doubles and byte strings.
var voids [3]atomic.Pointer[Vector]

// Void is AllNull in memory that is shared, and so must never be written to. A wide table that is
// mostly empty would otherwise cost as much to read as a full one.
func Void(t Type, n int) *Vector {
	shared := &voids[0]
	if t.IsBytes() {
		shared = &voids[2]
	} else if t.Kind == Double {
		shared = &voids[1]
	}
	longest := shared.Load()
	if longest == nil || longest.Len < n {
		longest = AllNull(t, n)
		shared.Store(longest)
	}
	v := longest.Slice(0, n)
	v.Type, v.void = t, true
	return v
}

// FromInts wraps values without nulls.
func FromInts(t Type, values []int64) *Vector {
	return &Vector{Type: t, Len: len(values), Ints: values}
}

// IsNull reports whether row i is null.
func (v *Vector) IsNull(i int) bool { return v.Nulls != nil && v.Nulls[i] }

// Entries returns how many byte strings the rows choose from.
func (v *Vector) Entries() int { return len(v.Offsets) - 1 }

// EntryList returns the entries as rows.
func (v *Vector) EntryList() *Vector {
	return &Vector{Type: v.Type, Len: v.Entries(), Data: v.Data, Offsets: v.Offsets}
}

// Entry returns byte string e.
func (v *Vector) Entry(e int) []byte { return v.Data[v.Offsets[e]:v.Offsets[e+1]] }

// Bytes returns the byte string of row i.
func (v *Vector) Bytes(i int) []byte {
	if v.Codes != nil {
		i = int(v.Codes[i])
	}
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

// Exact returns the unscaled value of row i.
func (v *Vector) Exact(i int) Int128 {
	if v.High == nil {
		return Int128From(v.Ints[i])
	}
	return Int128{Hi: v.High[i], Lo: uint64(v.Ints[i])}
}

// Size estimates the bytes that the rows would take if they shared nothing.
func (v *Vector) Size() int {
	size := 8 * v.Len
	if v.Type.IsBytes() && v.Entries() > 0 {
		size += (v.Offsets[v.Entries()] - v.Offsets[0]) / v.Entries() * v.Len
	}
	return size
}

// Slice returns rows from up to to, without copying.
func (v *Vector) Slice(from, to int) *Vector {
	out := &Vector{
		Type: v.Type, Len: to - from, Data: slices.Clip(v.Data), Offsets: v.Offsets, void: v.void, entries: v.entries.ofPart(),
		Nulls: cut(v.Nulls, from, to), Ints: cut(v.Ints, from, to), High: cut(v.High, from, to),
		Floats: cut(v.Floats, from, to), Codes: cut(v.Codes, from, to),
	}
	if v.Codes == nil {
		out.Offsets = cut(v.Offsets, from, to+1)
	}
	return out
}

func cut[T any](s []T, from, to int) []T {
	if s == nil {
		return nil
	}
	return s[from:to:to]
}

// Take returns the given rows, in that order; -1 gives a null. It may keep rows, which must not
// change afterwards. Byte strings are not copied.
func (v *Vector) Take(rows []int32) *Vector { return v.take(rows, hasNegative(rows)) }

func hasNegative(rows []int32) bool {
	var all int32
	for _, row := range rows {
		all |= row
	}
	return all < 0
}

func (v *Vector) take(rows []int32, padded bool) *Vector {
	if v.void {
		return Void(v.Type, len(rows))
	}
	if v.Len == 0 || len(rows) == 0 {
		return AllNull(v.Type, len(rows))
	}
	out := &Vector{Type: v.Type, Len: len(rows), Data: slices.Clip(v.Data), Offsets: v.Offsets, entries: v.entries.ofPart()}
	if padded {
		out.Nulls = make([]bool, len(rows))
		rows = slices.Clone(rows)
		for i, row := range rows {
			out.Nulls[i] = row < 0 || v.IsNull(int(row))
			rows[i] = max(row, 0)
		}
	} else {
		out.Nulls = Gather(v.Nulls, rows)
	}
	out.Ints, out.High, out.Floats = Gather(v.Ints, rows), Gather(v.High, rows), Gather(v.Floats, rows)
	out.Codes = Gather(v.Codes, rows)
	if v.Type.IsBytes() && v.Codes == nil {
		out.Codes = rows
	}
	return out
}

// With returns v with the given rows holding those of values, in turn.
func (v *Vector) With(rows []int32, values *Vector) *Vector {
	all, picks := New(v.Type), Sequence(v.Len)
	kept := v // what picks counts in
	if v.Codes != nil && v.Nulls == nil {
		kept, picks = v.EntryList(), slices.Clone(v.Codes)
	}
	all.Append(kept)
	all.Append(values)
	for i, row := range rows {
		picks[row] = int32(kept.Len + i)
	}
	return all.Take(picks)
}

// Gather returns the elements of s at the given rows, or nil if s is.
func Gather[T any](s []T, rows []int32) []T {
	if s == nil {
		return nil
	}
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = s[row]
	}
	return out
}

// Coalesce returns a's values, and b's where a has none. They have the same type and length.
func Coalesce(a, b *Vector) *Vector {
	if a.Nulls == nil {
		return a
	}
	out := New(a.Type)
	for i, null := range a.Nulls {
		if null {
			out.AppendRow(b, i)
		} else {
			out.AppendRow(a, i)
		}
	}
	return out
}
