package table

import "slices"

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
