package expr

import "strings"

// function reads what follows a name and its opening bracket.
func (p *parser) function(name token) *term {
	if name.key == "cast" || name.key == "try_cast" {
		value := p.expression()
		p.expect("as")
		t := p.cast(name.at, value, name.key == "try_cast")
		p.expect(")")
		return t
	}
	if a, ok := aggregates[name.key]; ok {
		return p.aggregate(name, a)
	}
	f, err := findFunction(name.key)
	p.fail(name.at, err)
	var args []*term
	if !p.sees(")") {
		args = p.arguments(&name)
		f = functions[name.key]
	}
	p.expect(")")
	p.fail(name.at, f.checkCount(name.key, len(args)))
	if f.bind == nil && p.err == nil {
		return p.intervalCall(name, args)
	}
	return p.call(name.key, name.at, f.bind, args...)
}

// arguments reads a list, or the keywords that SQL puts in its place for a few functions. Those
// may stand for another function, so it can change name.
func (p *parser) arguments(name *token) []*term {
	switch name.key {
	case "extract":
		part := p.next()
		p.expect("from")
		return []*term{literal(part.at, textLiteral(part.text)), p.expression()}
	case "position":
		needle := p.concatenation()
		if p.accept(",") {
			return []*term{needle, p.expression()}
		}
		p.expect("in")
		return []*term{p.expression(), needle}
	case "trim":
		return p.trimArguments(name)
	}
	args := p.list()
	if strings.HasPrefix(name.key, "substr") && len(args) == 1 && p.accept("from") {
		if args = append(args, p.expression()); p.accept("for") {
			args = append(args, p.expression())
		}
	}
	return args
}

var trimSides = map[string]string{"both": "trim", "leading": "ltrim", "trailing": "rtrim"}

func (p *parser) trimArguments(name *token) []*term {
	if side, ok := trimSides[p.peek(0).key]; ok && p.peek(1).kind != symbolToken {
		p.next()
		if name.key = side; p.accept("from") {
			return p.list()
		}
	}
	args := p.list()
	if len(args) == 1 && p.accept("from") {
		return []*term{p.expression(), args[0]}
	}
	return args
}
