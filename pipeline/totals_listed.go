package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"sluice/internal/column"
	"sluice/internal/expr"
)

// maxJoinedBytes is the longest text that string_agg gives.
const maxJoinedBytes = 64 << 20

// listed keeps every value of each group: by size for a median, in the rows' order for string_agg.
type listed struct {
	call   expr.Call
	values groupedRows
}

func (t *listed) grow(groups int) { t.values.grow(groups) }
func (t *listed) size() int       { return t.values.size() }

func (t *listed) settle() {
	t.values.mark()
	t.values.settle()
}

func (t *listed) add(groups []int32, in argument, from int, removed bool) {
	f := column.Frame{Columns: []*column.Vector{in.values}, Key: in.order}
	if t.call.Func == "median" {
		f = column.Frame{Key: slices.Concat(f.Columns, f.Key)}
	}
	rows := slices.DeleteFunc(column.Sequence(len(groups)), func(i int32) bool { return in.values.IsNull(from + int(i)) })
	t.values.take(f.Slice(from, from+len(groups)).Keep(rows), column.Gather(groups, rows), removed)
}

func (t *listed) appendResult(out *column.Vector, group int32) error {
	switch rows := t.values.groups.get(group); {
	case len(rows) == 0:
		out.AppendNull()
		return nil
	case t.call.Func == "median":
		return appendMidpoint(out, t.values.rows.Key[0], int(rows[(len(rows)-1)/2]), int(rows[len(rows)/2]))
	default:
		return t.appendJoined(out, rows)
	}
}

func appendMidpoint(out, v *column.Vector, low, high int) error {
	switch {
	case v.Type == doubleType:
		if a, b := v.Floats[low], v.Floats[high]; a == b {
			out.AppendFloat(a)
		} else {
			out.AppendFloat(a/2 + b/2)
		}
	case v.Type.Kind == column.Date:
		out.AppendInt((v.Ints[low] + v.Ints[high]) * (column.MicrosPerDay / 2))
	case v.Type.Kind == column.Timestamp:
		out.AppendInt(v.Ints[low] + (v.Ints[high]-v.Ints[low]+1)/2)
	default:
		sum, fits := v.Exact(low).Add(v.Exact(high))
		if out.Type == doubleType && fits {
			out.AppendFloat(sum.Float(int(v.Type.Scale)) / 2)
			return nil
		}
		half, fitsHalf := sum.Mul(column.Int128From(5)) // with one more decimal place
		if !fits || !fitsHalf || !half.Fits(out.Type) {
			return errors.New("a median has more than 38 digits; cast its argument to double if rounding is acceptable")
		}
		out.AppendExact(half)
	}
	return nil
}

func (t *listed) appendJoined(out *column.Vector, rows []int32) error {
	values := t.values.rows.Columns[0]
	var text []byte
	var seen map[string]bool
	if t.call.Distinct {
		seen = map[string]bool{}
	}
	for i, row := range rows {
		value := values.Bytes(int(row))
		if seen[string(value)] {
			continue
		}
		if seen != nil {
			seen[string(value)] = true
		}
		if i > 0 {
			text = append(text, t.call.Separator...)
		}
		if text = append(text, value...); len(text) > maxJoinedBytes {
			return fmt.Errorf("string_agg gives a text of more than %d MiB", maxJoinedBytes>>20)
		}
	}
	out.AppendBytes(text)
	return nil
}
