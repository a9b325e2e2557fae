package config

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const twoInputs = "a union needs two different inputs"

func (r reader) union(e entry) *Union {
	s := r.settings(e.value, "with", "by", "common_only", "map")
	u := &Union{
		With:       r.in("with").unionInputs(r.require(s, e.key.Line, "with", "the datasets or views to add")),
		By:         r.in("by").choice(s.get("by"), ByName, ByPosition, ByManual),
		CommonOnly: r.in("common_only").flag(s.get("common_only")),
	}
	switch mapped := !isNull(s.get("map")); {
	case u.By == ByManual, mapped && u.By == "":
		n := r.require(s, e.key.Line, "map", "{output: [one column or null for each input]}")
		u.By, u.Map = ByManual, r.in("map").mappings(n, u.With)
	case mapped:
		r.errorf(s.get("map").Line, `"map" goes only with by: manual`)
	}
	u.By = cmp.Or(u.By, ByName)
	return u
}

func (r reader) unionInputs(n *yaml.Node) []Text {
	if n == nil {
		return nil
	}
	var inputs []Text
	seen := map[string]bool{}
	for _, item := range r.oneOrMore(n) {
		table := r.reference(item)
		if seen[table.Value] && table.Value != "" {
			r.errorf(item.Line, "%q is named twice; %s", clip(table.Value), twoInputs)
		}
		seen[table.Value] = true
		inputs = append(inputs, table)
	}
	if !seen[Self] {
		inputs = slices.Insert(inputs, 0, Text{Value: Self, Line: n.Line})
	}
	if len(inputs) < 2 {
		r.errorf(n.Line, "%s; name a dataset or view besides %s", twoInputs, Self)
	}
	return inputs
}

func (r reader) mappings(n *yaml.Node, inputs []Text) []Mapping {
	var outputs []Mapping
	seen := columnSet{}
	entries, _ := r.mapping(r.someColumns(n))
	for _, e := range entries {
		r.checkColumn(e.key, seen)
		outputs = append(outputs, Mapping{Name: e.key, Sources: r.in("column %q", clip(e.key.Value)).sources(e.value, inputs)})
	}
	return outputs
}

func (r reader) sources(n *yaml.Node, inputs []Text) []Text {
	items := r.oneOrMore(n)
	sources, named := make([]Text, len(items)), false
	for i, item := range items {
		if !isNull(item) {
			sources[i], named = r.column(item, columnSet{}), true
		}
	}
	switch {
	case len(inputs) > 1 && len(items) != len(inputs):
		var names []string
		for _, input := range inputs {
			names = append(names, input.Value)
		}
		r.errorf(n.Line, "expected %d entries, a column or null for each of %s; found %d",
			len(inputs), clip(strings.Join(names, ", ")), len(items))
	case !named:
		r.errorf(n.Line, "every entry is null; name a column of at least one input")
	}
	return sources
}
