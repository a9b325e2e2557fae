package expr

import (
	"bytes"
	"math"

	"sluice/internal/column"
)

// outcomes is the set of orderings that make a comparison true.
type outcomes int64

const (
	less outcomes = 1 << iota
	equal
	greater
)

var comparisons = map[string]outcomes{
	"=": equal, "==": equal, "<>": less | greater, "!=": less | greater,
	"<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

// holds returns 1 if order, which is -1, 0 or 1, is in the set.
func (o outcomes) holds(order int64) int64 { return int64(o) >> uint((order+1)&3) & 1 }

// align brings nodes to one type, except that exact numbers keep their own: rescaling could fail.
func align(nodes []*node) error {
	t, err := common("compare", nodes)
	if err != nil {
		return err
	}
	for i, n := range nodes {
		if !t.IsExact() || !n.typ.IsExact() {
			if nodes[i], err = cast(n, targetOf(t)); err != nil {
				return err
			}
		}
	}
	return nil
}

func compare(accept outcomes, left, right *node) (*node, error) {
	args := []*node{left, right}
	if err := align(args); err != nil {
		return nil, err
	}
	return apply("comparison", booleanType, func(args []*column.Vector, n int) (*column.Vector, error) {
		return &column.Vector{Ints: accept.test(args, n), Nulls: nullsOf(args, n)}, nil
	}, args...), nil
}

func bindDistinct(name string, args []*node) (*node, error) {
	if err := align(args); err != nil {
		return nil, err
	}
	return applyToNulls(name, booleanType, func(args []*column.Vector, n int) (*column.Vector, error) {
		out := (less | greater).test(args, n)
		for i, null := range nullsOf(args, n) {
			if r := (row{args, i}); null {
				out[i] = bit(r.isNull(0) != r.isNull(1))
			}
		}
		return &column.Vector{Ints: out}, nil
	}, args...), nil
}

func bindBetween(_ string, args []*node) (*node, error) {
	return share(args[0], func(x *node) (*node, error) {
		above, err := compare(greater|equal, x, args[1])
		if err != nil {
			return nil, err
		}
		below, err := compare(less|equal, x, args[2])
		if err != nil {
			return nil, err
		}
		return bindAnd("between", []*node{above, below})
	})
}

// test compares two aligned vectors without regard to nulls.
func (o outcomes) test(args []*column.Vector, n int) []int64 {
	out := make([]int64, n)
	switch t := args[0].Type; {
	case t.IsBytes():
		o.testText(out, args)
	case t == doubleType:
		o.testFloats(out, args[0].Floats, args[1].Floats)
	default:
		if x, y, ok := sameScale(args[0], args[1]); ok {
			o.testInts(out, x, y)
			break
		}
		for i := range out {
			r := row{args, i}
			out[i] = o.holds(int64(compareExact(r.exact(0), r.scale(0), r.exact(1), r.scale(1))))
		}
	}
	return out
}

func (o outcomes) testInts(out, x, y []int64) {
	mx, my := maskOf(x), maskOf(y)
	for i := range out {
		a, b := x[i&mx], y[i&my]
		out[i] = o.holds(bit(a > b) - bit(a < b))
	}
}

// testFloats puts NaN above every other value, and equal to itself.
func (o outcomes) testFloats(out []int64, x, y []float64) {
	mx, my := maskOf(x), maskOf(y)
	for i := range out {
		a, b := x[i&mx], y[i&my]
		out[i] = o.holds(bit(a > b) - bit(a < b) + bit(math.IsNaN(a)) - bit(math.IsNaN(b)))
	}
}

func (o outcomes) testText(out []int64, args []*column.Vector) {
	x, y := args[0], args[1]
	b := y.Bytes(0)
	ordered := o != equal && o != less|greater
	for i := range out {
		a := x.Bytes(min(i, x.Len-1))
		if y.Len > 1 {
			b = y.Bytes(i)
		}
		if ordered {
			out[i] = o.holds(int64(bytes.Compare(a, b)))
		} else {
			out[i] = o.holds(bit(!bytes.Equal(a, b)))
		}
	}
}
