package column

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// Dictionary returns the distinct byte strings of v, and which one each row holds. It gives up,
// returning nil, on finding more than limit, or new ones at a steady rate that would pass it.
// A null's code means nothing.
func (v *Vector) Dictionary(limit int) (entries *Vector, codes []int32) {
	const trial = 2048
	d := dictionary{entries: New(v.Type), slots: make([]dictionarySlot, 64)}
	early := 0 // how many the first trial found
	codes = make([]int32, v.Len)
	var known []int32 // by v's own entry: the code plus one
	if v.Codes != nil && v.Entries() <= 4*v.Len {
		known = make([]int32, v.Entries())
	}
	for i := range codes {
		switch {
		case v.IsNull(i):
		case known == nil:
			codes[i] = d.code(v.Bytes(i))
		default:
			e := v.Codes[i]
			if known[e] == 0 {
				known[e] = d.code(v.Entry(int(e))) + 1
			}
			codes[i] = known[e] - 1
		}
		if i == trial {
			early = d.entries.Len
		}
		found := d.entries.Len
		if found > limit || i == 2*trial && 10*(found-early) > 9*early && (found-early)*(v.Len/trial) > limit {
			return nil, nil
		}
	}
	return d.entries, codes
}

type dictionary struct {
	entries *Vector
	slots   []dictionarySlot
}

// A string of up to 15 bytes is held in its slot, with its length; of a longer one, its hash is.
type dictionarySlot struct {
	low, high uint64
	code      int32 // plus one; zero is free
}

func (d *dictionary) code(text []byte) int32 {
	const long = 0xff << 56
	var low, high uint64
	if n := uint(len(text)); n < 16 {
		low, high = firstBytes(text)
		high |= uint64(n) << 56
	} else {
		low, high = xxh3.HashSeed(text, hashSeed), long
	}
	for at := d.home(low, high); ; at = (at + 1) & (len(d.slots) - 1) {
		s := &d.slots[at]
		if s.code == 0 {
			d.entries.AppendBytes(text)
			*s = dictionarySlot{low, high, int32(d.entries.Len)}
			if 2*d.entries.Len > len(d.slots) {
				d.grow()
			}
			return int32(d.entries.Len - 1)
		}
		if s.low == low && s.high == high && (high != long || bytes.Equal(d.entries.Entry(int(s.code-1)), text)) {
			return s.code - 1
		}
	}
}

func (d *dictionary) home(low, high uint64) int {
	a, b := bits.Mul64(low^hashSeed, high^hashSeed^0x9e3779b97f4a7c15)
	return int((a^b)*0xd6e8feb86659fd93>>32) & (len(d.slots) - 1)
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots = make([]dictionarySlot, 4*len(old))
	for _, s := range old {
		if s.code != 0 {
			at := d.home(s.low, s.high)
			for d.slots[at].code != 0 {
				at = (at + 1) & (len(d.slots) - 1)
			}
			d.slots[at] = s
		}
	}
}

// firstBytes packs up to 15 bytes into two words, padded with zeros.
func firstBytes(text []byte) (low, high uint64) {
	n := uint(len(text))
	if cap(text) < 16 {
		var padded [16]byte
		copy(padded[:], text)
		return binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])
	}
	text = text[:16]
	return binary.LittleEndian.Uint64(text) & byteMasks[n&15][0], binary.LittleEndian.Uint64(text[8:]) & byteMasks[n&15][1]
}

var byteMasks = func() (masks [16][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()
