package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"sluice/config"
	"sluice/internal/column"
)

func (p *parser) primary() *term {
	t, after := p.peek(0), p.peek(1)
	switch {
	case t.kind == numberToken:
		return p.number(t.at, "")
	case t.kind == stringToken:
		return literal(t.at, textLiteral(p.next().text))
	case t.kind == nameToken:
		return &term{kind: nameTerm, name: p.next().text, at: t.at, quoted: p.source[t.at] == '"'}
	case p.accept("("):
		inner := p.expression()
		p.expect(")")
		return inner
	case t.kind != wordToken || p.sees("and", "or", "not", "when", "then", "else"):
		p.unexpected("a value")
		return literal(t.at, null(nullType))
	}
	p.next()
	switch {
	case t.key == "null":
		return literal(t.at, null(nullType))
	case t.key == "true", t.key == "false":
		return literal(t.at, boolean(t.key == "true"))
	case t.key == "case":
		return p.caseOf(t.at)
	case t.key == "interval" && (after.kind == stringToken || after.kind == numberToken || after.key == "("):
		return p.interval(t.at)
	case after.kind == stringToken && targets[t.key].name != "":
		value, err := castNow(textLiteral(p.next().text), targets[t.key])
		p.fail(after.at, err)
		return literal(t.at, value)
	case p.clock[t.key] != nil && (p.accept("(", ")") || slices.Contains(clockWords, t.key)):
		return literal(t.at, p.clock[t.key])
	case p.accept("("):
		return p.function(t)
	case slices.Contains(clockWords, t.key):
		p.fail(t.at, errVolatile(t.key))
	}
	return &term{kind: nameTerm, name: t.text, at: t.at}
}

func (p *parser) number(at int, sign string) *term {
	text := sign + p.next().text
	value, ok := numberLiteral(text)
	if !ok {
		p.fail(at, fmt.Errorf("the number %s is out of range", clip(text)))
	}
	return literal(at, value)
}

func (p *parser) caseOf(at int) *term {
	name, bind := "case", bindCase
	var args []*term
	if !p.sees("when") {
		name, bind, args = "case of", bindCaseOf, append(args, p.expression())
	}
	for more := true; more; more = p.sees("when") {
		p.expect("when")
		args = append(args, p.expression())
		p.expect("then")
		args = append(args, p.expression())
	}
	otherwise := literal(at, null(nullType))
	if p.accept("else") {
		otherwise = p.expression()
	}
	p.expect("end")
	return p.call(name, at, bind, append(args, otherwise)...)
}

func (p *parser) interval(at int) *term {
	first := p.peek(0)
	count := p.nested(p.primary)
	unit, hasUnit := spanOf(p.peek(0).key)
	switch {
	case hasUnit:
		p.next()
	case first.kind == stringToken:
		var err error
		unit, err = parseSpan(first.text)
		p.fail(first.at, err)
		count = literal(at, integer(1))
	default:
		p.unexpected("a unit such as DAY")
	}
	return p.finish(&term{kind: intervalTerm, at: at, span: unit, args: []*term{count}})
}

// cast reads the type that value is cast to.
func (p *parser) cast(at int, value *term, try bool) *term {
	if p.peek(0).kind != wordToken {
		p.unexpected("a type")
	}
	name := p.next()
	to, ok := targets[name.key]
	if !ok {
		p.fail(name.at, fmt.Errorf("unknown type %q%s", clip(name.text), config.Hint(name.key, slices.Sorted(maps.Keys(targets)))))
	}
	switch name.key {
	case "double":
		p.accept("precision")
	case "timestamp":
		_ = p.accept("with", "time", "zone") || p.accept("without", "time", "zone")
	case "varchar", "char":
		if p.accept("(") {
			p.size()
			p.expect(")")
		}
	case "decimal", "numeric", "dec":
		if p.accept("(") {
			to = p.decimal(name.at)
		}
	}
	to.try = try
	bind := func(_ string, args []*node) (*node, error) { return cast(args[0], to) }
	return p.call(fmt.Sprint("cast ", to.name, " ", try), at, bind, value)
}

func (p *parser) decimal(at int) target {
	digits, scale := p.size(), 0
	if p.accept(",") {
		scale = p.size()
	}
	p.expect(")")
	if digits < 1 || digits > column.WideDigits || scale > digits {
		p.fail(at, errors.New("a decimal has 1 to 38 digits, and no more than that after the point"))
	}
	return decimalTarget(digits, scale)
}

func (p *parser) size() int {
	n, err := strconv.Atoi(p.peek(0).text)
	if err != nil || p.peek(0).kind != numberToken {
		p.unexpected("a whole number")
	}
	p.next()
	return n
}
