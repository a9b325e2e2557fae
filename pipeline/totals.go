package pipeline

import (
	"errors"

	"sluice/internal/column"
	"sluice/internal/expr"
)

// total is one aggregate's running state for every group. A result depends only on the rows that
// a group has, never on how it came to have them.
type total interface {
	grow(groups int)
	// add takes the argument's values, or nil if it has none, with each row's group.
	add(groups []int32, v *column.Vector, removed bool)
	result(groups []int32) (*column.Vector, error)
}

func newTotal(call expr.Call) total {
	switch {
	case call.Func == "count" && call.Distinct:
		return &distinctCount{}
	case call.Func == "count":
		return &count{}
	case call.Func == "min":
		return &extreme{values: column.New(call.Type), better: -1}
	case call.Func == "max":
		return &extreme{values: column.New(call.Type), better: 1}
	case call.Arg.Type().Kind == column.Double:
		return &doubleSum{average: call.Func == "avg"}
	}
	return &exactSum{out: call.Type, scale: int(call.Arg.Type().Scale)}
}

// count counts the values that are not null.
type count struct{ counts []int64 }

func (t *count) grow(groups int) { t.counts = grown(t.counts, groups) }

func (t *count) add(groups []int32, v *column.Vector, removed bool) {
	for row, g := range groups {
		if v == nil || !v.IsNull(row) {
			t.counts[g] += sign(removed)
		}
	}
}

func (t *count) result(groups []int32) (*column.Vector, error) {
	return column.FromInts(column.Of(column.Integer), t.counts).Take(groups), nil
}

// distinctCount counts how often each group has each value.
type distinctCount struct {
	count
	pairs column.Index
	uses  []int64
}

func (t *distinctCount) add(groups []int32, v *column.Vector, removed bool) {
	numbers := make([]int64, len(groups))
	for row, g := range groups {
		numbers[row] = int64(g)
	}
	pairs := t.pairs.Add([]*column.Vector{column.FromInts(column.Of(column.Integer), numbers), v}, v.Len)
	t.uses = grown(t.uses, t.pairs.Len())
	for row, pair := range pairs {
		if v.IsNull(row) {
			continue
		}
		before := t.uses[pair]
		if t.uses[pair] += sign(removed); before == 0 || t.uses[pair] == 0 {
			t.counts[groups[row]] += sign(removed)
		}
	}
}

// exactSum is the sum of exact numbers or, if out is a double, their average.
type exactSum struct {
	out    column.Type
	scale  int
	groups []exactTotal
}

type exactTotal struct {
	sum    column.Int128
	wraps  int64 // how often sum went past 128 bits, up less down
	values int64
}

var errSumTooLarge = errors.New("a sum has more than 38 digits; cast its argument to double if rounding is acceptable")

func (t *exactSum) grow(groups int) { t.groups = grown(t.groups, groups) }

func (t *exactSum) add(groups []int32, v *column.Vector, removed bool) {
	for row, g := range groups {
		if v.IsNull(row) {
			continue
		}
		x, total := v.Exact(row), &t.groups[g]
		if removed {
			x = x.Neg()
		}
		var fits bool
		if total.sum, fits = total.sum.Add(x); !fits {
			total.wraps += sign(x.Hi < 0)
		}
		total.values += sign(removed)
	}
}

func (t *exactSum) result(groups []int32) (*column.Vector, error) {
	out := column.New(t.out)
	for _, g := range groups {
		switch total := t.groups[g]; {
		case total.values == 0:
			out.AppendNull()
		case total.wraps != 0 || !total.sum.Fits(column.DecimalOf(column.WideDigits, 0)):
			return nil, errSumTooLarge
		case t.out.Kind == column.Double:
			out.AppendFloat(total.sum.Float(t.scale) / float64(total.values))
		default:
			out.AppendExact(total.sum)
		}
	}
	return out, nil
}
