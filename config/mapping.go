package config

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

type entry struct {
	key   Text
	value *yaml.Node
}

// mapping reads entries in order; null has none. It reports whether n is a mapping or null.
// A key that overrides a merged one takes that one's place.
func (r reader) mapping(n *yaml.Node) ([]entry, bool) {
	if isNull(n) {
		return nil, true
	}
	if n.Kind != yaml.MappingNode {
		r.expected(n, "a mapping")
		return nil, false
	}
	var entries []entry
	places := map[string]int{}
	written := map[string]bool{}
	add := func(e entry, override bool) {
		if place, known := places[e.key.Value]; !known {
			places[e.key.Value] = len(entries)
			entries = append(entries, e)
		} else if override {
			entries[place] = e
		}
	}
	for pair := range slices.Chunk(r.withoutFragments(n), 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.Kind != yaml.ScalarNode:
			r.expected(key, "a name as the key")
		case key.Tag == mergeTag:
			for _, source := range r.oneOrMore(value) {
				merged, _ := r.in("<<").mapping(source)
				for _, e := range merged {
					add(e, false)
				}
			}
		case written[key.Value]:
			r.errorf(key.Line, "duplicate key %q", clip(key.Value))
		default:
			written[key.Value] = true
			add(entry{key: Text{Value: key.Value, Line: key.Line}, value: value}, true)
		}
	}
	return entries, true
}

// settings is a mapping whose keys are fixed.
type settings struct {
	entries []entry
	// blamed holds the keys whose absence an earlier error explains.
	blamed []string
}

func (r reader) settings(n *yaml.Node, valid ...string) settings {
	entries, ok := r.mapping(n)
	if !ok {
		return settings{blamed: valid}
	}
	var s settings
	for _, e := range entries {
		if slices.Contains(valid, e.key.Value) {
			s.entries = append(s.entries, e)
			continue
		}
		r.errorf(e.key.Line, "unknown key %q%s", clip(e.key.Value), Hint(e.key.Value, valid))
		s.blamed = append(s.blamed, Nearest(e.key.Value, valid))
	}
	return s
}

// settingsOrShort is settings where any value but a mapping is short for that of the first valid key.
func (r reader) settingsOrShort(n *yaml.Node, valid ...string) settings {
	if isNull(n) || n.Kind == yaml.MappingNode {
		return r.settings(n, valid...)
	}
	return settings{entries: []entry{{key: Text{Value: valid[0], Line: n.Line}, value: n}}}
}

// get returns a key's value, or nil.
func (s settings) get(key string) *yaml.Node {
	for _, e := range s.entries {
		if e.key.Value == key {
			return e.value
		}
	}
	return nil
}

// mentions reports whether key is there, if only misspelt.
func (s settings) mentions(key string) bool {
	return s.get(key) != nil || slices.Contains(s.blamed, key)
}

// require is get for a key that must be there; meaning says what to write.
func (r reader) require(s settings, line int, key, meaning string) *yaml.Node {
	n := s.get(key)
	if n == nil && !slices.Contains(s.blamed, key) {
		r.errorf(line, "missing %q: %s", key, meaning)
	}
	return n
}
