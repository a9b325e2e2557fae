package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxErrors = 20

// reader turns nodes into values. It notes a fault and goes on, so that one pass finds them all.
type reader struct {
	faults *Errors
	where  string // such as `view "sales": step 2`
}

func newReader() reader { return reader{faults: new(Errors)} }

// in returns a reader for a part of what r reads.
func (r reader) in(format string, args ...any) reader {
	r.where += fmt.Sprintf(format, args...) + ": "
	return r
}

func (r reader) errorf(line int, format string, args ...any) {
	if len(*r.faults) <= maxErrors {
		*r.faults = append(*r.faults, &Error{Line: line, Message: r.where + fmt.Sprintf(format, args...)})
	}
}

func (r reader) err() error {
	faults := *r.faults
	if len(faults) == 0 {
		return nil
	}
	slices.SortStableFunc(faults, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	if len(faults) > maxErrors {
		faults[maxErrors] = Errorf(0, "there are more errors; fix these first")
	}
	return faults
}

// expected reports a node of the wrong kind.
func (r reader) expected(n *yaml.Node, what string) {
	found := fmt.Sprintf("%q", clip(n.Value))
	switch {
	case n.Kind == yaml.MappingNode:
		found = "a mapping"
	case n.Kind == yaml.SequenceNode:
		found = "a list"
	case isBlank(n):
		found = "nothing"
	}
	r.errorf(n.Line, "expected %s, found %s", what, found)
}

// text reads a scalar as it was written, whatever type YAML would give it.
// A nil node is a required setting whose absence is already reported.
func (r reader) text(n *yaml.Node, what string) (Text, bool) {
	if n == nil {
		return Text{}, false
	}
	if n.Kind != yaml.ScalarNode || strings.TrimSpace(n.Value) == "" {
		r.expected(n, what)
		return Text{}, false
	}
	return Text{Value: n.Value, Line: n.Line}, true
}

// optional reads text that may be absent, null or empty.
func (r reader) optional(n *yaml.Node, what string) Text {
	if isNull(n) {
		return Text{}
	}
	if n.Kind != yaml.ScalarNode {
		r.expected(n, what)
		return Text{}
	}
	return Text{Value: n.Value, Line: n.Line}
}

// choice reads one of the valid words, or "" if there is none.
func (r reader) choice(n *yaml.Node, valid ...string) string {
	if isNull(n) {
		return ""
	}
	word, ok := r.text(n, "one of "+strings.Join(valid, ", "))
	if ok && !slices.Contains(valid, word.Value) {
		r.errorf(n.Line, "unknown value %q%s", clip(word.Value), Hint(word.Value, valid))
	}
	return word.Value
}

// flag reads true or false, which is also what absence gives.
func (r reader) flag(n *yaml.Node) bool {
	if isNull(n) {
		return false
	}
	word := strings.ToLower(n.Value)
	if word != "true" && word != "false" {
		r.expected(n, "true or false")
	}
	return word == "true"
}

// count reads a whole number, or 0 if n is absent.
func (r reader) count(n *yaml.Node, least int64) int64 {
	if n == nil {
		return 0
	}
	count, err := strconv.ParseInt(n.Value, 10, 64)
	if err != nil || count < least {
		r.expected(n, fmt.Sprintf("a whole number, %d or more", least))
	}
	return count
}

// list reads a list's items; null has none.
func (r reader) list(n *yaml.Node, what string) []*yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		r.expected(n, what)
		return nil
	}
	r.checkSplitItems(n)
	return n.Content
}

// oneOrMore reads a list for which a single item may stand.
func (r reader) oneOrMore(n *yaml.Node) []*yaml.Node {
	if !isNull(n) && n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	return r.list(n, "a list")
}

// isEmpty reports whether n is null, [] or {}, or only merges such values.
func isEmpty(n *yaml.Node) bool {
	if isNull(n) {
		return true
	}
	if n.Kind != yaml.MappingNode {
		return n.Kind == yaml.SequenceNode && len(n.Content) == 0
	}
	for pair := range slices.Chunk(n.Content, 2) {
		sources := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		if pair[0].Tag != mergeTag || slices.ContainsFunc(sources, func(s *yaml.Node) bool { return !isEmpty(s) }) {
			return false
		}
	}
	return true
}
