package pipeline

import (
	"fmt"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
)

// matching is the columns that two inputs are matched on, and the types that they are compared as.
type matching struct {
	left, right []int
	types       []column.Type
}

func (p *planner) matching(right *step, keys []config.Key) (m matching, err error) {
	for _, key := range keys {
		l, err := p.find(p.current, key.Left)
		if err != nil {
			return m, err
		}
		r, err := p.find(right, key.Right)
		if err != nil {
			return m, err
		}
		a, b := p.current.Columns[l], right.Columns[r]
		t, ok := comparedAs(a.Type, b.Type)
		if !ok {
			return m, p.errorf(key.Left.Line, "the key %q is a %s and %q is a %s, so they can never match; cast one of them first",
				a.Name, a.Type.Name(), b.Name, b.Type.Name())
		}
		m.left, m.right, m.types = append(m.left, l), append(m.right, r), append(m.types, t)
	}
	return m, nil
}

// comparedAs returns a type that every value of both a and b converts to.
func comparedAs(a, b column.Type) (column.Type, bool) {
	if a == b || !a.IsExact() || !b.IsExact() {
		t := column.Widen(a, b)
		return t, t.Kind != column.Text || a.IsBytes() || b.IsBytes()
	}
	if t, ok := holdingBoth(a, b); ok {
		return t, true
	}
	return column.Of(column.Text), true // equal numbers print the same
}

// holdingBoth returns an exact type for the values of two others, and whether it holds them all.
func holdingBoth(a, b column.Type) (column.Type, bool) {
	whole := func(t column.Type) int {
		if t.Kind == column.Integer {
			return column.NarrowDigits + 1
		}
		return int(t.Precision - t.Scale)
	}
	scale := int(max(a.Scale, b.Scale))
	digits := max(whole(a), whole(b)) + scale
	return column.DecimalOf(digits, scale), digits <= column.WideDigits
}

// comparable returns key columns in the types that they are compared as.
func (m matching) comparable(columns []*column.Vector) []*column.Vector {
	out := make([]*column.Vector, len(columns))
	for i, v := range columns {
		out[i], _ = coerce(v, m.types[i]) // comparedAs chose a type that cannot fail
	}
	return out
}

// coerce is column.Convert, except that an exact number may round to a double.
func coerce(v *column.Vector, t column.Type) (*column.Vector, error) {
	if t.Kind == column.Double && v.Type.IsExact() {
		return column.Doubles(v), nil
	}
	out, misfit := column.Convert(v, t)
	if out == nil {
		return nil, fmt.Errorf("the value %s does not fit %v", v.AppendText(nil, misfit), t)
	}
	return out, nil
}

// hasNull reports whether a row has a null in any of the columns.
func hasNull(columns []*column.Vector, row int) bool {
	for _, v := range columns {
		if v.IsNull(row) {
			return true
		}
	}
	return false
}

// keyFilter matches the rows whose columns, once prepared, are among the first n rows of values.
func keyFilter(columns []int, values []*column.Vector, n int, prepare func([]*column.Vector) []*column.Vector) *table.Filter {
	if len(columns) == 0 {
		return nil
	}
	var wanted column.Index
	wanted.Add(values, n)
	return &table.Filter{Columns: columns, Match: func(vectors []*column.Vector, n int) (rows []int32) {
		if prepare != nil {
			vectors = prepare(vectors)
		}
		for row, number := range wanted.Find(vectors, n) {
			if number >= 0 {
				rows = append(rows, int32(row))
			}
		}
		return rows
	}}
}
