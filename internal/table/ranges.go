package table

import (
	"cmp"
	"slices"
)

// Ranges is an ascending set of row ids: pairs of the first and the last.
type Ranges [][2]int64

// Count returns how many ids there are.
func (r Ranges) Count() int64 {
	var count int64
	for _, pair := range r {
		count += pair[1] - pair[0] + 1
	}
	return count
}

// With returns r and the ids from first to last, which are above all of r's.
func (r Ranges) With(first, last int64) Ranges {
	r = slices.Clone(r)
	if n := len(r) - 1; n >= 0 && r[n][1]+1 == first {
		r[n][1] = last
		return r
	}
	return append(r, [2]int64{first, last})
}

// Slice returns n ids, after skipping some.
func (r Ranges) Slice(skip, n int64) (out Ranges) {
	for _, pair := range r {
		if first := pair[0] + skip; first <= pair[1] && n > 0 {
			last := min(pair[1], first+n-1)
			out, n = append(out, [2]int64{first, last}), n-(last-first+1)
		}
		skip = max(0, skip-(pair[1]-pair[0]+1))
	}
	return out
}

// joined sorts pairs that do not overlap, and joins those that touch.
func (r Ranges) joined() (out Ranges) {
	slices.SortFunc(r, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	for _, pair := range r {
		if last := len(out) - 1; last >= 0 && out[last][1]+1 == pair[0] {
			out[last][1] = pair[1]
		} else {
			out = append(out, pair)
		}
	}
	return out
}

// from returns the pairs that end at an id or later.
func (r Ranges) from(id int64) Ranges {
	at, _ := slices.BinarySearchFunc(r, id, func(pair [2]int64, id int64) int { return cmp.Compare(pair[1], id) })
	return r[at:]
}

// Has reports whether an id is in the set.
func (r Ranges) Has(id int64) bool { return r.Within(id, id) }

// Within reports whether the set has an id from first to last.
func (r Ranges) Within(first, last int64) bool {
	r = r.from(first)
	return len(r) > 0 && r[0][0] <= last
}

// Holds reports whether the set may have some of a file's ids, and whether it surely has all.
func (r Ranges) Holds(f *File) (some, all bool) {
	all = true
	for _, pair := range f.IDs {
		rest := r.from(pair[0])
		some = some || len(rest) > 0 && rest[0][0] <= pair[1]
		all = all && len(rest) > 0 && rest[0][0] <= pair[0] && rest[0][1] >= pair[1]
	}
	return some, all
}

// list returns n ids, after skipping some.
func (r Ranges) list(skip int64, n int) []int64 {
	ids := make([]int64, 0, n)
	for _, pair := range r.Slice(skip, int64(n)) {
		for id := pair[0]; id <= pair[1]; id++ {
			ids = append(ids, id)
		}
	}
	return ids
}
