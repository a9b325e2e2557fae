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

// placesOf has a bit for each of the first 64 bytes of data that is a or b, which are ASCII, and one for data's end.
func placesOf(data []byte, a, b byte) uint64 {
	if len(data) < 64 {
		var padded [64]byte
		copy(padded[:], data)
		return placesOf(padded[:], a, b)&(1<<len(data)-1) | 1<<len(data)
	}
	window, as, bs := (*[64]byte)(data), eachByte*uint64(a), eachByte*uint64(b)
	return eitherOf(window[0:], as, bs) | eitherOf(window[8:], as, bs)<<8 |
		eitherOf(window[16:], as, bs)<<16 | eitherOf(window[24:], as, bs)<<24 |
		eitherOf(window[32:], as, bs)<<32 | eitherOf(window[40:], as, bs)<<40 |
		eitherOf(window[48:], as, bs)<<48 | eitherOf(window[56:], as, bs)<<56
}

// eitherOf has a bit for each of eight bytes that equals its like in as or in bs.
func eitherOf(data []byte, as, bs uint64) uint64 {
	const lowBits, gather = ^uint64(highBits), 0x0002040810204081
	word := binary.LittleEndian.Uint64(data)
	low := word & lowBits
	return highBits &^ (((low^as)+lowBits)&((low^bs)+lowBits) | word) * gather >> 56
}

// wordAt returns the eight bytes from i, with zeros past the end.
func wordAt(data []byte, i int) uint64 {
	if i+8 <= len(data) {
		return binary.LittleEndian.Uint64(data[i : i+8 : i+8])
	}
	var word uint64
	for at := len(data) - 1; at >= i; at-- {
		word = word<<8 | uint64(data[at])
	}
	return word
}

// byteAt returns 0 past the end.
func byteAt(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

// firstMarked returns how many bytes lie before the first with its high bit set: 8 if none has.
func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// plainText returns how many bytes of a word come before a quote, a backslash or a control character.
func plainText(word uint64) int {
	// Flipping one bit makes the quote the next after the control characters.
	return firstMarked(below(word^eachByte*2, ' '+1) | below(word^eachByte*'\\', 1))
}

// leadingDigits returns how many digits a word starts with.
func leadingDigits(word uint64) int {
	values := word ^ eachByte*'0'
	return firstMarked((values + eachByte*(0x80-10) | values) & highBits)
}
