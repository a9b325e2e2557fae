package pipeline

import (
	"fmt"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
)

// matching is what two inputs are matched on: columns that must be equal, with the types that
// they are compared as, and spans that must overlap.
type matching struct {
	left, right []int
	types       []column.Type
	spans       []span
}

func (p *planner) matching(right *step, keys []config.Key) (m matching, err error) {
	for _, key := range keys {
		if key.Range != nil || key.Between != nil {
			s, err := p.span(right, key)
			if err != nil {
				return m, err
			}
			m.spans = append(m.spans, s)
			continue
		}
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

// columns returns all that the matching reads of each side.
func (m matching) columns() (left, right []int) {
	left, right = slices.Clone(m.left), slices.Clone(m.right)
	for _, s := range m.spans {
		left, right = append(left, s.left), append(right, slices.Compact([]int{s.start, s.end})...)
	}
	return left, right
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
	return textType, true // equal numbers print the same
}

// holding returns the type of a column that takes values of both a and b.
func holding(a, b column.Type) column.Type {
	if a != b && a.IsExact() && b.IsExact() {
		t, _ := holdingBoth(a, b)
		return t
	}
	return column.Widen(a, b)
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

// comparable returns the equal keys' columns in the types that they are compared as.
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

// keyFilter matches the rows whose columns, once prepared, are among the wanted.
func keyFilter(columns []int, wanted *column.Index, prepare func([]*column.Vector) []*column.Vector) *table.Filter {
	if len(columns) == 0 {
		return nil
	}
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
