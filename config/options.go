package config

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Options are settings that only a connector can make sense of. It declares them as a struct; see Decode.
type Options struct {
	line    int
	entries []entry
}

// options takes the entries of a mapping that are not among the known ones, and reads the rest.
func (r reader) options(n *yaml.Node, line int, known ...string) (settings, Options) {
	entries, ok := r.mapping(n)
	if !ok {
		return settings{blamed: known}, Options{}
	}
	s, o := settings{}, Options{line: line}
	for _, e := range entries {
		if slices.Contains(known, e.key.Value) {
			s.entries = append(s.entries, e)
		} else if !isNull(e.value) {
			o.entries = append(o.entries, entry{e.key, r.plain(e.value)})
		}
	}
	return s, o
}

// plain returns a copy of a node with its merges carried out.
func (r reader) plain(n *yaml.Node) *yaml.Node {
	out := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value, Line: n.Line, Style: n.Style}
	switch n.Kind {
	case yaml.MappingNode:
		entries, _ := r.mapping(n)
		for _, e := range entries {
			key := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: e.key.Value, Line: e.key.Line}
			out.Content = append(out.Content, key, r.plain(e.value))
		}
	case yaml.SequenceNode:
		for _, item := range r.list(n, "a list") {
			out.Content = append(out.Content, r.plain(item))
		}
	}
	return out
}

// Has reports whether a setting is given.
func (o Options) Has(key string) bool { return settings{entries: o.entries}.get(key) != nil }

// Text returns an option that is a single value as it was written, or "".
func (o Options) Text(key string) string {
	if n := (settings{entries: o.entries}).get(key); n != nil {
		return n.Value
	}
	return ""
}

// members returns the options as the members of a JSON object, each after a comma.
func (o Options) members() (out []byte) {
	for _, e := range slices.SortedFunc(slices.Values(o.entries), func(a, b entry) int { return strings.Compare(a.key.Value, b.key.Value) }) {
		name, _ := marshal(e.key.Value)
		out = appendNode(append(append(append(out, ','), name...), ':'), e.value)
	}
	return out
}

// withOptions adds options to the JSON of a struct.
func withOptions(known any, o Options) ([]byte, error) {
	data, err := marshal(known)
	if members := o.members(); err == nil && members != nil {
		if len(data) == len("{}") {
			members = members[1:]
		}
		data = slices.Concat(data[:len(data)-1], members, []byte("}"))
	}
	return data, err
}

// appendNode writes a plain node as JSON. A scalar keeps its spelling, if need be as a string.
func appendNode(out []byte, n *yaml.Node) []byte {
	if n.Kind == yaml.ScalarNode {
		if tag := n.ShortTag(); isNull(n) {
			return append(out, "null"...)
		} else if (tag == "!!int" || tag == "!!float" || tag == "!!bool") && json.Valid([]byte(n.Value)) {
			return append(out, n.Value...)
		}
		text, _ := marshal(n.Value)
		return append(out, text...)
	}
	marks := "[,,]"
	if n.Kind == yaml.MappingNode {
		marks = "{,:}"
	}
	out = append(out, marks[0])
	for i, child := range n.Content {
		if i > 0 {
			out = append(out, marks[1+i%2])
		}
		out = appendNode(out, child)
	}
	return append(out, marks[3])
}
