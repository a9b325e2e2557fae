package expr

// The rules below go from the loosest operator to the tightest.

var additive = []string{"+", "-"}

func (p *parser) expression() *term { return p.nested(p.disjunction) }

func (p *parser) disjunction() *term { return p.joined("or", bindOr, p.conjunction) }

func (p *parser) conjunction() *term { return p.joined("and", bindAnd, p.negation) }

// joined reads operands with one operator between them as a single call.
func (p *parser) joined(key string, bind bindFunc, operand func() *term) *term {
	args := []*term{operand()}
	at := p.peek(0).at
	for p.accept(key) {
		args = append(args, operand())
	}
	if len(args) == 1 {
		return args[0]
	}
	return p.call(key, at, bind, args...)
}

func (p *parser) negation() *term {
	if at := p.peek(0).at; p.accept("not") {
		return p.call("not", at, bindNot, p.nested(p.negation))
	}
	return p.test()
}

func (p *parser) negate(not bool, t *term) *term {
	if not {
		return p.call("not", t.at, bindNot, t)
	}
	return t
}

func (p *parser) test() *term {
	t := p.comparison()
	for p.sees("is") {
		at := p.next().at
		not := p.accept("not")
		switch {
		case p.accept("null"):
			t = p.call("is null", at, bindIsNull, t)
		case p.sees("true", "false"):
			t = p.negate(true, p.call("is distinct from", at, bindDistinct, t, p.primary()))
		case p.accept("distinct", "from"):
			t = p.call("is distinct from", at, bindDistinct, t, p.comparison())
		default:
			p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")
		}
		t = p.negate(not, t)
	}
	return t
}

func (p *parser) comparison() *term {
	left := p.predicate()
	accept, ok := comparisons[p.peek(0).key]
	if !ok {
		return left
	}
	operator := p.next()
	bind := func(_ string, args []*node) (*node, error) { return compare(accept, args[0], args[1]) }
	if p.sees("not") {
		return p.call(operator.key, operator.at, bind, left, p.negation())
	}
	return p.call(operator.key, operator.at, bind, left, p.predicate())
}

func (p *parser) predicate() *term {
	left := p.concatenation()
	at := p.peek(0).at
	not := p.accept("not")
	switch {
	case p.accept("between"):
		low := p.concatenation()
		p.expect("and")
		left = p.call("between", at, bindBetween, left, low, p.concatenation())
	case p.accept("in"):
		p.expect("(")
		left = p.call("in", at, bindIn, append([]*term{left}, p.list()...)...)
		p.expect(")")
	case p.sees("like", "ilike"):
		name := p.next().key
		args := []*term{left, p.concatenation()}
		if p.accept("escape") {
			args = append(args, p.concatenation())
		}
		left = p.call(name, at, bindLike, args...)
	case not:
		p.unexpected("BETWEEN, IN, LIKE or ILIKE")
	}
	return p.negate(not, left)
}

func (p *parser) concatenation() *term { return p.joined("||", bindJoin, p.sum) }

func (p *parser) sum() *term { return p.chain(p.product, additive...) }

func (p *parser) product() *term { return p.chain(p.power, "*", "/", "//", "%") }

func (p *parser) power() *term { return p.chain(p.zoned, "^", "**") }

func (p *parser) chain(operand func() *term, keys ...string) *term {
	first := operand()
	if !p.sees(keys...) {
		return first
	}
	t := &term{kind: chainTerm, at: first.at, args: []*term{first}}
	for p.sees(keys...) {
		t.operators = append(t.operators, p.next())
		t.args = append(t.args, operand())
	}
	return p.finish(t)
}

func (p *parser) zoned() *term {
	t := p.signed()
	for at := p.peek(0).at; p.accept("at", "time", "zone"); at = p.peek(0).at {
		t = p.call("at time zone", at, bindTimeZone, t, p.signed())
	}
	return t
}

func (p *parser) signed() *term {
	if !p.sees(additive...) {
		return p.postfix()
	}
	sign := p.next()
	// The least integer can only be read with its sign.
	if p.peek(0).kind == numberToken && p.peek(1).key != "::" {
		return p.number(sign.at, sign.key)
	}
	return p.call(sign.key, sign.at, bindSign, p.nested(p.signed))
}

func (p *parser) postfix() *term {
	t := p.primary()
	for p.sees("::", "->", "->>") {
		operator := p.next()
		if operator.key == "::" {
			t = p.cast(operator.at, t, false)
			continue
		}
		path := p.primary
		if p.sees("-") {
			path = p.signed
		}
		name := arrows[operator.key]
		t = p.call(name, operator.at, functions[name].bind, t, p.nested(path))
	}
	return t
}

var arrows = map[string]string{"->": "json_extract", "->>": "json_extract_string"}
