package config

import (
	"cmp"
)

func (r reader) join(e entry) *Join {
	s := r.settings(e.value, "with", "type", "keys", "columns", "prefix", "allow_empty", "max_rows")
	prefix := r.in("prefix").optional(s.get("prefix"), "text")
	r.in("prefix").checkReserved(prefix)
	j := &Join{
		With:       r.in("with").reference(r.require(s, e.key.Line, "with", "the dataset or view to join")),
		Type:       cmp.Or(r.in("type").choice(s.get("type"), JoinLeft, JoinInner, JoinRight, JoinOuter), JoinLeft),
		Keys:       r.keys(s, e.key.Line),
		Prefix:     prefix.Value,
		AllowEmpty: r.in("allow_empty").flag(s.get("allow_empty")),
	}
	if n := s.get("max_rows"); !isNull(n) {
		j.MaxRows = r.in("max_rows").count(n, 1)
	}
	if n := s.get("columns"); !isNull(n) {
		// Not nil even when empty: nil means every column.
		j.Columns = append([]Text{}, r.in("columns").columns(n, columnSet{})...)
	}
	return j
}

func (r reader) lookup(e entry) *Lookup {
	s := r.settings(e.value, "with", "keys", "value", "into", "type")
	value := r.in("value").column(r.require(s, e.key.Line, "value", "the column to take"), columnSet{})
	return &Lookup{
		With:  r.in("with").reference(r.require(s, e.key.Line, "with", "the dataset or view to look in")),
		Keys:  r.keys(s, e.key.Line),
		Value: value,
		Into:  r.in("into").columnOr(s.get("into"), value, columnSet{}),
		Type:  r.in("type").choice(s.get("type"), columnTypes...),
	}
}
