package column

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomColumns(r *rand.Rand, n int) (columns []*Vector) {
	for range 1 + r.IntN(2) {
		columns = append(columns, randomVector(r, testTypes[r.IntN(4)], n))
	}
	return columns
}

func TestOrderAndSeekAgreeWithCompareRows(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for range 300 {
		n := 1 + r.IntN(300)
		f := Frame{Len: n, Key: randomColumns(r, n)}
		want := Sequence(n)
		slices.SortStableFunc(want, func(a, b int32) int { return CompareRows(f.Key, int(a), f.Key, int(b)) })
		sorted := f.Sorted()
		if same := EqualRows(sorted.Key, 0, f.Take(want).Key, 0, n); same != n || !Ascending(sorted.Key, n) {
			t.Fatalf("row %d of %s is out of place", same, show(sorted.Key[0]))
		}
		if !slices.Equal(slices.Sorted(slices.Values(f.Order())), Sequence(n)) {
			t.Fatal("the order does not have each row once")
		}
		target := r.IntN(n)
		first := slices.IndexFunc(want, func(row int32) bool { return CompareRows(f.Key, int(row), f.Key, target) >= 0 })
		if from, to := r.IntN(first+1)-1, first+r.IntN(n-first+1); Seek(sorted.Key, from, to, f.Key, target) != first {
			t.Fatalf("seeking from %d to %d missed row %d", from, to, first)
		}
	}
}

func TestEqualRowsStopsAtTheFirstDifference(t *testing.T) {
	a, b := FromInts(Of(Integer), []int64{1, 2, 3, 4}), FromInts(Of(Integer), []int64{0, 1, 2, 9, 4})
	if same := EqualRows([]*Vector{a, a}, 0, []*Vector{b, b}, 1, 4); same != 2 {
		t.Errorf("%d rows are equal, want 2", same)
	}
}

// Whether values are near each other decides how the index keeps them, and that may change at any time.
func TestIndexAgreesWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	for name, next := range map[string]func(i int64) int64{
		"ascending":  func(i int64) int64 { return i },
		"descending": func(i int64) int64 { return -3 * i },
		"shuffled":   func(int64) int64 { return r.Int64N(9000) - 100 },
		"sparse":     func(int64) int64 { return r.Int64() },
		"outliers":   func(i int64) int64 { return []int64{i, i, i, i << 30}[i/1000%4] },
		"extreme":    func(i int64) int64 { return []int64{math.MinInt64 + i, math.MaxInt64 - i}[i/3000%2] },
	} {
		var index Index
		want := map[int64]int32{}
		for i := int64(0); i < 20_000; {
			values := make([]int64, 1+r.IntN(400))
			for at := range values {
				values[at], i = next(i), i+1
			}
			columns := []*Vector{FromInts(Of(Integer), values)}
			for at, found := range index.Find(columns, len(values)) {
				if number, known := want[values[at]]; known && found != number || !known && found != -1 {
					t.Fatalf("%s: %d was found as %d", name, values[at], found)
				}
			}
			for at, number := range index.Add(columns, len(values)) {
				if _, known := want[values[at]]; !known {
					want[values[at]] = int32(len(want))
				}
				if number != want[values[at]] {
					t.Fatalf("%s: %d was added as %d, want %d", name, values[at], number, want[values[at]])
				}
			}
		}
		if index.Size() > 80*len(want) {
			t.Errorf("%s: %d values take %d bytes", name, len(want), index.Size())
		}
	}
}

func TestIndexNumbersCombinationsAsItDoesRows(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 9))
	for range 20 {
		const n = 3000
		text, small := randomVector(r, Of(Text), n), New(Of(Date))
		for range n {
			if r.IntN(9) == 0 {
				small.AppendNull()
			} else {
				small.AppendInt(r.Int64N(7) - 3)
			}
		}
		var plain, coded Index
		want := plain.Add([]*Vector{text, small}, n/2)
		if !slices.Equal(coded.Add([]*Vector{text.Coded(), small}, n/2), want) ||
			!slices.Equal(coded.Find([]*Vector{text.Coded(), small}, n), plain.Find([]*Vector{text, small}, n)) {
			t.Fatal("a dictionary changed the numbers")
		}
	}
}

func TestConcatAndWithKeepValues(t *testing.T) {
	r := rand.New(rand.NewPCG(10, 10))
	for i := range 80 {
		typ := testTypes[i%4]
		var frames []Frame
		want := New(typ)
		for range 1 + r.IntN(4) {
			v := randomVector(r, typ, 400*r.IntN(3))
			want.Append(v)
			if frames = append(frames, Frame{Len: v.Len, Columns: []*Vector{v}}); i%8 < 4 {
				frames[len(frames)-1] = frames[len(frames)-1].Coded()
			}
		}
		got := Concat(frames).Columns[0]
		if got.Len != want.Len || !Identical(got, want) {
			t.Fatalf("got %s, want %s", show(got), show(want))
		}
		if got.Len == 0 {
			continue
		}
		values := randomVector(r, typ, 2)
		changed := got.With([]int32{0, 5}, values)
		if !Identical(changed.Take([]int32{0, 5}), values) || !Identical(changed.Slice(6, got.Len), want.Slice(6, got.Len)) {
			t.Fatalf("got %s", show(changed))
		}
	}
}

func TestLongTextsAreSortedInLinearTime(t *testing.T) {
	v := New(Of(Text))
	for _, middle := range []string{"c", "b"} {
		v.AppendBytes([]byte(strings.Repeat("a", 8<<20) + middle + strings.Repeat("z", 8<<20)))
	}
	if order := (Frame{Len: 2, Key: []*Vector{v}}).Order(); !slices.Equal(order, []int32{1, 0}) {
		t.Errorf("the order is %v", order)
	}
}
