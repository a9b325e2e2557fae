package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxSource  = 256 << 10
	maxNesting = 200
)

// parser keeps its first error and from then on sees only the end of the input, so the grammar
// unwinds without checking.
type parser struct {
	source  string
	tokens  []token
	clock   map[string]*node // the values of the clock functions that are allowed
	nesting int
	err     error
}

func parse(source string) (*term, error) { return parseWith(source, nil) }

func parseWith(source string, clock map[string]*node) (*term, error) {
	switch {
	case len(source) > maxSource:
		return nil, fmt.Errorf("the expression is longer than %d KB", maxSource>>10)
	case !utf8.ValidString(source):
		return nil, errors.New("the expression is not valid UTF-8")
	}
	tokens, err := lex(source)
	if err != nil {
		return nil, err
	}
	if len(tokens) == 1 {
		return nil, errors.New("the expression is empty")
	}
	p := &parser{source: source, tokens: tokens, clock: clock}
	t := p.expression()
	if p.peek(0).kind != endToken {
		p.unexpected("an operator")
	}
	p.refuseInterval(t)
	return t, p.err
}

func (p *parser) peek(ahead int) token { return p.tokens[min(ahead, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

// sees reports whether the next token is one of keys.
func (p *parser) sees(keys ...string) bool { return slices.Contains(keys, p.peek(0).key) }

// accept takes the next tokens if they are the given ones, in order.
func (p *parser) accept(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	p.tokens = p.tokens[len(keys):]
	return true
}

func (p *parser) expect(key string) {
	if !p.accept(key) {
		p.unexpected(strings.ToUpper(key))
	}
}

func (p *parser) unexpected(want string) {
	found := "the end"
	if t := p.peek(0); t.kind != endToken {
		found = fmt.Sprintf("%q", clip(t.text))
	}
	p.fail(p.peek(0).at, fmt.Errorf("expected %s, found %s", want, found))
}

// fail records err, unless it is nil or not the first.
func (p *parser) fail(at int, err error) {
	if err != nil && p.err == nil {
		p.err, p.tokens = errorAt(p.source, at, err), p.tokens[len(p.tokens)-1:]
	}
}

var errNesting = fmt.Errorf("the expression is nested more than %d deep", maxNesting)

// nested runs a rule that can recur.
func (p *parser) nested(rule func() *term) *term {
	if p.nesting > maxNesting {
		p.fail(p.peek(0).at, errNesting)
		return literal(0, null(nullType))
	}
	p.nesting++
	defer func() { p.nesting-- }()
	return rule()
}

// finish checks a term against its arguments.
func (p *parser) finish(t *term) *term {
	for _, arg := range t.args {
		t.depth = max(t.depth, arg.depth+1)
		t.aggregated = t.aggregated || arg.aggregated
		if t.kind != chainTerm || !slices.Contains(additive, t.operators[0].key) {
			p.refuseInterval(arg)
		}
	}
	if t.depth > maxNesting {
		p.fail(t.at, errNesting)
	}
	return t
}

func (p *parser) refuseInterval(t *term) {
	if t.kind == intervalTerm {
		p.fail(t.at, errInterval)
	}
}

func (p *parser) call(name string, at int, bind bindFunc, args ...*term) *term {
	return p.finish(&term{kind: callTerm, name: name, at: at, bind: bind, args: args})
}

func literal(at int, value *node) *term { return &term{kind: literalTerm, at: at, value: value} }

func (p *parser) list() []*term {
	terms := []*term{p.expression()}
	for p.accept(",") {
		terms = append(terms, p.expression())
	}
	return terms
}
