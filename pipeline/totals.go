package pipeline

import (
	"errors"
	"reflect"

	"sluice/internal/column"
	"sluice/internal/expr"
)

// total is one aggregate's running state for every group. A result depends only on the rows that
// a group has, never on how it came to have them.
type total interface {
	grow(groups int)
	// add takes the rows of in that start at from, one for each of groups.
	add(groups []int32, in argument, from int, removed bool)
	// settle ends a change. Until then a group that the change touched has no result.
	settle()
	appendResult(out *column.Vector, group int32) error
	size() int
}

// argument is what a call is given for some rows.
type argument struct {
	values *column.Vector   // nil for count(*)
	order  []*column.Vector // unique for each row, if the call needs a key
}

func needsKey(c expr.Call) bool {
	return c.Func == "first" || c.Func == "last" || c.Func == "median" || c.Func == "string_agg"
}

// arguments evaluates a call's arguments. If it has a filter, taken are the rows that pass.
func arguments(c expr.Call, f column.Frame) (in argument, taken []int32, err error) {
	if c.Filter != nil {
		if taken, err = c.Filter.Select(f); err != nil {
			return in, nil, err
		}
		f, taken = f.Keep(taken), append([]int32{}, taken...)
	}
	if c.Arg != nil {
		in.values, err = c.Arg.Eval(f)
	}
	if err == nil && needsKey(c) {
		in.order, err = ordering(c.OrderBy).key(f)
	}
	return in, taken, err
}

func newTotal(c expr.Call) total {
	switch c.Func {
	case "count":
		if c.Distinct {
			return &distinctCount{}
		}
		return &count{}
	case "min", "first":
		return &extreme{better: -1, byValue: c.Func == "min"}
	case "max", "last":
		return &extreme{better: 1, byValue: c.Func == "max"}
	case "median", "string_agg":
		return &listed{call: c}
	case "sum", "avg":
		if c.Arg.Type().Kind == column.Double {
			return &doubleSum{average: c.Func == "avg"}
		}
		return &exactSum{scale: int(c.Arg.Type().Scale)}
	}
	return &spread{name: c.Func, scale: int(c.Arg.Type().Scale)}
}

// perGroup is the state of a total that has one value for each group.
type perGroup[T any] struct{ groups []T }

func (t *perGroup[T]) grow(groups int) { t.groups = grown(t.groups, groups) }
func (t *perGroup[T]) settle()         {}
func (t *perGroup[T]) size() int       { return len(t.groups) * int(reflect.TypeFor[T]().Size()) }

// count counts the values that are not null.
type count struct{ perGroup[int64] }

func (t *count) add(groups []int32, in argument, from int, removed bool) {
	for i, g := range groups {
		if in.values == nil || !in.values.IsNull(from+i) {
			t.groups[g] += sign(removed)
		}
	}
}

func (t *count) appendResult(out *column.Vector, group int32) error {
	out.AppendInt(t.groups[group])
	return nil
}

// distinctCount counts how often each group has each value.
type distinctCount struct {
	count
	values, pairs column.Index
	uses          []int64
}

func (t *distinctCount) size() int {
	return t.count.size() + t.values.Size() + t.pairs.Size() + 8*len(t.uses)
}

func (t *distinctCount) add(groups []int32, in argument, from int, removed bool) {
	v := in.values.Slice(from, from+len(groups))
	both := make([]int64, v.Len)
	for row, value := range t.values.Add([]*column.Vector{v}, v.Len) {
		both[row] = int64(groups[row])<<32 | int64(value)
	}
	pairs := t.pairs.Add([]*column.Vector{column.FromInts(integerType, both)}, v.Len)
	t.uses = grown(t.uses, t.pairs.Len())
	for row, pair := range pairs {
		if v.IsNull(row) {
			continue
		}
		before := t.uses[pair]
		if t.uses[pair] += sign(removed); before == 0 || t.uses[pair] == 0 {
			t.groups[groups[row]] += sign(removed)
		}
	}
}

// exactSum is the sum of exact numbers or, as a double, their average.
type exactSum struct {
	perGroup[exactTotal]
	scale int
}

type exactTotal struct {
	sum    column.Int128
	wraps  int64 // how often sum went past 128 bits, up less down
	values int64
}

var errSumTooLarge = errors.New("a sum has more than 38 digits; cast its argument to double if rounding is acceptable")

func (t *exactSum) add(groups []int32, in argument, from int, removed bool) {
	for i, g := range groups {
		if in.values.IsNull(from + i) {
			continue
		}
		x, total := in.values.Exact(from+i), &t.groups[g]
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

func (t *exactSum) appendResult(out *column.Vector, group int32) error {
	switch total := t.groups[group]; {
	case total.values == 0:
		out.AppendNull()
	case total.wraps != 0 || !total.sum.Fits(column.DecimalOf(column.WideDigits, 0)):
		return errSumTooLarge
	case out.Type == doubleType:
		out.AppendFloat(total.sum.Float(t.scale) / float64(total.values))
	default:
		out.AppendExact(total.sum)
	}
	return nil
}
