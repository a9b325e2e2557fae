package expr

import (
	"fmt"
	"slices"

	"sluice/internal/column"
)

// kernel computes n rows from arguments that have n rows or one. Its caller owns the Vector that
// it returns, but not the slices in it, and sets the type.
type kernel func(args []*column.Vector, n int) (*column.Vector, error)

// apply makes a node that is null wherever an argument is.
func apply(name string, t column.Type, k kernel, args ...*node) *node {
	if slices.ContainsFunc(args, (*node).isNull) {
		return null(t)
	}
	return operation{name: name, typ: t, kernel: k, args: args, strict: true}.node()
}

// applyToNulls makes a node whose kernel decides for itself what a null argument gives.
func applyToNulls(name string, t column.Type, k kernel, args ...*node) *node {
	return operation{name: name, typ: t, kernel: k, args: args}.node()
}

type operation struct {
	name   string
	typ    column.Type
	kernel kernel
	args   []*node
	strict bool
}

func (o operation) node() *node { return newNode(o.typ, (&o).eval).folded(o.args...) }

func (o *operation) eval(s scope) (*column.Vector, error) {
	args := make([]*column.Vector, len(o.args))
	for i, arg := range o.args {
		var err error
		if args[i], err = arg.eval(s); err != nil {
			return nil, err
		}
	}
	return o.compute(args)
}

func (o *operation) compute(args []*column.Vector) (*column.Vector, error) {
	varying, last := 0, 0
	for i, v := range args {
		if v.Len > 1 {
			varying, last = varying+1, i
		}
	}
	v := args[last]
	if varying == 1 && v.Codes != nil && v.Entries() < v.Len && (o.strict || v.Nulls == nil) {
		return o.runOnEntries(args, last)
	}
	return o.run(args, v.Len)
}

func (o *operation) run(args []*column.Vector, n int) (*column.Vector, error) {
	out, err := o.kernel(args, n)
	if err != nil {
		return nil, fmt.Errorf("%s failed %w", o.name, err)
	}
	out.Type, out.Len = o.typ, n
	return out, nil
}

// runOnEntries runs once for each distinct entry of one argument. An entry that no row uses goes
// in as a null, so that it cannot fail.
func (o *operation) runOnEntries(args []*column.Vector, at int) (*column.Vector, error) {
	v := args[at]
	unused := slices.Repeat([]bool{true}, v.Entries())
	for i, code := range v.Codes {
		if !v.IsNull(i) {
			unused[code] = false
		}
	}
	args[at] = &column.Vector{Type: v.Type, Len: len(unused), Nulls: unused, Data: v.Data, Offsets: v.Offsets}
	entries, err := o.run(args, len(unused))
	if err != nil {
		return nil, err
	}
	if slices.Equal(entries.Nulls, unused) {
		entries.Nulls = nil
	}
	out := entries.Take(v.Codes)
	out.Nulls = nullsOf([]*column.Vector{out, v}, v.Len)
	return out, nil
}

// nullsOf returns the rows where any argument is null. The result may be an argument's own slice.
func nullsOf(args []*column.Vector, n int) []bool {
	var nulls []bool
	for _, v := range args {
		switch {
		case v.Nulls == nil, v.Len < n && !v.Nulls[0]:
		case v.Len < n:
			return slices.Repeat([]bool{true}, n)
		case nulls == nil:
			nulls = v.Nulls
		default:
			either := make([]bool, n)
			for i, null := range v.Nulls {
				either[i] = bit(null)|bit(nulls[i]) != 0
			}
			nulls = either
		}
	}
	return nulls
}

// mapInts is a kernel for a cheap function that cannot fail, so it runs on null slots too.
func mapInts(f func(int64) int64) kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		out := make([]int64, n)
		for i, x := range args[0].Ints {
			out[i] = f(x)
		}
		return &column.Vector{Ints: out, Nulls: args[0].Nulls}, nil
	}
}

// retype is a kernel that changes nothing but the type.
func retype(args []*column.Vector, _ int) (*column.Vector, error) {
	out := *args[0]
	return &out, nil
}
