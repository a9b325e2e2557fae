package main

import (
	"math/bits"
	"math/rand/v2"
	"strconv"
	"time"
)

const randomSeed = 0x51_01ce

// A row is what one row's values are drawn from. It depends on the id alone, so any range of
// rows can be made on any core, in either format, with the same values.
type row struct {
	id     int64
	at     time.Time
	random rand.PCG
}

func (r *row) reset(id int64, at time.Time) {
	r.id, r.at = id, at
	r.random.Seed(randomSeed, uint64(id)*0x9e3779b97f4a7c15)
}

func (r *row) intn(n int) int {
	high, _ := bits.Mul64(r.random.Uint64(), uint64(n))
	return int(high)
}

// putDigits fills dst with the last decimal digits of n.
func putDigits(dst []byte, n int64) {
	for i := len(dst) - 1; i >= 0; i-- {
		dst[i] = '0' + byte(n%10)
		n /= 10
	}
}

func writeID(dst []byte, r *row) []byte { return strconv.AppendInt(dst, r.id, 10) }

func writeTime(dst []byte, r *row) []byte { return r.at.AppendFormat(dst, time.RFC3339) }

func writeFlag(dst []byte, r *row) []byte { return strconv.AppendBool(dst, r.intn(2) == 0) }

func writeSKU(dst []byte, r *row) []byte {
	dst = append(dst, "SKU-0000"...)
	putDigits(dst[len(dst)-4:], int64(r.intn(5000)))
	return dst
}

func writePrice(dst []byte, r *row) []byte {
	cents := int64(100 + r.intn(49_900))
	dst = append(strconv.AppendInt(dst, cents/100, 10), ".00"...)
	putDigits(dst[len(dst)-2:], cents)
	return dst
}

// writeToken appends 64 random bits as 16 letters, which no reader can take for a number.
func writeToken(dst []byte, r *row) []byte {
	n := r.random.Uint64()
	for range 16 {
		dst = append(dst, 'a'+byte(n&15))
		n >>= 4
	}
	return dst
}

func writeNote(dst []byte, r *row) []byte {
	switch r.intn(4) {
	case 0:
		return dst
	case 1:
		return append(dst, remarks[r.intn(len(remarks))]...)
	default:
		return writeToken(dst, r)
	}
}

// writeProse appends about a kilobyte of words.
func writeProse(dst []byte, r *row) []byte {
	dst = append(dst, "In short,"...)
	for range 20 + r.intn(300) {
		dst = append(append(dst, ' '), lexicon[r.intn(len(lexicon))]...)
	}
	return dst
}

func writeItems(dst []byte, r *row) []byte {
	dst = append(dst, '[')
	for range 1 + r.intn(3) {
		dst = writeSKU(append(dst, `{"sku":"`...), r)
		dst = strconv.AppendInt(append(dst, `","quantity":`...), int64(1+r.intn(12)), 10)
		dst = append(dst, "},"...)
	}
	dst[len(dst)-1] = ']'
	return dst
}
