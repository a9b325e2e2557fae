package expr

import (
	"slices"

	"sluice/internal/column"
)

var conditionalFunctions = map[string]function{
	"coalesce": {1, unlimited, bindCoalesce},
	"ifnull":   {2, 2, bindCoalesce},
	"nullif":   {2, 2, bindNullIf},
	"if":       {3, 3, bindCase},
	"greatest": {1, unlimited, extreme(1)},
	"least":    {1, unlimited, extreme(-1)},
}

// bindCase takes pairs of a condition and a result, then the result for all other rows.
func bindCase(name string, args []*node) (*node, error) {
	var conditions, results []*node
	for ; len(args) > 1; args = args[2:] {
		when, err := condition(name, args[0])
		if err != nil {
			return nil, err
		}
		conditions, results = append(conditions, when), append(results, args[1])
	}
	conditions, results = append(conditions, boolean(true)), append(results, args[0])
	t, err := unify(name, results)
	if err != nil || t == nullType {
		return null(t), err
	}
	return newNode(t, func(s scope) (*column.Vector, error) {
		return choose(s, t, conditions, results)
	}).folded(slices.Concat(conditions, results)...), nil
}

// bindCaseOf takes an operand, then what bindCase does with values in place of conditions.
func bindCaseOf(_ string, args []*node) (*node, error) {
	return share(args[0], func(x *node) (_ *node, err error) {
		for i := 1; i < len(args)-1; i += 2 {
			if args[i], err = compare(equal, x, args[i]); err != nil {
				return nil, err
			}
		}
		return bindCase("case", args[1:])
	})
}

func choose(s scope, t column.Type, conditions, results []*node) (*column.Vector, error) {
	out := column.AllNull(t, s.n)
	var open []int32 // rows of out that have no result; nil for all
	for i := 0; s.n > 0; i++ {
		when, err := conditions[i].eval(s)
		if err != nil {
			return nil, err
		}
		if hit := rowsWhere(when, s.n, 1, true); len(hit) > 0 {
			v, err := results[i].eval(s.narrow(hit))
			if err != nil || len(hit) == out.Len {
				return v, err
			}
			scatter(out, pick(open, hit), v)
			rest := rowsWhere(when, s.n, 1, false)
			open, s = pick(open, rest), s.narrow(rest)
		}
	}
	return dropUnusedNulls(out), nil
}

func bindNullIf(name string, args []*node) (*node, error) {
	return share(args[0], func(x *node) (*node, error) {
		same, err := compare(equal, x, args[1])
		if err != nil {
			return nil, err
		}
		return bindCase(name, []*node{same, null(nullType), x})
	})
}

func bindCoalesce(name string, args []*node) (*node, error) {
	// A literal beside a column with no type yet stays free to be the date that the column will be.
	args = slices.DeleteFunc(args, func(n *node) bool { return n.typ == nullType })
	if len(args) == 1 {
		return args[0], nil
	}
	t, err := unify(name, args)
	if err != nil || t == nullType {
		return null(t), err
	}
	return newNode(t, func(s scope) (*column.Vector, error) { return firstPresent(s, args) }).folded(args...), nil
}

func firstPresent(s scope, args []*node) (*column.Vector, error) {
	var out *column.Vector
	var open []int32
	for i := 0; i < len(args) && s.n > 0; i++ {
		v, err := args[i].eval(s)
		if err != nil || i == 0 && !slices.Contains(v.Nulls, true) {
			return v, err
		}
		if i == 0 {
			out, open = column.AllNull(v.Type, s.n), column.Sequence(s.n)
		}
		scatter(out, open, v)
		var rest []int32
		for j, at := range open {
			if out.Nulls[at] {
				rest = append(rest, int32(j))
			}
		}
		open, s = pick(open, rest), s.narrow(rest)
	}
	return dropUnusedNulls(out), nil
}

// extreme binds greatest or least, which pass over nulls.
func extreme(sign int) bindFunc {
	return func(name string, args []*node) (*node, error) {
		t, err := unify(name, args)
		if err != nil {
			return nil, err
		}
		return applyToNulls(name, t, func(args []*column.Vector, n int) (*column.Vector, error) {
			out := column.New(t)
			for i := range n {
				r, best := row{args, i}, 0
				for k := 1; k < len(args); k++ {
					if !r.isNull(k) && (r.isNull(best) || column.Compare(args[k], r.index(k), args[best], r.index(best)) == sign) {
						best = k
					}
				}
				out.AppendRow(args[best], r.index(best))
			}
			return out, nil
		}, args...), nil
	}
}
