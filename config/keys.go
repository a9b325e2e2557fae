package config

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	rangeUnits = []string{"milliseconds", "seconds", "minutes", "hours", "days", "weeks", "months", "years"}
	// plainNumber captures the number without its leading zeros, and then its fraction.
	plainNumber = regexp.MustCompile(`^0*(\d{1,19}(\.\d{1,19})?)$`)
)

// keys reads the "keys" of a join or a lookup.
func (r reader) keys(s settings, line int) []Key {
	n := r.require(s, line, "keys", "the columns that must match, as names or {left, right}")
	r = r.in("keys")
	var keys []Key
	seen := map[[3]string]bool{}
	for _, item := range r.oneOrMore(r.someColumns(n)) {
		key := r.key(item)
		names := [3]string{fold(key.Left.Value), fold(key.Right.Value)}
		for i, end := range key.Between {
			names[1+i] = fold(end.Value)
		}
		if seen[names] && names[0] != "" {
			r.errorf(item.Line, "key %q is named twice", clip(key.Left.Value))
		}
		seen[names] = true
		keys = append(keys, key)
	}
	return keys
}

func (r reader) key(n *yaml.Node) Key {
	if n.Kind != yaml.MappingNode {
		name := r.column(n, columnSet{})
		return Key{Left: name, Right: name}
	}
	s := r.settings(n, "left", "right", "below", "above", "unit", "between")
	key := Key{Left: r.in("left").column(r.require(s, n.Line, "left", "a column of the current rows"), columnSet{})}
	if isNull(s.get("between")) {
		key.Right = r.in("right").columnOr(s.get("right"), key.Left, columnSet{})
		key.Range = r.keyRange(s)
		return key
	}
	for _, e := range s.entries {
		if name := e.key.Value; name != "left" && name != "between" {
			r.errorf(e.key.Line, `"between" does not go with %q`, name)
		}
	}
	if key.Between = r.in("between").columns(s.get("between"), columnSet{}); len(key.Between) != 2 {
		r.in("between").errorf(s.get("between").Line, "name two columns of the other table: [start, end]")
		key.Between = nil
	}
	return key
}

func (r reader) keyRange(s settings) *Range {
	below, above := s.get("below"), s.get("above")
	if isNull(below) && isNull(above) && isNull(s.get("unit")) {
		return nil
	}
	unit := r.in("unit").unit(s.get("unit"))
	return &Range{Below: r.in("below").reach(below, unit), Above: r.in("above").reach(above, unit), Unit: unit}
}

func (r reader) unit(n *yaml.Node) string {
	if n != nil && slices.Contains(rangeUnits, n.Value+"s") {
		return n.Value + "s"
	}
	return r.choice(n, rangeUnits...)
}

// reach reads how far a range goes to one side.
func (r reader) reach(n *yaml.Node, unit string) string {
	if isNull(n) {
		return "0"
	}
	match := plainNumber.FindStringSubmatch(n.Value)
	switch {
	case match == nil:
		r.expected(n, "a plain number, 0 or more, such as 5 or 0.25")
		return ""
	case unit == "":
		return match[1]
	case strings.Trim(match[2], ".0") != "":
		r.expected(n, "a whole number of "+clip(unit))
	}
	return strings.TrimSuffix(match[1], match[2])
}
