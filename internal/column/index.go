package column

import (
	"bytes"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// Index numbers distinct rows from 0, in the order in which they are first added. Nulls equal each
// other. Every call passes columns of the same types. The zero Index is empty; Find may be called
// concurrently while nothing is added.
type Index struct {
	slots []slot
	count int
	null  int32   // for a single 64-bit column: the null's number plus one
	keys  *Vector // for anything else: each number's bytes
}

type slot struct {
	hash   uint64 // of a single 64-bit column it is one to one, so it stands for the value
	number int32  // plus one; zero is free
}

// Users choose the keys, so they must not be able to foresee the slots.
var hashSeed = rand.Uint64()

// Len returns how many distinct rows there are.
func (x *Index) Len() int { return x.count }

// Size returns the bytes that the index takes.
func (x *Index) Size() int {
	if x.keys == nil {
		return 16 * len(x.slots)
	}
	return 16*len(x.slots) + x.keys.Size()
}

// Add returns the numbers of the first n rows, giving new rows the next ones.
func (x *Index) Add(columns []*Vector, n int) []int32 { return x.lookUp(columns, n, true) }

// Find returns the numbers of the first n rows, with -1 for one that was never added.
func (x *Index) Find(columns []*Vector, n int) []int32 { return x.lookUp(columns, n, false) }

func (x *Index) lookUp(columns []*Vector, n int, add bool) []int32 {
	numbers := make([]int32, n)
	if len(columns) == 1 && !columns[0].Type.IsBytes() && !columns[0].Type.IsWide() && columns[0].Type.Kind != Double {
		x.lookUpInts(columns[0], numbers, add)
		return numbers
	}
	if add && x.keys == nil {
		x.keys = New(Of(Binary))
	}
	var key []byte
	for i := range numbers {
		key = AppendKey(key[:0], columns, i)
		numbers[i] = x.probe(xxh3.HashSeed(key, hashSeed), key, add)
	}
	return numbers
}

func (x *Index) lookUpInts(v *Vector, numbers []int32, add bool) {
	for i := range numbers {
		if !v.IsNull(i) {
			hash := (uint64(v.Ints[i]) ^ hashSeed) * 0x9e3779b97f4a7c15
			numbers[i] = x.probe((hash^hash>>32)*0xd6e8feb86659fd93, nil, add)
			continue
		}
		if add && x.null == 0 {
			x.count++
			x.null = int32(x.count)
		}
		numbers[i] = x.null - 1
	}
}

func (x *Index) probe(hash uint64, key []byte, add bool) int32 {
	if add && 2*x.count >= len(x.slots) {
		x.grow()
	}
	if len(x.slots) == 0 {
		return -1
	}
	for at := x.home(hash); ; at = (at + 1) & (len(x.slots) - 1) {
		s := &x.slots[at]
		if s.number == 0 {
			if !add {
				return -1
			}
			x.count++
			*s = slot{hash, int32(x.count)}
			if x.keys != nil {
				x.keys.AppendBytes(key)
			}
			return s.number - 1
		}
		if s.hash == hash && (x.keys == nil || bytes.Equal(x.keys.Entry(int(s.number-1)), key)) {
			return s.number - 1
		}
	}
}

func (x *Index) home(hash uint64) int {
	at, _ := bits.Mul64(hash, uint64(len(x.slots)))
	return int(at)
}

func (x *Index) grow() {
	old := x.slots
	x.slots = make([]slot, max(2*len(old), 16))
	for _, s := range old {
		if s.number != 0 {
			at := x.home(s.hash)
			for x.slots[at].number != 0 {
				at = (at + 1) & (len(x.slots) - 1)
			}
			x.slots[at] = s
		}
	}
}
