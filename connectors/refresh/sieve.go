package refresh

import (
	"fmt"
	"math"
	"slices"

	"sluice/connectors"
	"sluice/internal/column"
)

// sieve lets through the rows that have not landed before.
//
// A row that is not as it was seen is either new or updated. A merge takes both. Otherwise it counts
// as updated if a row of its group has vanished, which is known only once all have been read.
type sieve struct {
	keying
	from    limit
	merge   bool
	current bool // its key is the one that the source is asked by
	// edited says that the source's settings have changed, and shape is what its columns were.
	edited bool
	shape  string

	seen []seenRow // sorted
	// taken counts, at the first of equal rows, how many of them the source still has. groups has,
	// at the first row of a group, what has come of it.
	taken   []int32
	groups  []groupTally
	highest float64
	// doubtful are the rows that wait for the end.
	doubtful []doubtfulRows
	filtered bool
}

type groupTally struct{ same, other int32 }

type doubtfulRows struct {
	keyed
	groups []int
}

func newSieve(c course, seen []seenRow, merge bool) *sieve {
	mark := c.since
	s := &sieve{
		keying: keying{mark.Key, mark.Kind, splitNames(mark.Identity)}, from: limitOf(mark), merge: merge,
		current: mark.Key == c.key, edited: mark.Query != c.query, shape: mark.Shape,
		seen: seen, taken: make([]int32, len(seen)), groups: make([]groupTally, len(seen)), highest: math.Inf(-1),
	}
	for _, row := range seen {
		if !math.IsInf(row.at, 1) {
			s.highest = max(s.highest, row.at)
		}
	}
	return s
}

// rekeyed finds the keys of the column that the watermark is of, after the key column was changed.
func (s *sieve) rekeyed(rows connectors.Rows) (keyed, error) {
	if rows.Filtered && s.kind == column.Text {
		return keyed{}, fmt.Errorf("only the source knows the order of the former key_column %q; run `sluice refresh --full`", s.name)
	}
	rows.Keys, rows.Filtered = nil, false
	k, err := s.of(rows)
	if err != nil {
		err = fmt.Errorf("the former key_column is needed once more, to tell what is new; else run `sluice refresh --full`: %w", err)
	}
	return k, err
}

func (s *sieve) sift(k keyed) (_ connectors.Rows, err error) {
	if !s.current {
		if k, err = s.rekeyed(k.Rows); err != nil {
			return k.Rows, err
		}
	}
	k.identity, s.filtered = s.identity, s.filtered || k.Filtered // the one that the rows were seen by
	var fresh, doubtful []int32
	var groups []int
	hash := k.hasher()
	for row := range k.Len {
		if !s.from.admits(k, row) {
			continue
		}
		if at := k.at[row]; at > s.highest && !math.IsInf(at, 1) {
			fresh = append(fresh, int32(row))
			continue
		}
		h := hash(row)
		group, size := s.group(h.group)
		switch {
		case size > 0 && s.match(h):
			s.groups[group].same++
			continue
		case size > 0:
			s.groups[group].other++
		}
		if size == 0 || s.merge || int(s.groups[group].other) > size {
			fresh = append(fresh, int32(row))
		} else {
			doubtful, groups = append(doubtful, int32(row)), append(groups, group)
		}
	}
	if doubtful != nil {
		s.doubtful = append(s.doubtful, doubtfulRows{k.keep(doubtful), groups})
	}
	return k.keep(fresh).Rows, nil
}

// group returns where a group's rows start, and how many there are.
func (s *sieve) group(hash uint64) (first, size int) {
	first, _ = slices.BinarySearchFunc(s.seen, seenRow{group: hash}, compareSeen)
	end, _ := slices.BinarySearchFunc(s.seen[first:], hash, func(row seenRow, hash uint64) int {
		if row.group == hash {
			return -1
		}
		return 1
	})
	return first, end
}

func (s *sieve) match(h seenRow) bool {
	first, found := slices.BinarySearchFunc(s.seen, h, compareSeen)
	if !found {
		return false
	}
	next := first + int(s.taken[first])
	if next == len(s.seen) || compareSeen(s.seen[next], h) != 0 {
		return false
	}
	s.taken[first]++
	return true
}

// finish lands the doubtful rows, but for those that are plainly updates. Where an update cannot be
// told from a new row, landing it loses nothing.
func (s *sieve) finish(land func(connectors.Rows) error, count func(what string, n int)) error {
	unsure := map[int]int{}
	for _, d := range s.doubtful {
		reshaped := s.edited || shape(d.Rows) != s.shape
		rows := d.where(func(row int) bool {
			group := d.groups[row]
			_, size := s.group(s.seen[group].group)
			vanished := size - int(s.groups[group].same)
			other := int(s.groups[group].other)
			if other <= vanished && (reshaped || d.identified(row) || size == 1 && !d.onADay(row)) {
				return false
			}
			unsure[group] = min(other, vanished)
			return true
		})
		if err := land(rows.Rows); err != nil {
			return err
		}
	}
	for _, n := range unsure {
		count("rows may have come a second time, because an update cannot be told from a new row; set primary_key", n)
	}
	return nil
}

// onADay reports whether a row's key is a whole day, which rows that are not the same are likely to share.
func (k keyed) onADay(row int) bool {
	return k.key.Type.IsTime() && math.Mod(k.at[row], secondsPerDay) == 0
}

// absent returns the rows of the groups that the source did not give this time, as it may again. One
// with no key is forgotten if it is surely gone, or if a merge makes its return harmless.
func (s *sieve) absent() (rows []seenRow) {
	for at := 0; at < len(s.seen); {
		_, size := s.group(s.seen[at].group)
		if s.groups[at] == (groupTally{}) && (!s.filtered && !s.merge || !math.IsInf(s.seen[at].at, 1)) {
			rows = append(rows, s.seen[at:at+size]...)
		}
		at += size
	}
	return rows
}
