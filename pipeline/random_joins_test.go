package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
)

// mostRows is about the most that a step may give.
const mostRows = 12_000

// match is the keys of a join or a lookup. The oracle calls its sides l and r.
type match struct {
	keys  []settings
	on    string
	twins []field // the right columns of equal keys that have one name on both sides
	pairs int     // an estimate
}

func (g *generator) match(right relation) match {
	m := match{on: "l._m = r._m", pairs: g.current.rows * right.rows}
	lefts := g.some(ofKinds(g.current.fields, oneOf(g.dice, "n", "ns", keyKinds, keyKinds)), 1, oneOf(g.dice, 1, 1, 2, 3))
	rights := right.fields
	for _, left := range lefts {
		family := map[kind]string{exactKind: "n", textKind: "s", dateKind: "dt", instantKind: "dt", booleanKind: "b"}[left.kind]
		ranged := left.kind != textKind && left.kind != booleanKind && g.oneIn(3)
		if !ranged && (family == "n" || family == "s") && g.oneIn(4) {
			family = "ns"
		}
		choices := ofKinds(rights, family)
		others := g.some(choices, 2, 2)
		if len(others) == 0 {
			continue
		}
		if at := placeOf(choices, left.name); at >= 0 && g.oneIn(2) {
			others = append([]field{choices[at]}, except(others, left)...)
		}
		other, key := others[0], settings{}.with("left", left.name)
		l, r := left.in("l"), other.in("r")
		switch {
		case ranged && len(others) > 1 && g.oneIn(2):
			key = key.with("between", namesOf(others[:2]))
			m.on += fmt.Sprintf(" AND %s IS NOT NULL AND coalesce(%s <= %[1]s, true) AND coalesce(%[1]s <= %[3]s, true)", l.sql, r.sql, others[1].in("r").sql)
			m.pairs /= 2
		case ranged:
			below, above, amount := oneOf(g.dice, 0, 1, 2.0), oneOf(g.dice, 0, 1, 12.0), "%v"
			if key = key.with("right", other.name); left.kind == exactKind {
				below, above = below/2, above/4
			} else {
				unit := oneOf(g.dice, "minutes", "hours", "days", "days", "weeks", "months", "years")
				key, amount = key.with("unit", unit), "INTERVAL '%v "+unit+"'"
			}
			if below+above == 0 {
				below = 1
			}
			key = key.with("below", below).with("above", above)
			m.on += fmt.Sprintf(" AND %s BETWEEN %s - "+amount+" AND %s + "+amount, r.sql, l.sql, below, l.sql, above)
			m.pairs /= max(1, max(l.spread, r.spread)/5)
		default:
			k, _ := commonKind(l, r)
			key, m.on = key.with("right", other.name), m.on+" AND "+l.as(k)+" = "+r.as(k)
			if m.pairs /= max(3, l.spread, r.spread); strings.EqualFold(l.name, r.name) {
				m.twins = append(m.twins, r)
			}
		}
		m.keys, rights = append(m.keys, key), except(rights, other)
	}
	return m
}

func aliased(fields []field, alias string) []field {
	return mapped(fields, func(f field) field { return f.in(alias) })
}

func (g *generator) join() {
	right := g.table()
	m, how := g.match(right), oneOf(g.dice, "left", "inner", "right", "outer")
	if len(m.keys) == 0 || m.pairs > mostRows || len(g.current.fields) > 30 {
		return
	}
	s := settings{}.with("with", right.name).with("type", how).with("keys", m.keys).with("allow_empty", how == "inner").with("max_rows", 10_000_000)
	fields, brought := aliased(g.current.fields, "l"), aliased(right.fields, "r")
	if g.oneIn(2) {
		brought = g.some(brought, 0, 4)
		s = s.with("columns", namesOf(brought))
	}
	for _, twin := range m.twins {
		if f := &fields[placeOf(fields, twin.name)]; how == "right" || how == "outer" {
			k, _ := commonKind(*f, twin)
			f.sql, f.kind = "coalesce("+f.as(k)+", "+twin.as(k)+")", k
		}
	}
	brought = except(brought, m.twins...)
	if g.oneIn(3) {
		prefix := oneOf(g.dice, [2]string{"r_", "r_"}, [2]string{"Other", "Other."})
		s = s.with("prefix", prefix[0])
		for i := range brought {
			brought[i].name = prefix[1] + brought[i].name
		}
	}
	g.step("join", s)
	from := fmt.Sprintf("%s l %s JOIN %s r ON %s", g.current.name, strings.Replace(how, "outer", "full", 1), right.name, m.on)
	g.reorder(sideBySide(fields, brought), "coalesce(l._m, r._m)", "l._n NULLS LAST, r._n", from)
	g.current.rows = max(m.pairs, g.current.rows, right.rows)
}

// sideBySide gives each right name that is taken the first suffix which no column has.
func sideBySide(left, right []field) []field {
	all := slices.Concat(left, right)
	for i, f := range right {
		if placeOf(left, f.name) < 0 {
			continue
		}
		name := f.name + "_right"
		for n := 2; placeOf(all, name) >= 0; n++ {
			name = fmt.Sprint(f.name, "_right_", n)
		}
		all[len(left)+i].name = name
	}
	return all
}

func (g *generator) lookup() {
	right := g.table()
	m, value := g.match(right), oneOf(g.dice, right.fields...).in("r")
	if len(m.keys) == 0 || m.pairs > 2*mostRows {
		return
	}
	s := settings{}.with("with", right.name).with("keys", m.keys).with("value", value.name)
	if g.oneIn(2) {
		value.name = g.newName()
		s = s.with("into", value.name)
	}
	if value.kind == exactKind && g.oneIn(3) {
		s, value.sql, value.kind = s.with("type", "text"), value.as(textKind), textKind
	}
	g.step("lookup", s)
	g.reorder(overwritten(aliased(g.current.fields, "l"), value), "l._m", "l._n", fmt.Sprintf(
		"%s l LEFT JOIN %s r ON %s QUALIFY row_number() OVER (PARTITION BY l._m, l._n ORDER BY r._n DESC) = 1", g.current.name, right.name, m.on))
}

// stack is a column of a union, with what each input has for it.
type stack struct {
	name    string
	sources map[int]field
}

func (g *generator) union() {
	inputs, names := []relation{g.current}, []string{"self"}
	for range 1 + g.IntN(2) {
		if t := g.table(); !slices.Contains(names, t.name) && (t.name != g.from || len(g.steps) > 0) {
			at := g.IntN(len(inputs) + 1)
			inputs, names = slices.Insert(inputs, at, t), slices.Insert(names, at, t.name)
		}
	}
	if names[0] == "self" && g.oneIn(2) {
		names = names[1:]
	}
	by := oneOf(g.dice, "name", "position", "manual")
	s := settings{}.with("with", names).with("by", by)
	var stacks []stack
	if by == "manual" {
		var mapping settings
		stacks, mapping = g.manualStacks(inputs)
		s = s.with("map", mapping)
	} else if stacks = linedUp(inputs, by == "position"); g.oneIn(3) {
		s, stacks = s.with("common_only", true), slices.DeleteFunc(stacks, func(c stack) bool { return len(c.sources) < len(inputs) })
	}
	lists, rows := make([][]field, len(inputs)), 0
	for _, c := range stacks {
		var sources []field
		for _, f := range c.sources {
			sources = append(sources, f)
		}
		k, ok := commonKind(sources...)
		if !ok {
			return
		}
		for i := range inputs {
			f := field{name: c.name, kind: k, sql: "NULL"}
			if source, ok := c.sources[i]; ok {
				f.sql = source.as(k)
			}
			lists[i] = append(lists[i], f)
		}
	}
	var parts []string
	for i, in := range inputs {
		parts, rows = append(parts, fmt.Sprintf("SELECT _m, %d AS _i, _n, %s FROM %s", i, selectList(lists[i]), in.name)), rows+in.rows
	}
	if len(inputs) < 2 || len(stacks) == 0 || rows > mostRows {
		return
	}
	g.step("union", s)
	g.advance(lists[0], strings.Join(parts, " UNION ALL "))
	g.reorder(g.current.fields, "_m", "_i, _n", g.current.name)
	g.current.rows = rows
}

func linedUp(inputs []relation, byPosition bool) (stacks []stack) {
	named := func(name string) int {
		return slices.IndexFunc(stacks, func(c stack) bool { return strings.EqualFold(c.name, name) })
	}
	for i, in := range inputs {
		for at, f := range in.fields {
			if !byPosition {
				at = named(f.name)
			}
			if at < 0 || at == len(stacks) {
				name := f.name
				for n := 2; named(name) >= 0; n++ {
					name = fmt.Sprint(f.name, "_", n)
				}
				at, stacks = len(stacks), append(stacks, stack{name, map[int]field{}})
			}
			stacks[at].sources[i] = f
		}
	}
	return stacks
}

func (g *generator) manualStacks(inputs []relation) (stacks []stack, mapping settings) {
	for range 2 + g.IntN(4) {
		c, sure := stack{g.fresh("c"), map[int]field{}}, g.IntN(len(inputs))
		c.sources[sure] = oneOf(g.dice, inputs[sure].fields...)
		kinds, names := oneOf(g.dice, string(rune(c.sources[sure].kind)), allKinds), slices.Repeat([]string{"null"}, len(inputs))
		for i, in := range inputs {
			if choices := ofKinds(in.fields, kinds); i != sure && len(choices) > 0 && !g.oneIn(5) {
				c.sources[i] = oneOf(g.dice, choices...)
			}
			if f, ok := c.sources[i]; ok {
				names[i] = f.sql
			}
		}
		stacks, mapping = append(stacks, c), append(mapping, c.name+": ["+strings.Join(names, ", ")+"]")
	}
	return stacks, mapping
}
