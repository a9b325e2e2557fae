package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

// repeatsEnough is how many rows an entry must serve, on average, for a dictionary to pay.
const repeatsEnough = 4

// Coded returns v's byte strings as Codes into distinct entries, each of which some row holds.
// It is nil if they do not repeat enough, or all are null.
func (v *Vector) Coded() *Vector {
	switch {
	case v.entries == allUsed:
		return v
	case v.entries == varied:
		return nil
	case v.Codes != nil && v.Entries() <= repeatsEnough*v.Len:
		return v.recoded()
	}
	d, out := newDictionary(v.Type, v.Len), &Vector{Len: v.Len, Nulls: v.Nulls, Codes: make([]int32, v.Len)}
	defer d.release()
	for from, to := range d.stretches() {
		for i := from; i < to; i++ {
			if !v.IsNull(i) {
				out.Codes[i] = d.code(v.Bytes(i))
			}
		}
	}
	return d.finish(out)
}

// Coded returns the frame with its text in the form that Vector.Coded gives, where that pays.
func (f Frame) Coded() Frame {
	return f.each(f.Len, func(v *Vector) *Vector {
		if !v.Type.IsBytes() {
			return v
		}
		return cmp.Or(v.Coded(), v)
	})
}

// MarkCoded says that v, which its caller has just made, is as Coded returns it.
func (v *Vector) MarkCoded() { v.entries = allUsed }

// recoded looks at each entry once, however many rows hold it.
func (v *Vector) recoded() *Vector {
	codes := make([]int32, v.Entries()) // by entry; at first, whether a row holds it
	for i, e := range v.Codes {
		if !v.IsNull(i) {
			codes[e] = 1
		}
	}
	if v.entries == distinct && v.Entries() <= v.Len/repeatsEnough && !slices.Contains(codes, 0) {
		whole := *v
		whole.MarkCoded()
		return &whole
	}
	d := newDictionary(v.Type, len(codes))
	defer d.release()
	d.most = v.Len / repeatsEnough
	for from, to := range d.stretches() {
		for e := from; e < to; e++ {
			if codes[e] != 0 && v.entries == distinct {
				codes[e] = d.add(v.Entry(e))
			} else if codes[e] != 0 {
				codes[e] = d.code(v.Entry(e))
			}
		}
	}
	if d.hopeless {
		return nil
	}
	return d.finish(&Vector{Len: v.Len, Nulls: v.Nulls, Codes: Gather(codes, v.Codes)})
}

// dictionary numbers the distinct values among some byte strings.
type dictionary struct {
	of          Type
	entries     [][]byte // copied only once they have proved worth having
	count, most int      // of the strings, and of the entries that are worth having
	hopeless    bool

	slots []int32 // codes plus one; zero is free
	keys  []entryKey
}

// entryKey holds a string of up to 15 bytes with its length, and of a longer one its hash.
type entryKey struct{ low, high uint64 }

var dictionaries = sync.Pool{New: func() any { return new(dictionary) }}

func newDictionary(t Type, count int) *dictionary {
	d := dictionaries.Get().(*dictionary)
	*d = dictionary{of: t, entries: d.entries[:0], count: count, most: count / repeatsEnough, slots: d.slots, keys: d.keys[:0]}
	d.resize(512)
	return d
}

func (d *dictionary) release() {
	clear(d.entries)
	dictionaries.Put(d)
}

// stretches yields the strings to code, a range at a time. It gives up on finding too many entries, or
// new ones at a steady rate that would make too many.
func (d *dictionary) stretches() iter.Seq2[int, int] {
	const trial = 2048
	return func(yield func(from, to int) bool) {
		early := 0 // how many the first trial found
		for from, step := 0, min(trial, d.most+1); from < d.count && !d.hopeless && yield(from, min(from+step, d.count)); from += step {
			found := len(d.entries)
			if from == 0 {
				early = found
			}
			d.hopeless = found > d.most || from == trial && 10*(found-early) > 9*early && (found-early)*(d.count/trial) > d.most
		}
	}
}

// finish gives the entries to a vector that has its codes, unless they are not worth having.
func (d *dictionary) finish(v *Vector) *Vector {
	if d.hopeless || len(d.entries) == 0 {
		return nil
	}
	v.Type, v.Offsets, v.entries = d.of, make([]int, len(d.entries)+1), allUsed
	for e, text := range d.entries {
		v.Offsets[e+1] = v.Offsets[e] + len(text)
	}
	v.Data = bytes.Join(d.entries, nil)
	return v
}

func (d *dictionary) add(text []byte) int32 {
	d.entries = append(d.entries, text)
	return int32(len(d.entries) - 1)
}

func (d *dictionary) code(text []byte) int32 {
	const long = 0xff << 56
	var key entryKey
	if n := uint(len(text)); n >= 16 {
		key = entryKey{xxh3.HashSeed(text, hashSeed), long}
	} else {
		whole := text
		if cap(text) < 16 {
			var padded [16]byte
			whole = append(padded[:0], text...)
		}
		whole = whole[:16]
		key.low = binary.LittleEndian.Uint64(whole) & byteMasks[n][0]
		key.high = binary.LittleEndian.Uint64(whole[8:])&byteMasks[n][1] | uint64(n)<<56
	}
	for at := d.home(key); ; at = (at + 1) & (len(d.slots) - 1) {
		code := d.slots[at] - 1
		if code < 0 {
			d.keys = append(d.keys, key)
			if d.slots[at] = int32(len(d.keys)); 4*len(d.keys) > len(d.slots) {
				d.resize(4 * len(d.slots))
			}
			return d.add(text)
		}
		if d.keys[code] == key && (key.high != long || bytes.Equal(d.entries[code], text)) {
			return code
		}
	}
}

func (d *dictionary) home(key entryKey) int {
	a, b := bits.Mul64(key.low^hashSeed, key.high^hashSeed^0x9e3779b97f4a7c15)
	return int((a^b)*0xd6e8feb86659fd93>>32) & (len(d.slots) - 1)
}

func (d *dictionary) resize(slots int) {
	d.slots = append(d.slots[:0], make([]int32, slots)...)
	for code, key := range d.keys {
		at := d.home(key)
		for d.slots[at] != 0 {
			at = (at + 1) & (slots - 1)
		}
		d.slots[at] = int32(code + 1)
	}
}

// byteMasks keep the first n of 16 bytes.
var byteMasks = func() (masks [16][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()
