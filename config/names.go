package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

const reservedPrefix = "_sluice"

// columnSet holds the column names met so far in one list, by their folded form.
type columnSet map[string]string

// column reads a column's name, which must be new to seen.
func (r reader) column(n *yaml.Node, seen columnSet) Text {
	name, ok := r.text(n, "a column name")
	if ok {
		r.checkColumn(name, seen)
	}
	return name
}

// columnOr is column for a name that has a default.
func (r reader) columnOr(n *yaml.Node, otherwise Text, seen columnSet) Text {
	if !isNull(n) {
		return r.column(n, seen)
	}
	// A default with a fault of its own is already reported.
	if otherwise.Value != "" && !isReserved(otherwise) {
		r.checkColumn(otherwise, seen)
	}
	return otherwise
}

func (r reader) checkColumn(name Text, seen columnSet) {
	folded := fold(name.Value)
	first, repeated := seen[folded]
	switch {
	case folded == "":
		r.errorf(name.Line, "a column name is empty")
	case repeated && first == name.Value:
		r.errorf(name.Line, "column %q is named twice", clip(name.Value))
	case repeated:
		r.errorf(name.Line, "column %q repeats %q; names match ignoring case and outer spaces", clip(name.Value), clip(first))
	default:
		seen[folded] = name.Value
		r.checkReserved(name)
	}
}

func isReserved(name Text) bool { return strings.HasPrefix(fold(name.Value), reservedPrefix) }

func (r reader) checkReserved(name Text) {
	if isReserved(name) {
		r.errorf(name.Line, "%q is reserved, like all names that start with %s", clip(name.Value), reservedPrefix)
	}
}

// columns reads a list of names, or one name. It returns nil if there are none.
func (r reader) columns(n *yaml.Node, seen columnSet) []Text {
	var names []Text
	for _, item := range r.oneOrMore(n) {
		names = append(names, r.column(item, seen))
	}
	return names
}
