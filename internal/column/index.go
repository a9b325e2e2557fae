package column

import (
	"bytes"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"
)

// Index numbers distinct rows from 0, in the order in which they are first added. Nulls equal each
// other. Every call passes columns of the same types. The zero Index is empty; Find may be called
// concurrently while nothing is added.
type Index struct {
	slots         []slot
	count, hashed int
	keys          *Vector // unless it is a single 64-bit column: each number's bytes

	// These are for a single 64-bit column. Ids tend to lie close together, and those from base on
	// are looked up by their distance from it.
	null        int32   // the null's number plus one
	direct      []int32 // numbers plus one
	base        int64
	least, most int64 // of the values in slots
}

type slot struct {
	key    uint64 // the value of a single 64-bit column, and else a hash
	number int32  // plus one; zero is free
}

// Users choose the keys, so they must not be able to foresee the slots.
var hashSeed = rand.Uint64()

// Len returns how many distinct rows there are.
func (x *Index) Len() int { return x.count }

// Size returns the bytes that the index takes.
func (x *Index) Size() int {
	if x.keys == nil {
		return 16*len(x.slots) + 4*len(x.direct)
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
	number := func(row int) int32 {
		key = AppendKey(key[:0], columns, row)
		return x.probe(xxh3.HashSeed(key, hashSeed), key, add)
	}
	// Rows with the same combination are looked up once.
	combinations, count := combine(columns, numbers)
	known := make([]int32, count) // plus two
	for i := range numbers {
		if !combinations {
			numbers[i] = number(i)
			continue
		}
		c := numbers[i]
		if known[c] == 0 {
			known[c] = number(i) + 2
		}
		numbers[i] = known[c] - 2
	}
	return numbers
}

// combine gives each row a number below count that only equal rows share, if the columns' dictionaries
// and ranges allow fewer combinations than there are rows.
func combine(columns []*Vector, numbers []int32) (ok bool, count int) {
	count = 1
	for _, v := range columns {
		var least, choices int64
		switch {
		case v.Codes != nil:
			choices = int64(v.Entries())
		case v.Ints != nil && v.High == nil && len(numbers) > 0:
			least = slices.Min(v.Ints[:len(numbers)])
			choices = int64(min(uint64(slices.Max(v.Ints[:len(numbers)])-least), math.MaxInt32)) + 1
		default:
			return false, 0
		}
		if int64(count)*(choices+1) > int64(len(numbers)) {
			return false, 0
		}
		for i := range numbers {
			switch {
			case v.IsNull(i):
				numbers[i] += int32(count) * int32(choices)
			case v.Codes != nil:
				numbers[i] += int32(count) * v.Codes[i]
			default:
				numbers[i] += int32(count) * int32(v.Ints[i]-least)
			}
		}
		count *= int(choices) + 1
	}
	return true, count
}

func (x *Index) lookUpInts(v *Vector, numbers []int32, add bool) {
	for i, value := range v.Ints[:len(numbers)] {
		var number *int32
		switch at := uint64(value - x.base); {
		case v.IsNull(i):
			number = &x.null
		case at < uint64(len(x.direct)):
			number = &x.direct[at]
		default:
			numbers[i] = x.probe(uint64(value), nil, add)
			continue
		}
		if *number == 0 && add {
			x.count++
			*number = int32(x.count)
		}
		numbers[i] = *number - 1
	}
}

func (x *Index) probe(key uint64, whole []byte, add bool) int32 {
	if len(x.slots) == 0 {
		if !add {
			return -1
		}
		x.slots = make([]slot, firstSlots)
	}
	for at := x.home(key); ; at = (at + 1) & (len(x.slots) - 1) {
		switch s := &x.slots[at]; {
		case s.number == 0 && !add:
			return -1
		case s.number == 0:
			x.count++
			*s = slot{key, int32(x.count)}
			x.added(int64(key), whole)
			return int32(x.count) - 1
		case s.key == key && (x.keys == nil || bytes.Equal(x.keys.Entry(int(s.number-1)), whole)):
			return s.number - 1
		}
	}
}

const firstSlots = 16

// added follows the filling of a slot.
func (x *Index) added(value int64, whole []byte) {
	if x.hashed++; x.keys != nil {
		x.keys.AppendBytes(whole)
	} else if x.hashed == 1 {
		x.least, x.most = value, value
	} else {
		x.least, x.most = min(x.least, value), max(x.most, value)
	}
	if 2*x.hashed > len(x.slots) && (x.keys != nil || !x.widen()) {
		x.grow()
	}
}

func (x *Index) home(key uint64) int {
	hash := (key ^ hashSeed) * 0x9e3779b97f4a7c15
	at, _ := bits.Mul64((hash^hash>>32)*0xd6e8feb86659fd93, uint64(len(x.slots)))
	return int(at)
}

func (x *Index) grow() {
	old := x.slots
	x.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.number != 0 {
			at := x.home(s.key)
			for x.slots[at].number != 0 {
				at = (at + 1) & (len(x.slots) - 1)
			}
			x.slots[at] = s
		}
	}
}

// widen empties the slots into direct, if that would take no more memory than hashing all values does.
func (x *Index) widen() bool {
	const far = 1 << 61
	first, last := x.least, x.most
	if x.direct != nil {
		first, last = min(first, x.base), max(last, x.base+int64(len(x.direct))-1)
	}
	if first < -far || last > far || last-first > 6*int64(x.count) {
		return false
	}
	room := (last - first) / 2 // on the sides that have overflowed
	if first == x.least {
		first -= room
	}
	if last == x.most {
		last += room
	}
	direct := make([]int32, last-first+1)
	if x.direct != nil {
		copy(direct[x.base-first:], x.direct)
	}
	for _, s := range x.slots {
		if s.number != 0 {
			direct[int64(s.key)-first] = s.number
		}
	}
	x.direct, x.base, x.slots, x.hashed = direct, first, nil, 0
	return true
}
