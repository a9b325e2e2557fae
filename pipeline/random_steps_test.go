package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
)

func (g *generator) filter() {
	condition := g.condition()
	g.step("filter", condition)
	g.project(g.current.fields, "WHERE "+condition)
}

func (g *generator) check() {
	condition, action := g.condition(), oneOf(g.dice, "warn", "drop")
	g.step("check", settings{}.with("expr", condition).with("on_fail", action))
	if action == "drop" {
		g.project(g.current.fields, "WHERE "+condition)
	}
}

func (g *generator) set() {
	var s settings
	var made []field
	for range 1 + g.IntN(3) {
		t, _ := g.fill(valueTemplates...)
		if t.name = g.newName(); placeOf(made, t.name) < 0 {
			s, made = s.with(t.name, t.source), append(made, t.field)
			g.project(overwritten(g.current.fields, t.field), "")
		}
	}
	g.step("set", s)
}

// choose adds a select or a drop.
func (g *generator) choose() {
	chosen := g.some(g.current.fields, 1, 6)
	if rest := except(g.current.fields, chosen...); len(rest) > 0 && g.oneIn(2) {
		g.step("drop", namesOf(chosen))
		g.project(rest, "")
		return
	}
	g.step("select", namesOf(chosen))
	g.project(chosen, "")
}

func (g *generator) rename() {
	chosen, fields := g.some(g.current.fields, 1, 2), slices.Clone(g.current.fields)
	swap := len(chosen) == 2 && g.oneIn(2)
	var s settings
	for i, f := range chosen {
		name := g.fresh("New name ")
		if swap {
			name = chosen[1-i].name
		}
		s, fields[placeOf(g.current.fields, f.name)].name = s.with(f.name, name), name
	}
	g.step("rename", s)
	g.project(fields, "")
}

func (g *generator) sort() {
	if order := g.order(1, 3); len(order) > 0 {
		g.step("sort", order)
		g.reorder(g.current.fields, "_m", total(order), g.current.name)
	}
}

func (g *generator) limit() {
	rows := oneOf(g.dice, 1, 3, 8, 20, 1+g.IntN(g.current.rows))
	g.step("limit", rows)
	g.project(g.current.fields, fmt.Sprint("QUALIFY row_number() OVER (PARTITION BY _m ORDER BY _n) <= ", rows))
	g.current.rows = min(g.current.rows, rows)
}

func (g *generator) dedupe() {
	keys, keep, order := g.some(ofKinds(g.current.fields, keyKinds), 0, 2), oneOf(g.dice, "first", "last"), g.order(0, 2)
	s := settings{}.listing("keys", keys).with("keep", keep)
	if len(keys) == 0 {
		if keys = g.current.fields; len(ofKinds(keys, "f")) > 0 {
			return
		}
	}
	if len(order) > 0 {
		s = s.with("order_by", order)
	}
	g.step("dedupe", s)
	partition, place := "PARTITION BY "+sqlAfter("_m", keys), "1"
	if keep == "last" {
		place = "count(*) OVER (" + partition + ")"
	}
	g.project(g.current.fields, fmt.Sprintf("QUALIFY row_number() OVER (%s ORDER BY %s) = %s", partition, total(order), place))
}

func (g *generator) window() {
	by, order := g.some(ofKinds(g.current.fields, keyKinds), 0, 2), g.order(0, 2)
	s, fields := settings{}.listing("partition_by", by), g.current.fields
	tied := "PARTITION BY " + sqlAfter("_m", by)
	strict := tied + " ORDER BY " + total(order)
	if len(order) > 0 {
		s, tied = s.with("order_by", order), tied+" ORDER BY "+strings.Join(order, ", ")
	}
	var columns settings
	count := 1 + g.IntN(3)
	for i := range count {
		t := g.windowCall(len(order) > 0)
		if other, ok := g.fill(template{source: "<n>"}); ok && t.kind == exactKind && g.oneIn(4) {
			t.source, t.sql = other.source+" - "+t.source, other.sql+" - "+t.sql
		}
		if t.name = g.fresh("c"); i == count-1 {
			t.name = g.newName()
		}
		columns, fields = columns.with(t.name, t.source), overwritten(fields, t.field)
	}
	g.step("window", s.with("columns", columns))
	g.current.name = g.cte(fmt.Sprintf("SELECT *, row_number() OVER (%s) AS _p FROM %s", strict, g.current.name))
	g.project(fields, fmt.Sprintf("WINDOW tied AS (%s), strict AS (%s)", tied, strict))
}

func (g *generator) aggregate() {
	by := g.some(ofKinds(g.current.fields, keyKinds), oneOf(g.dice, 0, 1), 2)
	var columns settings
	var results []field
	for range 1 + g.IntN(4) {
		t := g.aggregateCall()
		if t.name = g.fresh("c"); t.kind == exactKind && g.oneIn(5) {
			t.source, t.sql = t.source+" + count(*)", t.sql+" + count(*)"
		}
		columns, results = columns.with(t.name, t.source), append(results, t.field)
	}
	g.step("aggregate", settings{}.listing("by", by).with("columns", columns))
	g.group(by, results)
}

func (g *generator) pivot() {
	turned := g.some(ofKinds(g.current.fields, "ns"), 1, 1)
	if len(turned) == 0 {
		return
	}
	by, values := g.some(except(ofKinds(g.current.fields, keyKinds), turned...), 0, 2), []string{"2", "1", "1.5"}
	if slices.ContainsFunc(append(turned, by...), func(f field) bool { return slices.Contains(values, f.name) }) {
		return
	}
	t := g.aggregateCall(turned[0].sql + " = '$value'")
	g.step("pivot", settings{}.listing("by", by).with("column", turned[0].name).with("values", values).with("value", t.source))
	g.group(by, mapped(values, func(value string) field {
		return field{name: value, kind: t.kind, sql: strings.ReplaceAll(t.sql, "$value", value)}
	}))
}

// group orders by the keys. Without keys, even a moment with no rows has a result.
func (g *generator) group(by, results []field) {
	keys, from := sqlAfter("_m", by), g.current.name
	if len(by) > 0 {
		g.reorder(slices.Concat(by, results), "_m", keys, from+" GROUP BY "+keys)
		return
	}
	g.advance(results, fmt.Sprintf(`SELECT _m, 1 AS _n, %s FROM %s GROUP BY _m UNION ALL
		SELECT _m, 1, e.* FROM moments, (SELECT %[1]s FROM %[2]s WHERE false) e WHERE _m NOT IN (SELECT _m FROM %[2]s)`, selectList(results), from))
	g.current.rows = 1
}

func (g *generator) explode() {
	arrays := ofKinds(g.current.fields, "a")
	if len(arrays) == 0 || g.current.rows > mostRows/2 {
		return
	}
	array, fields := oneOf(g.dice, arrays...), g.current.fields
	element := field{name: array.name, kind: oneOf(g.dice, exactKind, textKind, elementKind), sql: "_list[_i]"}
	s, places := settings{}.with("column", array.name), "range(1, len(_list) + 1)"
	if g.oneIn(2) {
		element.name = g.newName()
		s = s.with("into", element.name)
	}
	if element.kind != elementKind {
		s = s.with("type", kindTypes[element.kind].sluice)
	}
	if g.oneIn(2) {
		position := field{name: g.fresh("c"), kind: exactKind, sql: "_i"}
		s, fields = s.with("position", position.name), overwritten(fields, position)
	}
	if g.oneIn(2) {
		s, places = s.with("keep_empty", true), "CASE WHEN len(_list) > 0 THEN "+places+" ELSE [NULL] END"
	}
	g.step("explode", s)
	g.reorder(overwritten(fields, element), "_m", "_n, _i",
		fmt.Sprintf("(SELECT *, unnest(%s) AS _i FROM (SELECT *, %s::VARCHAR[] AS _list FROM %s))", places, array.sql, g.current.name))
	g.current.rows *= 2
}

func (g *generator) unpivot() {
	turned := g.some(ofKinds(g.current.fields, oneOf(g.dice, "n", "nf", "dt", allKinds)), 1, 3)
	k, ok := commonKind(turned...)
	if !ok || len(turned) == 0 || g.current.rows*len(turned) > mostRows {
		return
	}
	name, value := field{name: g.fresh("c"), kind: textKind, sql: "CASE _i"}, field{name: g.fresh("c"), kind: k, sql: "CASE _i"}
	for i, f := range turned {
		name.sql += fmt.Sprintf(" WHEN %d THEN '%s'", i, f.name)
		value.sql += fmt.Sprintf(" WHEN %d THEN %s", i, f.as(k))
	}
	name.sql, value.sql = name.sql+" END", value.sql+" END"
	keepNulls := g.oneIn(2)
	g.step("unpivot", settings{}.listing("columns", turned).with("name", name.name).with("value", value.name).with("keep_nulls", keepNulls))
	g.reorder(append(except(g.current.fields, turned...), name, value), "_m", "_n, _i",
		fmt.Sprintf("%s, range(%d) places(_i) WHERE %t OR %s IS NOT NULL", g.current.name, len(turned), keepNulls, value.sql))
	g.current.rows *= len(turned)
}

func (g *generator) sendTo() {
	if g.untyped {
		return // a dataset keeps the types that it was first sent, which the oracle cannot know
	}
	passed, name := g.current, g.fresh("sent")
	s := settings{}.with("dataset", name).with("update", "replace")
	if g.oneIn(3) {
		condition := g.condition()
		s = s.with("where", condition)
		g.project(g.current.fields, "WHERE "+condition)
	}
	g.step("send_to", s)
	g.sent = append(g.sent, g.keep(name))
	g.current = passed
}
