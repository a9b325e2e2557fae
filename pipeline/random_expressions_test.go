package pipeline_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// template is an expression in which <ns> stands for a column of one of those kinds.
type template struct {
	kind   kind // zero for that of the first column
	source string
	oracle string // if it differs; $1 is the first column, and $t is that as text
}

var conditionTemplates = []template{
	{source: "<n> > 1"}, {source: "<n> <= <n>"}, {source: "<n> IN (0, 2, 1.5)"}, {source: "<n> <> 2 OR <b>"},
	{source: "<nsdtbf> IS NOT NULL"}, {source: "<nsdtbf> IS NULL"}, {source: "<s> <> 'a'"}, {source: "<s> >= '2'"},
	{source: "<dt> < DATE '2026-02-01'"}, {source: "<b> IS NOT FALSE"}, {source: "<n> IS DISTINCT FROM 1"},
}

var valueTemplates = []template{
	{kind: exactKind, source: "<n> + <n>"}, {kind: exactKind, source: "<n> * 2 - 0.5"}, {kind: exactKind, source: "coalesce(<n>, 0)"},
	{kind: exactKind, source: "CASE WHEN <b> THEN <n> ELSE -1 END"}, {kind: exactKind, source: "length(<s>)"}, {kind: exactKind, source: "1"},
	{kind: doubleKind, source: "<n> / <n>", oracle: "$1 / nullif($2, 0)"}, {kind: doubleKind, source: "<nf> / 3"},
	{kind: textKind, source: "upper(<s>)"}, {kind: textKind, source: "<s> || <s>"}, {kind: textKind, source: "CAST(<n> AS text)", oracle: "$t"},
	{kind: dateKind, source: "<d> + 1"}, {kind: dateKind, source: "CAST(<t> AS date)"}, {kind: instantKind, source: "<t> + INTERVAL 12 HOUR"},
	{kind: booleanKind, source: "<n> < <n>"}, {source: "<nfsdtbae>"},
}

// totalTemplates are the aggregates to which order means nothing.
var totalTemplates = []template{
	{kind: exactKind, source: "count(*)"}, {kind: exactKind, source: "count(<nfsdtba>)"}, {kind: exactKind, source: "count(DISTINCT <nsdtb>)"},
	{source: "sum(<nf>)"}, {source: "sum(<n> - <n>)"}, {source: "min(<nfsdtb>)"}, {source: "max(<nfsdtb>)"},
	{kind: doubleKind, source: "avg(<nf>)"}, {kind: doubleKind, source: "stddev(<nf>)"}, {kind: doubleKind, source: "stddev_pop(<nf>)"},
	{kind: doubleKind, source: "variance(<nf>)"}, {kind: doubleKind, source: "var_pop(<nf>)"},
}

var medianTemplates = []template{
	{kind: doubleKind, source: "median(<nf>)", oracle: "median($1::DOUBLE)"},
	{kind: instantKind, source: "median(<dt>)", oracle: "median($1::TIMESTAMP)"},
}

var textTemplate = template{kind: textKind, source: "<nsd>", oracle: "$t"}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

// term is an expression for Sluice, and as a field for the oracle.
type term struct {
	source string
	field
}

// fill makes a term of one of the templates, if the current columns allow any.
func (g *generator) fill(templates ...template) (term, bool) {
	for _, i := range g.Perm(len(templates)) {
		t, ok := templates[i], true
		var used []field
		source := placeholder.ReplaceAllStringFunc(t.source, func(kinds string) string {
			choices := ofKinds(g.current.fields, kinds)
			if ok = ok && len(choices) > 0; !ok {
				return ""
			}
			used = append(used, oneOf(g.dice, choices...))
			return used[len(used)-1].sql
		})
		if !ok {
			continue
		}
		sql := cmp.Or(t.oracle, source)
		for i, f := range used {
			sql = strings.NewReplacer(fmt.Sprint("$", i+1), f.sql, "$t", f.as(textKind)).Replace(sql)
			t.kind = cmp.Or(t.kind, f.kind)
		}
		return term{source, field{kind: t.kind, sql: sql}}, true
	}
	return term{}, false
}

func (g *generator) anyColumn() term {
	f := oneOf(g.dice, g.current.fields...)
	return term{f.sql, field{kind: f.kind, sql: f.sql}}
}

func (g *generator) condition() string {
	t, _ := g.fill(conditionTemplates...)
	return cmp.Or(t.source, "true")
}

// order returns up to most terms of an ordering. Both sides put nulls last unless told otherwise.
func (g *generator) order(least, most int) []string {
	return mapped(g.some(ofKinds(g.current.fields, keyKinds), least, most), func(f field) string {
		if f.kind == exactKind && g.oneIn(5) {
			f.sql = "abs(" + f.sql + " - 2)"
		}
		return f.sql + oneOf(g.dice, "", "", " desc", " desc", " nulls first", " desc nulls first")
	})
}

// total lets ties fall back to the order so far.
func total(order []string) string { return strings.Join(append(slices.Clone(order), "_n"), ", ") }

// filtered gives a call a FILTER now and then. The oracle's also has the given conditions.
func (g *generator) filtered(t term, conditions ...string) term {
	if g.oneIn(4) {
		condition := g.condition()
		t.source, conditions = t.source+" FILTER (WHERE "+condition+")", append(conditions, condition)
	}
	if len(conditions) > 0 {
		t.sql += " FILTER (WHERE (" + strings.Join(conditions, ") AND (") + "))"
	}
	return t
}

// aggregateCall returns an aggregate of a group's rows, or of those that meet the conditions.
func (g *generator) aggregateCall(conditions ...string) term {
	order, inside := g.order(0, 2), ""
	if len(order) > 0 {
		inside = " ORDER BY " + strings.Join(order, ", ")
	}
	var t term
	var ok bool
	switch g.IntN(12) {
	case 0, 1, 2:
		t, ok = g.anyColumn(), true
		name := oneOf(g.dice, "first", "last")
		t.source, t.sql = name+"("+t.source+inside+")", name+"("+t.sql+" ORDER BY "+total(order)+")"
	case 3:
		t, ok = g.fill(textTemplate)
		t.source, t.sql = "string_agg("+t.source+", ';'"+inside+")", "string_agg("+t.sql+", ';' ORDER BY "+total(order)+")"
	case 4:
		t, ok = g.fill(template{source: "<s>"})
		t.source = fmt.Sprintf("string_agg(DISTINCT %s ORDER BY %[1]s%s)", t.source, oneOf(g.dice, "", " DESC"))
		t.sql = t.source
	case 5:
		t, ok = g.fill(medianTemplates...)
	case 6:
		var by term
		if by, ok = g.fill(template{source: "<nsdt>"}); ok {
			t = g.anyColumn()
			conditions = append(conditions, t.sql+" IS NOT NULL", by.sql+" IS NOT NULL")
			form := oneOf(g.dice, [2]string{"arg_min", "ASC"}, [2]string{"arg_max", "DESC"})
			t.source, t.sql = fmt.Sprintf("%s(%s, %s)", form[0], t.source, by.source), fmt.Sprintf("first(%s ORDER BY %s %s, _n)", t.sql, by.sql, form[1])
		}
	}
	if !ok {
		t, _ = g.fill(totalTemplates...)
	}
	return g.filtered(t, conditions...)
}

// windowCall returns a function over the oracle's windows: tied has the step's order, strict breaks
// its ties, and the column _p numbers rows as strict does.
func (g *generator) windowCall(ordered bool) term {
	over := func(t term, window string) term {
		t.sql += " OVER " + window
		return t
	}
	plain := func(k kind, source string) term { return term{source, field{kind: k, sql: source}} }
	switch g.IntN(11) {
	case 0:
		return over(plain(exactKind, oneOf(g.dice, "row_number()", "ntile(2)", "ntile(5)")), "strict")
	case 1:
		return over(plain(exactKind, oneOf(g.dice, "rank()", "dense_rank()")), "tied")
	case 2:
		return over(plain(doubleKind, oneOf(g.dice, "percent_rank()", "cume_dist()")), "tied")
	case 3, 4:
		t, rest := g.anyColumn(), oneOf(g.dice, "", ", 0", ", 2", ", 1, ")
		if rest == ", 1, " {
			rest += oneOf(g.dice, ofKinds(g.current.fields, string(rune(t.kind)))...).sql
		}
		return over(plain(t.kind, oneOf(g.dice, "lag(", "lead(")+t.source+rest+")"), "strict")
	case 5:
		t, form := g.anyColumn(), oneOf(g.dice, [2]string{"first", "min"}, [2]string{"last", "max"})
		t.source, t.sql = form[0]+oneOf(g.dice, "(", "_value(")+t.source+")", fmt.Sprintf("arg_%s_null(%s, _p)", form[1], t.sql)
		return over(g.filtered(t), "tied")
	case 6:
		if t, ok := g.fill(medianTemplates...); ok && !ordered {
			return over(g.filtered(t), "tied")
		}
	case 7:
		if t, ok := g.fill(textTemplate); ok && !ordered && g.current.rows < 200 {
			t.source, t.sql = "string_agg("+t.source+")", "string_agg("+t.sql+")"
			return over(g.filtered(t), "(strict ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)")
		}
	}
	t, _ := g.fill(totalTemplates...)
	return over(g.filtered(t), "tied")
}
