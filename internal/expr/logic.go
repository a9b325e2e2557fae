package expr

import (
	"fmt"
	"slices"
	"strings"

	"sluice/internal/column"
)

func condition(name string, n *node) (*node, error) {
	if n.untyped || n.typ == booleanType || n.typ == nullType {
		return coerce(name, n, booleanType)
	}
	return nil, fmt.Errorf("%s needs a condition, not %s; compare it with something", strings.ToUpper(name), n.typ.Name())
}

func bindNot(name string, args []*node) (*node, error) {
	x, err := condition(name, args[0])
	if err != nil {
		return nil, err
	}
	return apply(name, booleanType, mapInts(func(x int64) int64 { return x ^ 1 }), x), nil
}

func bindIsNull(name string, args []*node) (*node, error) {
	return applyToNulls(name, booleanType, func(args []*column.Vector, n int) (*column.Vector, error) {
		out := make([]int64, n)
		for i, null := range args[0].Nulls {
			out[i] = bit(null)
		}
		return &column.Vector{Ints: out}, nil
	}, args...), nil
}

func bindAnd(name string, args []*node) (*node, error) { return connect(name, args, 0) }

func bindOr(name string, args []*node) (*node, error) { return connect(name, args, 1) }

// connect joins conditions of which one with the decisive value settles a row.
func connect(name string, args []*node, decisive int64) (_ *node, err error) {
	for i := range args {
		if args[i], err = condition(name, args[i]); err != nil {
			return nil, err
		}
	}
	return newNode(booleanType, func(s scope) (*column.Vector, error) { return decide(s, args, decisive) }).folded(args...), nil
}

func decide(s scope, args []*node, decisive int64) (*column.Vector, error) {
	out := column.FromInts(booleanType, slices.Repeat([]int64{decisive}, s.n))
	var open []int32 // rows of out that are not settled; nil for all
	var sawNull []bool
	for i, arg := range args {
		v, err := arg.eval(s)
		if err != nil {
			v, err = excuse(s, arg, args[i+1:], decisive, err)
		}
		if err != nil {
			return nil, err
		}
		keep := rowsWhere(v, s.n, decisive, false)
		if len(keep) == 0 {
			return out, nil
		}
		open, s = pick(open, keep), s.narrow(keep)
		if v.Nulls == nil {
			continue
		}
		if sawNull == nil {
			sawNull = make([]bool, out.Len)
		}
		mask := maskOf(v.Nulls)
		for j, at := range open {
			sawNull[at] = sawNull[at] || v.Nulls[int(keep[j])&mask]
		}
	}
	if sawNull != nil {
		out.Nulls = make([]bool, out.Len)
	}
	for _, at := range open {
		if out.Ints[at] = decisive ^ 1; sawNull != nil {
			out.Nulls[at] = sawNull[at]
		}
	}
	return out, nil
}

// excuse evaluates a condition that failed with cause again, a row at a time. A row that fails is
// still settled if one of the later conditions decides it.
func excuse(s scope, failed *node, later []*node, decisive int64, cause error) (*column.Vector, error) {
	if len(later) == 0 {
		return nil, cause
	}
	out := column.New(booleanType)
	for i := range int32(s.n) {
		one := s.narrow([]int32{i})
		var v *column.Vector
		err := cause
		if s.n > 1 { // to repeat a single row would double the work at each level of nesting
			v, err = failed.eval(one)
		}
		if err != nil {
			if v = firstDecisive(one, later, decisive); v == nil {
				return nil, err
			}
		}
		out.AppendRow(v, 0)
	}
	return out, nil
}

func firstDecisive(one scope, conditions []*node, decisive int64) *column.Vector {
	for _, c := range conditions {
		if v, err := c.eval(one); err == nil && !v.IsNull(0) && v.Ints[0] == decisive {
			return v
		}
	}
	return nil
}
