package expr

import (
	"fmt"

	"sluice/config"
	"sluice/internal/column"
)

// bindFunc types a call. The name is for messages, and for functions that share their code.
type bindFunc func(name string, args []*node) (*node, error)

// binder turns terms into nodes.
type binder struct {
	source string
	in     column.Schema
	groups *grouping // nil unless the terms are about groups of rows or windows
	reads  map[int]bool
	found  map[string]int
}

func newBinder(source string, in column.Schema, groups *grouping) *binder {
	return &binder{source: source, in: in, groups: groups, reads: map[int]bool{}, found: map[string]int{}}
}

func (b *binder) bind(t *term) (*node, error) {
	switch t.kind {
	case literalTerm:
		return t.value, nil
	case nameTerm:
		return b.name(t)
	case chainTerm:
		return b.chain(t)
	case aggregateTerm:
		return b.aggregate(t)
	}
	args := make([]*node, len(t.args))
	for i, arg := range t.args {
		var err error
		if args[i], err = b.bind(arg); err != nil {
			return nil, err
		}
	}
	if t.kind == intervalTerm {
		return args[0], nil
	}
	n, err := t.bind(t.name, args)
	if err != nil {
		return nil, errorAt(b.source, t.at, err)
	}
	return n, nil
}

func (b *binder) name(t *term) (*node, error) {
	position, ok := b.found[t.name]
	if !ok {
		position = b.in.Find(t.name)
		b.found[t.name] = position
	}
	switch {
	case position < 0:
		return nil, errorAt(b.source, t.at, b.unknown(t))
	case b.groups != nil && !b.groups.window:
		return b.groupKey(t, position)
	}
	return b.read(position, b.in[position].Type), nil
}

func (b *binder) unknown(t *term) error {
	names := b.in.Names()
	hint := config.Hint(t.name, names)
	if t.quoted && config.Nearest(t.name, names) == "" {
		hint = fmt.Sprintf("; if it is text, write %s in single quotes%s", Literal(clip(t.name)), hint)
	}
	return fmt.Errorf("unknown column %q%s", clip(t.name), hint)
}

func (b *binder) read(position int, t column.Type) *node {
	b.reads[position] = true
	if t.Kind == column.Null {
		return null(t)
	}
	return newNode(t, func(s scope) (*column.Vector, error) { return s.column(position), nil })
}

func (b *binder) chain(t *term) (*node, error) {
	left, err := b.bind(t.args[0])
	if err != nil {
		return nil, err
	}
	for i, operator := range t.operators {
		next := t.args[i+1]
		right, err := b.bind(next)
		if err != nil {
			return nil, err
		}
		leading := i == 0 && t.args[0].kind == intervalTerm
		switch {
		case leading && (operator.key == "-" || next.kind == intervalTerm):
			err = errInterval
		case leading:
			left, err = shift("+", right, left, t.args[0].span)
		case next.kind == intervalTerm:
			left, err = shift(operator.key, left, right, next.span)
		default:
			left, err = arithmetic(operator.key, left, right)
		}
		if err != nil {
			return nil, errorAt(b.source, operator.at, err)
		}
	}
	return left, nil
}
