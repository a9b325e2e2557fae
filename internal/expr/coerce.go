package expr

import (
	"bytes"
	"fmt"
	"strings"

	"sluice/internal/column"
)

func errNeeds(name, want string, got column.Type) error {
	return fmt.Errorf("%s needs %s, not %s; use CAST to convert it", name, want, got.Name())
}

// adapt reads a string literal as a value that goes with the type t. It keeps every digit and the
// time of day, so that the answer stays the same when a column widens.
func adapt(n *node, t column.Type) (*node, error) {
	if !n.untyped || t == textType || t == nullType {
		return n, nil
	}
	text := bytes.TrimSpace(n.value.Bytes(0))
	switch {
	case t.IsNumber():
		if number, ok := numberLiteral(string(text)); ok {
			return number, nil
		}
		t = doubleType
	case t == dateType && bytes.ContainsRune(text, ':'):
		t = timestampType
	}
	return castNow(n, targetOf(t))
}

// coerce brings an argument to the type t where SQL does so unasked.
func coerce(name string, n *node, t column.Type) (*node, error) {
	n, err := adapt(n, t)
	if err != nil {
		return nil, err
	}
	switch from := n.typ; {
	case from == t, from == nullType,
		t == doubleType && from.IsExact(),
		t == integerType && from.IsExact() && from.Scale == 0,
		t == timestampType && from == dateType,
		t.IsBytes() && from.IsBytes():
		return cast(n, targetOf(t))
	case t == integerType && from.IsNumber():
		return nil, fmt.Errorf("%s needs a whole number, not a %s; use CAST(… AS BIGINT)", name, from)
	}
	want := t.Name()
	if !t.IsBytes() {
		want = "a " + want
	}
	return nil, errNeeds(name, want, n.typ)
}

// common adapts the string literals among nodes, and returns a type that holds them all.
func common(verb string, nodes []*node) (column.Type, error) {
	t := nullType
	for _, literals := range []bool{false, true} {
		met := t
		for i, n := range nodes {
			if n.untyped != literals {
				continue
			}
			n, err := adapt(n, met)
			if err != nil {
				return t, err
			}
			wider, ok := combine(t, n.typ)
			if !ok {
				return t, fmt.Errorf("cannot %s %s with %s; use CAST to convert one of them", verb, t.Name(), n.typ.Name())
			}
			nodes[i], t = n, wider
		}
	}
	if t.Kind != column.Decimal {
		return t, nil
	}
	whole := 1
	for _, n := range nodes {
		whole = max(whole, n.whole())
	}
	return column.DecimalOf(whole+int(t.Scale), int(t.Scale)), nil
}

func combine(a, b column.Type) (column.Type, bool) {
	switch {
	case a == booleanType && b.IsNumber():
		a = integerType
	case b == booleanType && a.IsNumber():
		b = integerType
	}
	t := column.Widen(a, b)
	return t, t != textType || (a.IsBytes() || a == nullType) && (b.IsBytes() || b == nullType)
}

// unify converts nodes, in place, to one type.
func unify(name string, nodes []*node) (column.Type, error) {
	t, err := common("mix", nodes)
	if err != nil {
		return t, fmt.Errorf("%s: %w", strings.ToUpper(name), err)
	}
	return t, castAll(nodes, t)
}

func castAll(nodes []*node, t column.Type) (err error) {
	for i := range nodes {
		if nodes[i], err = cast(nodes[i], targetOf(t)); err != nil {
			return err
		}
	}
	return nil
}

// asNumber checks that n is a number or has no type yet.
func asNumber(name string, n *node) (*node, error) {
	n, err := adapt(n, integerType)
	if err == nil && !n.typ.IsNumber() && n.typ != nullType {
		return nil, errNeeds(name, "a number", n.typ)
	}
	return n, err
}
