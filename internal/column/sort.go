package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

// Sorted returns the rows in the order of their keys.
func (f Frame) Sorted() Frame {
	if Ascending(f.Key, f.Len) {
		return f
	}
	return f.Take(f.Order())
}

// Order returns the numbers of the rows in the order of their keys.
func (f Frame) Order() []int32 {
	if Ascending(f.Key, f.Len) {
		return Sequence(f.Len)
	}
	ranks, rows := SortByRank(ranksOf(f.Key[0]), Sequence(f.Len))
	for from, to := 0, 1; from < f.Len; from, to = to, to+1 {
		for to < f.Len && ranks[to] == ranks[from] {
			to++
		}
		if to-from > 1 {
			slices.SortFunc(rows[from:to], func(a, b int32) int { return CompareRows(f.Key, int(a), f.Key, int(b)) })
		}
	}
	return rows
}

// ranksOf gives each row a number. A row with a lower one comes first; equal ones say nothing.
func ranksOf(v *Vector) []uint64 {
	const sign = 1 << 63
	ranks, shared := make([]uint64, v.Len), sharedBytes(v)
	for i := range ranks {
		switch {
		case v.IsNull(i):
			ranks[i] = math.MaxUint64
		case v.Type.IsBytes():
			var start [8]byte
			copy(start[:], v.Bytes(i)[shared:])
			ranks[i] = binary.BigEndian.Uint64(start[:])
		case v.Type.Kind == Double:
			ranks[i] = orderedBits(v.Floats[i])
		case v.High != nil:
			ranks[i] = uint64(v.High[i]) ^ sign
		default:
			ranks[i] = uint64(v.Ints[i]) ^ sign
		}
	}
	return ranks
}

// sharedBytes returns the length of the start that all of v's byte strings have in common.
func sharedBytes(v *Vector) int {
	var start []byte
	for i, seen := 0, false; i < v.Len && v.Type.IsBytes() && (!seen || len(start) > 0); i++ {
		if v.IsNull(i) {
			continue
		}
		text := v.Bytes(i)
		if !seen {
			start, seen = text, true
		}
		if !bytes.HasPrefix(text, start) {
			same := 0
			for same < len(text) && text[same] == start[same] {
				same++
			}
			start = start[:same]
		}
	}
	return len(start)
}

// SortByRank returns ranks in ascending order with their rows, keeping the order of equal ones. It uses
// up both slices, and takes a pass for each byte in which ranks differ.
func SortByRank[R uint32 | uint64](ranks []R, rows []int32) ([]R, []int32) {
	if slices.IsSorted(ranks) {
		return ranks, rows
	}
	var differing R
	for _, rank := range ranks {
		differing |= rank ^ ranks[0]
	}
	nextRanks, nextRows := make([]R, len(ranks)), make([]int32, len(rows))
	for shift := uint(0); differing>>shift != 0; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var places [256]int
		for _, rank := range ranks {
			places[byte(rank>>shift)]++
		}
		before := 0
		for digit, count := range places {
			places[digit], before = before, before+count
		}
		for i, rank := range ranks {
			place := &places[byte(rank>>shift)]
			nextRanks[*place], nextRows[*place] = rank, rows[i]
			*place++
		}
		ranks, nextRanks, rows, nextRows = nextRanks, ranks, nextRows, rows
	}
	return ranks, rows
}
