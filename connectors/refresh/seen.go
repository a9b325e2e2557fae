package refresh

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// seenRow stands for a row within the lookback.
type seenRow struct {
	// group is a hash of its key and of what identifies it, and row one of all its values.
	group, row uint64
	at         float64 // see keyed
}

const seenRowBytes = 24

func compareSeen(a, b seenRow) int {
	return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.row, b.row))
}

// encodeSeen sorts the rows. Its bytes are part of the store's format, and so are the hashes.
func encodeSeen(rows []seenRow) []byte {
	slices.SortFunc(rows, compareSeen)
	data := make([]byte, 0, len(rows)*seenRowBytes)
	for _, s := range rows {
		for _, word := range [...]uint64{s.group, s.row, math.Float64bits(s.at)} {
			data = binary.LittleEndian.AppendUint64(data, word)
		}
	}
	return data
}

func decodeSeen(data []byte) []seenRow {
	rows, word := make([]seenRow, 0, len(data)/seenRowBytes), binary.LittleEndian.Uint64
	for one := range slices.Chunk(data, seenRowBytes) {
		rows = append(rows, seenRow{word(one), word(one[8:]), math.Float64frombits(word(one[16:]))})
	}
	return rows
}
