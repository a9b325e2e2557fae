package config

import (
	"cmp"

	"go.yaml.in/yaml/v3"
)

func (r reader) join(e entry) *Join {
	s := r.settings(e.value, "with", "type", "keys", "columns", "prefix")
	prefix := r.in("prefix").optional(s.get("prefix"), "text")
	r.in("prefix").checkReserved(prefix)
	j := &Join{
		With:   r.in("with").reference(r.require(s, e.key.Line, "with", "the dataset or view to join")),
		Type:   cmp.Or(r.in("type").choice(s.get("type"), JoinLeft, JoinInner, JoinRight, JoinOuter), JoinLeft),
		Keys:   r.in("keys").keys(r.require(s, e.key.Line, "keys", "the columns that must match, as names or {left, right}")),
		Prefix: prefix.Value,
	}
	if n := s.get("columns"); !isNull(n) {
		// Not nil even when empty: nil means every column.
		j.Columns = append([]Text{}, r.in("columns").columns(n, columnSet{})...)
	}
	return j
}

func (r reader) keys(n *yaml.Node) []Key {
	items := r.oneOrMore(n)
	if n != nil && len(items) == 0 {
		r.errorf(n.Line, "name at least one column")
	}
	var keys []Key
	seen := map[[2]string]bool{}
	for _, item := range items {
		key := r.key(item)
		pair := [2]string{fold(key.Left.Value), fold(key.Right.Value)}
		if seen[pair] && pair[0] != "" {
			r.errorf(item.Line, "key %q is named twice", clip(key.Left.Value))
		}
		seen[pair] = true
		keys = append(keys, key)
	}
	return keys
}

func (r reader) key(n *yaml.Node) Key {
	if n.Kind != yaml.MappingNode {
		name := r.column(n, columnSet{})
		return Key{Left: name, Right: name}
	}
	s := r.settings(n, "left", "right")
	return Key{
		Left:  r.in("left").column(r.require(s, n.Line, "left", "a column of the current rows"), columnSet{}),
		Right: r.in("right").column(r.require(s, n.Line, "right", "a column of the joined table"), columnSet{}),
	}
}
