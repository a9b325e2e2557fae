package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// kind is a column's type as the oracle sees it.
type kind byte

const (
	exactKind   kind = 'n'
	doubleKind  kind = 'f'
	textKind    kind = 's'
	dateKind    kind = 'd'
	instantKind kind = 't'
	booleanKind kind = 'b'
	arrayKind   kind = 'a'
	elementKind kind = 'e' // JSON that may not be an array

	keyKinds = "nsdtb" // those whose equality and order no rounding can change
	allKinds = "nfsdtbae"
)

var kindTypes = map[kind]struct{ sluice, sql string }{
	exactKind: {"number", "DECIMAL(18,2)"}, doubleKind: {"number", "DOUBLE"}, textKind: {"text", "VARCHAR"},
	dateKind: {"date", "DATE"}, instantKind: {"timestamp", "TIMESTAMP"}, booleanKind: {"boolean", "BOOLEAN"},
	arrayKind: {"json", "VARCHAR"}, elementKind: {"json", "VARCHAR"},
}

// field is a column, with the SQL that gives it in the step being made.
type field struct {
	name   string
	kind   kind
	sql    string
	spread int // about how many values it has, if that is many
}

func (f field) in(alias string) field {
	f.sql = alias + "." + f.sql
	return f
}

// as returns SQL for the value in another kind. A number as text has no trailing zeros.
func (f field) as(k kind) string {
	switch {
	case f.kind == exactKind && k == textKind:
		return `regexp_replace((` + f.sql + `)::VARCHAR, '\.?0+$', '')`
	case f.kind == instantKind && k == textKind:
		return `strftime(` + f.sql + `, '%Y-%m-%dT%H:%M:%SZ')`
	}
	return "(" + f.sql + ")::" + kindTypes[k].sql
}

// commonKind is the kind of a column that holds all of the fields. It is not ok if a double would
// become text, where no tolerance applies.
func commonKind(fields ...field) (k kind, ok bool) {
	for _, family := range []string{"n", "d", "b", "a", "nf", "dt", "ae"} {
		if len(ofKinds(fields, family)) == len(fields) {
			return kind(family[len(family)-1]), true
		}
	}
	return textKind, len(ofKinds(fields, "f")) == 0
}

func ofKinds(fields []field, kinds string) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !strings.ContainsRune(kinds, rune(f.kind)) })
}

func placeOf(fields []field, name string) int {
	return slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, name) })
}

func except(fields []field, unwanted ...field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return placeOf(unwanted, f.name) >= 0 })
}

// overwritten puts f in the place of the field with its name, or else last.
func overwritten(fields []field, f field) []field {
	fields = slices.Clone(fields)
	if at := placeOf(fields, f.name); at >= 0 {
		fields[at] = f
		return fields
	}
	return append(fields, f)
}

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func namesOf(fields []field) []string { return mapped(fields, func(f field) string { return f.name }) }

// sqlAfter lists the fields' SQL after a first term.
func sqlAfter(first string, fields []field) string {
	return strings.Join(append([]string{first}, mapped(fields, func(f field) string { return f.sql })...), ", ")
}

// relation is a table or a CTE of the oracle. It holds the rows of every moment of a history at
// once: the column _m is the moment, and _n gives the order within it.
type relation struct {
	name   string
	fields []field
	rows   int // a rough upper estimate, to keep joins small
}

// dice makes a seed's random choices.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func oneOf[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

// some returns from least to most of the fields, as far as there are any, in any order.
func (d dice) some(fields []field, least, most int) []field {
	fields = slices.Clone(fields)
	d.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return fields[:min(len(fields), least+d.IntN(most-least+1))]
}

// settings is a YAML mapping that keeps its order.
type settings []string

func (s settings) with(key string, value any) settings {
	var text string
	switch v := value.(type) {
	case string:
		text = fmt.Sprintf("%q", v)
	case []string:
		text = "[" + strings.Join(mapped(v, func(s string) string { return fmt.Sprintf("%q", s) }), ", ") + "]"
	case []settings:
		text = "[" + strings.Join(mapped(v, settings.String), ", ") + "]"
	default:
		text = fmt.Sprint(v)
	}
	return append(s, fmt.Sprintf("%q: %s", key, text))
}

// listing names the fields, unless there are none.
func (s settings) listing(key string, fields []field) settings {
	if len(fields) == 0 {
		return s
	}
	return s.with(key, namesOf(fields))
}

func (s settings) String() string { return "{" + strings.Join(s, ", ") + "}" }

// generator writes views, each both as a definition and as SQL.
type generator struct {
	dice
	tables []relation
	views  []string
	yaml   strings.Builder
	sql    strings.Builder
	names  int
	// untyped says that columns get their types from their first values, which may come late.
	untyped bool

	// Of the view being written:
	from    string
	current relation
	steps   []settings
	ctes    []string
	sent    []relation
}

func (g *generator) fresh(stem string) string {
	g.names++
	return fmt.Sprint(stem, g.names)
}

// newName is now and then that of a column, to overwrite it.
func (g *generator) newName() string {
	if g.oneIn(4) {
		return oneOf(g.dice, g.current.fields...).name
	}
	return g.fresh("c")
}

func (g *generator) step(name string, value any) {
	g.steps = append(g.steps, settings{}.with(name, value))
}

func selectList(fields []field) string {
	return strings.Join(mapped(fields, func(f field) string { return fmt.Sprintf("%s AS %q", f.as(f.kind), f.name) }), ", ")
}

// cte adds a query and returns its name.
func (g *generator) cte(query string) string {
	name := g.fresh("q")
	g.ctes = append(g.ctes, name+" AS ("+query+")")
	return name
}

// advance makes a query that gives these fields the current rows.
func (g *generator) advance(fields []field, query string) {
	g.current.name = g.cte(query)
	g.current.fields = mapped(fields, func(f field) field {
		f.sql = fmt.Sprintf("%q", f.name)
		return f
	})
}

// project keeps the order of the current rows.
func (g *generator) project(fields []field, clauses string) {
	g.advance(fields, fmt.Sprintf("SELECT _m, _n, %s FROM %s %s", selectList(fields), g.current.name, clauses))
}

// reorder numbers rows anew.
func (g *generator) reorder(fields []field, moment, order, from string) {
	g.advance(fields, fmt.Sprintf("SELECT %s AS _m, row_number() OVER (ORDER BY %s) AS _n, %s FROM %s", moment, order, selectList(fields), from))
}

// table picks an input, the later ones more often so that there are chains and diamonds.
func (g *generator) table() relation {
	return g.tables[max(g.IntN(len(g.tables)), g.IntN(len(g.tables)+1)-1)]
}

// stepMakers each add a step, or nothing if the current columns do not allow it.
var stepMakers = []func(*generator){
	(*generator).filter, (*generator).set, (*generator).choose, (*generator).rename, (*generator).check,
	(*generator).join, (*generator).join, (*generator).join, (*generator).lookup, (*generator).union, (*generator).union,
	(*generator).aggregate, (*generator).aggregate, (*generator).pivot, (*generator).window, (*generator).window,
	(*generator).dedupe, (*generator).sort, (*generator).limit, (*generator).explode, (*generator).unpivot, (*generator).sendTo,
}

func (g *generator) view(manual bool) {
	g.current = g.table()
	g.from, g.steps, g.ctes, g.sent = g.current.name, nil, nil, nil
	for steps := 1 + g.IntN(5); len(g.steps) < steps; {
		oneOf(g.dice, stepMakers...)(g)
	}
	name := g.fresh("v")
	fmt.Fprintf(&g.yaml, "  %s:\n    from: %s\n    auto_sync: %t\n    steps:\n", name, g.from, !manual)
	for _, step := range g.steps {
		fmt.Fprintf(&g.yaml, "      - %s\n", step)
	}
	g.views, g.tables = append(g.views, name), slices.Concat(g.tables, g.sent, []relation{g.keep(name)})
}

// keep makes a table of the current rows.
func (g *generator) keep(name string) relation {
	g.project(g.current.fields, "")
	fmt.Fprintf(&g.sql, "CREATE TABLE %s AS WITH\n  %s\nFROM %s;\n", name, strings.Join(g.ctes, ",\n  "), g.current.name)
	return relation{name, g.current.fields, g.current.rows}
}
