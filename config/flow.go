package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Inside {…} and […] a comma ends an unquoted value, so {r: round(x, 2)} is valid YAML
// for the keys "r" and "2)". This file names that mistake instead of its odd results.

// withoutFragments returns a mapping's keys and values, less the keys that are the rest of a split value.
func (r reader) withoutFragments(n *yaml.Node) []*yaml.Node {
	if n.Style&yaml.FlowStyle == 0 {
		return n.Content
	}
	var kept []*yaml.Node
	for rest := n.Content; len(rest) > 0; {
		key, value := rest[0], rest[1]
		kept, rest = append(kept, key, value), rest[2:]
		if !isOpen(value) || len(rest) == 0 || !isBlank(rest[1]) {
			continue
		}
		r.reportSplit(value, "{…}")
		for len(rest) > 0 && isBlank(rest[1]) {
			rest = rest[2:]
		}
	}
	return kept
}

func (r reader) checkSplitItems(n *yaml.Node) {
	if n.Style&yaml.FlowStyle == 0 {
		return
	}
	var open *yaml.Node
	for _, item := range n.Content {
		if open == nil && isOpen(item) {
			open = item
		} else if open != nil && item.Style == 0 && openParentheses(item.Value) < 0 {
			r.reportSplit(open, "[…]")
			open = nil
		}
	}
}

func (r reader) reportSplit(n *yaml.Node, brackets string) {
	r.errorf(n.Line, "YAML ends the value at the comma after %q, because it is inside %s; put the whole value in quotes",
		clip(n.Value), brackets)
}

// isOpen reports whether n is unquoted and stops inside parentheses or an SQL string.
func isOpen(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 &&
		(openParentheses(n.Value) > 0 || strings.Count(n.Value, "'")%2 == 1 || strings.Count(n.Value, `"`)%2 == 1)
}

func openParentheses(s string) int {
	return strings.Count(s, "(") - strings.Count(s, ")")
}
