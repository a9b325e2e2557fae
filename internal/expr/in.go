package expr

import (
	"slices"

	"sluice/internal/column"
)

// From this many constants on, a hash table beats comparing with each.
const leastHashed = 3

func bindIn(name string, args []*node) (*node, error) {
	if err := align(args); err != nil {
		return nil, err
	}
	list := args[1:]
	if len(list) >= leastHashed && allConstant(list) {
		return inSet(name, args[0], list), nil
	}
	return share(args[0], func(x *node) (_ *node, err error) {
		for i, item := range list {
			if list[i], err = compare(equal, x, item); err != nil {
				return nil, err
			}
		}
		return bindOr(name, list)
	})
}

func inSet(name string, x *node, list []*node) *node {
	members := column.New(x.typ)
	for _, item := range list {
		switch {
		case item.isNull():
		case !x.typ.IsExact():
			members.AppendRow(item.value, 0)
		default:
			// A number that x's type cannot hold equals no row.
			if value, ok := rescaleExactly(item.value.Exact(0), int(item.typ.Scale), int(x.typ.Scale)); ok && value.Fits(x.typ) {
				members.AppendExact(value)
			}
		}
	}
	var set column.Index
	set.Add([]*column.Vector{members}, members.Len)
	hasNull := slices.ContainsFunc(list, (*node).isNull)
	return apply(name, booleanType, func(args []*column.Vector, n int) (*column.Vector, error) {
		out := &column.Vector{Ints: make([]int64, n), Nulls: args[0].Nulls}
		if hasNull {
			out.Nulls = make([]bool, n)
		}
		for i, number := range set.Find(args, n) {
			if out.Ints[i] = bit(number >= 0); hasNull {
				out.Nulls[i] = number < 0
			}
		}
		return out, nil
	}, x)
}
