package ingest

import (
	"encoding/binary"
	"math/bits"
)

// These search eight bytes at a time. Fields are short, so a call to the library's search would
// cost more than it saves.
const (
	eachByte = 0x0101010101010101
	highBits = 0x8080808080808080
)

// below has the high bit set in the first byte of word that is less than n, and in none before it.
func below(word uint64, n byte) uint64 { return (word - eachByte*uint64(n)) &^ word & highBits }

// nextOf returns the first place from i that holds a or b, or len(data).
func nextOf(data []byte, i int, a, b byte) int {
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		if found := below(word^eachByte*uint64(a), 1) | below(word^eachByte*uint64(b), 1); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] != a && data[i] != b {
		i++
	}
	return i
}

// nextInString returns the first place from i that holds a quote, a backslash or a control
// character, or len(data).
func nextInString(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		if found := below(word^eachByte*'"', 1) | below(word^eachByte*'\\', 1) | below(word, ' '); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] != '"' && data[i] != '\\' && data[i] >= ' ' {
		i++
	}
	return i
}
