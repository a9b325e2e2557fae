package expr

import "sluice/internal/column"

// scope is the rows that reach a node. It is never empty.
type scope struct {
	columns []*column.Vector
	rows    []int32 // in the frame; nil for all
	n       int
	shared  *column.Vector // the operand of the nearest share, already cut down to these rows
}

func (s scope) column(position int) *column.Vector {
	if s.rows == nil {
		return s.columns[position]
	}
	return s.columns[position].Take(s.rows)
}

// narrow keeps some of the rows, given as ascending positions in s.
func (s scope) narrow(keep []int32) scope {
	if len(keep) == s.n {
		return s
	}
	s.rows, s.n = pick(s.rows, keep), len(keep)
	if s.shared != nil && s.shared.Len > 1 {
		s.shared = s.shared.Take(keep)
	}
	return s
}

// pick returns rows at the given positions. Nil rows are 0, 1, 2 and so on.
func pick(rows, positions []int32) []int32 {
	if rows == nil {
		return positions
	}
	return column.Gather(rows, positions)
}

// share lets body use operand many times while it is evaluated once; otherwise nested BETWEENs
// would take exponential time.
func share(operand *node, body func(operand *node) (*node, error)) (*node, error) {
	if operand.value != nil {
		return body(operand)
	}
	stand := newNode(operand.typ, func(s scope) (*column.Vector, error) { return s.shared, nil })
	stand.digits = operand.digits
	inner, err := body(stand)
	if err != nil || inner.value != nil {
		return inner, err
	}
	return newNode(inner.typ, func(s scope) (*column.Vector, error) {
		v, err := operand.eval(s)
		if err != nil {
			return nil, err
		}
		s.shared = v
		return inner.eval(s)
	}), nil
}

// rowsWhere returns the rows of a boolean vector that hold want or, if match is false, all the
// others, nulls among them.
func rowsWhere(v *column.Vector, n int, want int64, match bool) []int32 {
	rows, count, mask := make([]int32, n), 0, maskOf(v.Ints)
	values, nulls := v.Ints, v.Nulls
	for i := range rows {
		hit := bit(values[i&mask] == want)
		if nulls != nil {
			hit &^= bit(nulls[i&mask])
		}
		rows[count] = int32(i)
		count += int(hit ^ bit(!match))
	}
	return rows[:count]
}

// maskOf returns m such that values[i&m] is row i, also where one value stands for all rows.
func maskOf[T any](values []T) int { return -int(bit(len(values) > 1)) }
