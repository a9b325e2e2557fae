package column

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

var testTypes = []Type{Of(Integer), DecimalOf(38, 2), Of(Double), Of(Text)}

func randomVector(r *rand.Rand, t Type, n int) *Vector {
	v, nulls := New(t), r.IntN(2) == 0
	for range n {
		switch {
		case nulls && r.IntN(5) == 0:
			v.AppendNull()
		case t.Kind == Double:
			v.AppendFloat([]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), -1.5, 5e-324}[r.IntN(7)])
		case t.Kind == Text:
			v.AppendBytes([]byte(strings.Repeat("a", r.IntN(20)) + []string{"", "\x00", "\x00\x01", "é"}[r.IntN(4)]))
		case t.IsWide() && r.IntN(n) == 0:
			v.AppendExact(Int128{Hi: r.Int64N(5) - 2, Lo: 7})
		default:
			v.AppendInt([]int64{math.MinInt64, math.MaxInt64, r.Int64N(60) - 30}[r.IntN(3)])
		}
	}
	return v
}

func TestKeysAndIndexAgreeWithCompareRows(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 60 {
		const n = 80
		var columns []*Vector
		for range 1 + r.IntN(2) {
			columns = append(columns, randomVector(r, testTypes[r.IntN(4)], n))
		}
		var index Index
		added := index.Add(columns, n/2)
		keys, found := Keys(columns, n), index.Find(columns, n)
		for i := range n {
			for j := range n {
				order := CompareRows(columns, i, columns, j)
				if bytes.Compare(keys.Bytes(i), keys.Bytes(j)) != order || j < n/2 && (found[i] == added[j]) != (order == 0) {
					t.Fatalf("rows %x and %x compare as %d", keys.Bytes(i), keys.Bytes(j), order)
				}
			}
		}
	}
}

func TestTakeSliceAndAppendAgreeWithAList(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	list := func(v *Vector) []string { return strings.Fields(show(v))[1:] }
	for i := range 400 {
		typ := testTypes[i%4]
		v := randomVector(r, typ, 10)
		want := list(v)
		for range 8 {
			switch r.IntN(3) {
			case 0:
				var rows []int32
				var next []string
				for range r.IntN(20) {
					row := r.IntN(v.Len+1) - 1
					rows, next = append(rows, int32(row)), append(next, append([]string{"null"}, want...)[row+1])
				}
				v, want = v.Take(rows), next
			case 1:
				from := r.IntN(v.Len + 1)
				v, want = v.Slice(from, v.Len), want[from:]
			default:
				own := randomVector(r, typ, r.IntN(5))
				want = append(list(own), want...)
				own.Append(v)
				v = own
			}
			if got := list(v); strings.Join(got, " ") != strings.Join(want, " ") {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
}

func TestDictionary(t *testing.T) {
	plain := randomVector(rand.New(rand.NewPCG(6, 6)), Of(Text), 3000)
	for _, v := range []*Vector{plain, plain.Take(Sequence(2000)), plain.Slice(5, 2900)} {
		coded := v.Coded()
		if coded.Entries() != 80 || !Identical(coded, v) {
			t.Fatalf("%d entries, or other values", coded.Entries())
		}
		if few := v.Slice(0, 40).Coded(); few != nil {
			t.Errorf("40 rows got a dictionary of %d", few.Entries())
		}
	}
}

// Deleted rows must leave no trace in a file.
func TestADictionaryHasOnlyWhatRowsHold(t *testing.T) {
	plain := New(Of(Text))
	for i := range 300 {
		plain.AppendBytes([]byte([]string{"kept", "secret", "other"}[i%3]))
	}
	rest := Frame{Len: 300, Columns: []*Vector{plain.Coded()}}.Where(func(row int) bool { return row%3 != 1 }).Columns[0]
	if coded := rest.Coded(); string(coded.Data) != "keptother" || !Identical(coded, rest) {
		t.Errorf("the entries are %q", coded.Data)
	}
}
