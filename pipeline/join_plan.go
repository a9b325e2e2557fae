package pipeline

import (
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"sluice/config"
	"sluice/internal/column"
)

// join pairs the current rows with another table's. Its row key is the left row's and then the
// right row's, with nulls for a side that is missing, which puts unmatched right rows last.
type join struct {
	matching
	definition          config.Join
	lastOnly            bool
	keepLeft, keepRight bool // unmatched rows
	// shared maps a left key column to the right one of the same name, which fills it where there
	// is no left row.
	shared map[int]int
	// brought are the right columns that follow the left ones.
	brought []int
	width   int // of the left input
	clashes int // names that both sides have
}

func (p *planner) join(definition config.Join) error {
	right, err := p.source(definition.With.Value)
	if err != nil {
		return err
	}
	return p.joinWith(right, definition)
}

func (p *planner) joinWith(right *step, definition config.Join) (err error) {
	left := p.current
	l := &join{
		definition: definition,
		keepLeft:   definition.Type == config.JoinLeft || definition.Type == config.JoinOuter,
		keepRight:  definition.Type == config.JoinRight || definition.Type == config.JoinOuter,
		shared:     map[int]int{},
		width:      len(left.Columns),
	}
	if l.matching, err = p.matching(right, definition.Keys); err != nil {
		return err
	}
	if l.brought = right.positions(); definition.Columns != nil {
		if l.brought, err = p.findAll(right, definition.Columns); err != nil {
			return err
		}
	}
	columns := slices.Clone(left.Columns)
	for i, at := range l.left {
		twin := right.Columns[l.right[i]]
		if (column.Schema{twin}).Match(left.Columns[at : at+1])[0] < 0 {
			continue
		}
		columns[at] = columns[at].Formerly(twin.FormerNames()...)
		l.brought = slices.DeleteFunc(l.brought, func(c int) bool { return c == l.right[i] })
		if l.keepRight {
			l.shared[at], columns[at].Type = l.right[i], holding(columns[at].Type, twin.Type)
		}
	}
	brought, clashes := broughtColumns(columns, right.Columns, l.brought, definition.Prefix)
	columns, l.clashes = append(columns, brought...), clashes
	p.push(l, columns, slices.Concat(left.Key, right.Key), right)
	return nil
}

// lookup is a left join that takes only the last match, and keeps the left row's key.
func (p *planner) lookup(definition config.Lookup) error {
	right, err := p.source(definition.With.Value)
	if err != nil {
		return err
	}
	l := &join{keepLeft: true, lastOnly: true, width: len(p.current.Columns)}
	if l.matching, err = p.matching(right, definition.Keys); err != nil {
		return err
	}
	if l.brought, err = p.findAll(right, []config.Text{definition.Value}); err != nil {
		return err
	}
	value := column.Field{Name: column.Reserved, Type: right.Columns[l.brought[0]].Type}
	p.push(l, slices.Concat(p.current.Columns, column.Schema{value}), p.current.Key, right)
	return p.moveLast(definition.Into, definition.Type)
}

// broughtColumns names the right columns. Those whose name is free keep it; the others get the
// first free of _right, _right_2 and so on. Former names count as taken and are treated alike, so
// that after a rename on either side each name still means the same column.
func broughtColumns(left, right column.Schema, brought []int, prefix string) (_ column.Schema, clashes int) {
	if last, _ := utf8.DecodeLastRuneInString(prefix); unicode.IsLetter(last) || unicode.IsDigit(last) {
		prefix += "."
	}
	taken := left.Positions()
	for _, f := range left {
		for _, name := range f.FormerNames() {
			taken[name] = 0
		}
	}
	claim := func(name string) bool {
		_, used := taken[column.Fold(name)]
		taken[column.Fold(name)] = 0
		return !used
	}
	var names []string
	for _, at := range brought {
		names = append(names, prefix+right[at].Name)
	}
	for _, at := range brought {
		for _, name := range right[at].FormerNames() {
			names = append(names, prefix+name)
		}
	}
	settled := make([]bool, len(names))
	for i, name := range names {
		if settled[i] = claim(name); !settled[i] {
			clashes++
		}
	}
	for i, name := range names {
		for n := 1; !settled[i]; n++ {
			if names[i] = name + "_right"; n > 1 {
				names[i] += "_" + strconv.Itoa(n)
			}
			settled[i] = claim(names[i])
		}
	}
	columns, former := make(column.Schema, len(brought)), names[len(brought):]
	for i, at := range brought {
		n := len(right[at].FormerNames())
		columns[i], former = column.Field{Name: names[i], Type: right[at].Type, Withheld: right[at].Withheld}.Formerly(former[:n]...), former[n:]
	}
	return columns, clashes
}

func (l *join) demands(s *step) []demand {
	width := l.width
	left, right := demand{slices.Clone(s.demand.columns[:width]), true}, s.inputs[1].noDemand()
	right.key = true
	leftKeys, rightKeys := l.columns()
	left.add(leftKeys...)
	right.add(rightKeys...)
	for i, at := range l.brought {
		if s.demand.columns[width+i] {
			right.add(at)
		}
	}
	return []demand{left, right}
}

func (l *join) origin(c int) (int, bool) { return c, !l.keepRight && c < l.width }

func (l *join) start(s *step) operator {
	k := &keyed{step: s, columns: [][]int{l.left, l.right}, prepare: l.comparable, create: func() remembering {
		return &joiner{join: l, step: s, rights: groupedRows{rows: s.inputs[1].nulls(0)}}
	}}
	if l.lastOnly {
		return k
	}
	return &joinGuard{join: l, joining: k}
}

func (l *join) cost() string {
	return "it looks up the changed left rows in an index of the right ones; only a change on the right makes it search the left"
}

// combine puts left and right rows side by side.
func (l *join) combine(s *step, left, right column.Frame) (out column.Frame, err error) {
	out = column.Frame{Len: left.Len, Columns: slices.Concat(left.Columns, right.Pick(l.brought))}
	for at, twin := range l.shared {
		if !s.demand.columns[at] {
			continue
		}
		var sides [2]*column.Vector
		for i, v := range []*column.Vector{left.Columns[at], right.Columns[twin]} {
			if sides[i], err = coerce(v, s.Columns[at].Type); err != nil {
				return out, err
			}
		}
		out.Columns[at] = column.Coalesce(sides[0], sides[1])
	}
	if out.Key = left.Key; !l.lastOnly {
		out.Key = slices.Concat(left.Key, right.Key)
	}
	return s.demand.only(out), nil
}
