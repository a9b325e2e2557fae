package e2e

import (
	"maps"
	"math/big"
	"slices"
	"strings"
)

// row holds *big.Rat, string, and float64 for an average. What is absent is null.
type row map[string]any

// model is a table worked out the plain way, sharing no code with the server.
type model struct {
	columns []string
	rows    []row
}

// compare orders values of one type, nulls last.
func compare(a, b any) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	}
	if text, ok := a.(string); ok {
		return strings.Compare(text, b.(string))
	}
	return a.(*big.Rat).Cmp(b.(*big.Rat))
}

func whole(n int) *big.Rat { return big.NewRat(int64(n), 1) }

func (m model) filter(keep func(row) bool) model {
	return model{m.columns, slices.DeleteFunc(slices.Clone(m.rows), func(r row) bool { return !keep(r) })}
}

func (m model) project(columns []string, value func(r row, column string) any) model {
	out := model{columns: columns}
	for _, r := range m.rows {
		projected := row{}
		for _, column := range columns {
			projected[column] = value(r, column)
		}
		out.rows = append(out.rows, projected)
	}
	return out
}

func (m model) pick(columns ...string) model {
	return m.project(columns, func(r row, column string) any { return r[column] })
}

func (m model) drop(name string) model {
	return m.pick(slices.DeleteFunc(slices.Clone(m.columns), func(c string) bool { return c == name })...)
}

func (m model) set(name string, value func(row) any) model {
	columns := slices.Clone(m.columns)
	if !slices.Contains(columns, name) {
		columns = append(columns, name)
	}
	return m.project(columns, func(r row, column string) any {
		if column == name {
			return value(r)
		}
		return r[column]
	})
}

func (m model) rename(from, to string) model {
	columns := slices.Clone(m.columns)
	columns[slices.Index(columns, from)] = to
	return m.set(to, func(r row) any { return r[from] }).pick(columns...)
}

// key is a left and a right column.
type key [2]string

func (m model) join(kind string, right model, keys ...key) model {
	out := model{columns: slices.Clone(m.columns)}
	names := map[string]string{} // of the right columns in the result
	for _, column := range right.columns {
		names[column] = column
		if !slices.Contains(keys, key{column, column}) {
			if slices.Contains(m.columns, column) {
				names[column] += "_right"
			}
			out.columns = append(out.columns, names[column])
		}
	}
	emit := func(l, r row) {
		joined := row{}
		for column, value := range r {
			joined[names[column]] = value
		}
		maps.Copy(joined, l)
		out.rows = append(out.rows, joined)
	}
	matched := make([]bool, len(right.rows))
	for _, l := range m.rows {
		found := false
		for i, r := range right.rows {
			if !slices.ContainsFunc(keys, func(k key) bool { return l[k[0]] == nil || compare(l[k[0]], r[k[1]]) != 0 }) {
				found, matched[i] = true, true
				emit(l, r)
			}
		}
		if !found && (kind == "left" || kind == "outer") {
			emit(l, nil)
		}
	}
	for i, r := range right.rows {
		if !matched[i] && (kind == "right" || kind == "outer") {
			emit(nil, r)
		}
	}
	return out
}

// total is an aggregate's column: its name, its function, and the column that it reads or *.
type total struct{ name, function, of string }

func (m model) aggregate(by []string, totals ...total) model {
	order := func(a, b row) int {
		for _, column := range by {
			if c := compare(a[column], b[column]); c != 0 {
				return c
			}
		}
		return 0
	}
	var groups [][]row
	if len(by) == 0 {
		groups = [][]row{m.rows} // one row, even over none
	} else {
		for _, r := range slices.SortedStableFunc(slices.Values(m.rows), order) {
			if len(groups) == 0 || order(groups[len(groups)-1][0], r) != 0 {
				groups = append(groups, nil)
			}
			groups[len(groups)-1] = append(groups[len(groups)-1], r)
		}
	}
	out := model{columns: slices.Clone(by)}
	for _, total := range totals {
		out.columns = append(out.columns, total.name)
	}
	for _, group := range groups {
		r := row{}
		for _, column := range by {
			r[column] = group[0][column]
		}
		for _, total := range totals {
			r[total.name] = total.over(group)
		}
		out.rows = append(out.rows, r)
	}
	return out
}

func (t total) over(group []row) any {
	if t.of == "*" {
		return whole(len(group))
	}
	var values []any
	for _, r := range group {
		if r[t.of] != nil {
			values = append(values, r[t.of])
		}
	}
	slices.SortFunc(values, compare)
	switch {
	case t.function == "count":
		return whole(len(values))
	case t.function == "distinct":
		return whole(len(slices.CompactFunc(values, func(a, b any) bool { return compare(a, b) == 0 })))
	case len(values) == 0:
		return nil
	case t.function == "min":
		return values[0]
	case t.function == "max":
		return values[len(values)-1]
	}
	sum := new(big.Rat)
	for _, value := range values {
		sum.Add(sum, value.(*big.Rat))
	}
	if t.function == "avg" {
		average, _ := sum.Quo(sum, whole(len(values))).Float64()
		return average
	}
	return sum
}
