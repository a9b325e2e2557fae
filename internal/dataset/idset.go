package dataset

import (
	"maps"
	"slices"

	"sluice/internal/table"
)

// idSet is a set of row ids: a bit for each, in pages that exist only where some id has been.
type idSet map[int64]*[pageIDs / 64]uint64

const pageIDs = 1 << 15

// toggle adds an id that the set lacks, and removes one that it has.
func (s idSet) toggle(id int64) {
	page := s[id/pageIDs]
	if page == nil {
		page = new([pageIDs / 64]uint64)
		s[id/pageIDs] = page
	}
	page[id%pageIDs/64] ^= 1 << (id % 64)
}

// Has reports whether an id is in the set.
func (s idSet) Has(id int64) bool {
	page := s[id/pageIDs]
	return page != nil && page[id%pageIDs/64]>>(id%64)&1 == 1
}

// Within reports whether the set has an id from first to last.
func (s idSet) Within(first, last int64) bool {
	for id := first; id <= last; {
		switch page := s[id/pageIDs]; {
		case page == nil:
			id += pageIDs - id%pageIDs
		case page[id%pageIDs/64] == 0:
			id += 64 - id%64
		case s.Has(id):
			return true
		default:
			id++
		}
	}
	return false
}

func (s idSet) ranges() (ids table.Ranges) {
	for _, page := range slices.Sorted(maps.Keys(s)) {
		for id := page * pageIDs; id < (page+1)*pageIDs; id++ {
			if last := len(ids) - 1; s.Has(id) && last >= 0 && ids[last][1]+1 == id {
				ids[last][1] = id
			} else if s.Has(id) {
				ids = append(ids, [2]int64{id, id})
			}
		}
	}
	return ids
}
