package config

import (
	"cmp"

	"go.yaml.in/yaml/v3"
)

func (r reader) sendTo(e entry) *SendTo {
	s := r.settingsOrShort(e.value, "dataset", "update", "keys", "columns", "where", "include_hidden", "at_end")
	send := &SendTo{
		Dataset:       r.in("dataset").reference(r.require(s, e.key.Line, "dataset", "the dataset to write to")),
		Update:        cmp.Or(r.in("update").choice(s.get("update"), SendReplace, SendCombine, SendAddNew, SendArchive), SendReplace),
		Columns:       r.in("columns").sentColumns(s.get("columns")),
		IncludeHidden: r.in("include_hidden").flag(s.get("include_hidden")),
		AtEnd:         r.in("at_end").flag(s.get("at_end")),
	}
	if send.Update == SendArchive {
		send.Keys = r.requiredColumns(s, e.key.Line, "keys", "the columns that identify a row of the archive", columnSet{})
	} else {
		send.Keys = r.in("keys").columns(s.get("keys"), columnSet{})
	}
	if n := s.get("where"); !isNull(n) {
		where, _ := r.in("where").text(n, "an expression")
		send.Where = &where
	}
	return send
}

// sentColumns reads {from: to}, or a list of columns that keep their names.
func (r reader) sentColumns(n *yaml.Node) []Pair {
	if isNull(n) {
		return nil
	}
	if n.Kind == yaml.MappingNode {
		return r.renames(r.someColumns(n))
	}
	var pairs []Pair
	for _, name := range r.columns(r.someColumns(n), columnSet{}) {
		pairs = append(pairs, Pair{Name: name, Value: name})
	}
	return pairs
}
