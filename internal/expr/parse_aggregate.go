package expr

import (
	"errors"
	"fmt"
	"slices"
)

var (
	errOver   = errors.New("OVER is not written here; use a window step, with its partition_by and order_by")
	errNested = errors.New("an aggregate cannot hold another, nor can a window function; use two steps")
)

// aggregate reads the rest of a call of an aggregate or a window function.
func (p *parser) aggregate(name token, a aggregate) *term {
	t := &term{kind: aggregateTerm, name: a.name, at: name.at}
	distinct := p.peek(1).key != ")" && p.accept("distinct")
	if distinct && a.distinct == distinctRefused {
		p.fail(t.at, fmt.Errorf("%s does not take DISTINCT", name.key))
	}
	t.clauses.distinct = distinct && a.distinct == distinctKept
	star := a.name == "count" && !distinct && p.accept("*")
	if !star && !p.sees(")") {
		t.args = p.list()
	}
	p.fail(t.at, function{least: a.least, most: a.most}.checkCount(name.key, len(t.args)))
	if p.accept("order", "by") {
		t.clauses.order = p.ordering()
	}
	p.expect(")")
	if p.accept("filter", "(") {
		if a.windowOnly {
			p.fail(t.at, fmt.Errorf("%s does not take FILTER", name.key))
		}
		p.accept("where")
		t.clauses.filter = p.call("filter", p.peek(0).at, bindFilter, p.expression())
		p.expect(")")
	}
	if p.sees("over") {
		p.fail(p.peek(0).at, errOver)
	}
	if p.err != nil {
		return t
	}
	if a.picks != 0 {
		t.name = name.key
		p.lowerPick(t, a.picks > 0)
	}
	if t.clauses.distinct && a.ordered && slices.ContainsFunc(t.clauses.order, func(o orderTerm) bool { return o.by.key() != t.args[0].key() }) {
		p.fail(t.at, fmt.Errorf("with DISTINCT, %s can be ordered only by its argument", name.key))
	}
	whole := p.finish(&term{at: t.at, args: t.parts()})
	if whole.aggregated {
		p.fail(t.at, errNested)
	}
	t.depth, t.aggregated = whole.depth, true
	return t
}

func bindFilter(name string, args []*node) (*node, error) { return condition(name, args[0]) }

func (p *parser) ordering() []orderTerm {
	var order []orderTerm
	for more := true; more; more = p.accept(",") {
		o := orderTerm{by: p.expression()}
		o.descending = !p.accept("asc") && p.accept("desc")
		o.nullsFirst = !p.accept("nulls", "last") && p.accept("nulls", "first")
		order = append(order, o)
	}
	return order
}

// lowerPick gives arg_min(x, y) the parts of first(x ORDER BY y) over the rows that have both.
func (p *parser) lowerPick(t *term, greatest bool) {
	var conditions []*term
	if t.clauses.filter != nil {
		conditions = append(conditions, t.clauses.filter)
	}
	for _, arg := range t.args {
		conditions = append(conditions, p.call("not", t.at, bindNot, p.call("is null", t.at, bindIsNull, arg)))
	}
	t.clauses.filter = p.call("and", t.at, bindAnd, conditions...)
	t.clauses.order = slices.Insert(t.clauses.order, 0, orderTerm{by: t.args[1], descending: greatest})
	t.args = t.args[:1]
}
