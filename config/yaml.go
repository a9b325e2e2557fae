package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth    = 32
	maxExpanded = 2 * MaxBytes

	nullTag  = "!!null"
	mergeTag = "!!merge"
)

var yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// parseYAML returns a tree with no aliases: each is replaced by the node that it names.
func parseYAML(data []byte) (*yaml.Node, *Error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, yamlSyntaxError(err)
		}
		if len(document.Content) == 0 || isBlank(document.Content[0]) {
			continue
		}
		if root != nil {
			return nil, Errorf(document.Line, "a second YAML document starts here; join the two, or apply each alone")
		}
		root = document.Content[0]
	}
	if root == nil {
		return nil, Errorf(0, emptyDocument)
	}
	x := expander{anchors: map[*yaml.Node]extent{}, bangs: findBangs(data)}
	if _, fault := x.expand(root, 1); fault != nil {
		return nil, fault
	}
	return root, nil
}

func yamlSyntaxError(err error) *Error {
	parts := yamlMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause, remedy := parts[2], ""
	switch {
	case strings.Contains(cause, "cannot start any token"), strings.Contains(cause, "tab character"):
		remedy = "; indent with spaces, not tabs, and quote a value that starts with @, % or `"
	case strings.Contains(cause, "expected alphabetic or numeric"):
		remedy = `; quote a value that starts with * or &, as in "*/5 * * * *"`
	case strings.Contains(cause, "did not find expected"), strings.Contains(cause, "not allowed in this context"),
		strings.Contains(cause, "unexpected end of stream"):
		remedy = `; check the indentation from here on, and quote a whole expression ` +
			`if it starts with a quote, holds ": ", or has a comma inside {…}`
	}
	return Errorf(line, "invalid YAML: %s%s", clip(cause), remedy)
}

func tooDeep(line int) *Error {
	return Errorf(line, "the document is nested more than %d levels deep", maxDepth)
}

// extent is roughly how many bytes, and how many levels, a node would take with its aliases written out.
type extent struct{ size, height int }

type position struct{ line, column int }

// expander replaces aliases. Nodes are shared, not copied, and each is measured once.
type expander struct {
	anchors map[*yaml.Node]extent
	bangs   map[position]bool
}

func (x expander) expand(n *yaml.Node, depth int) (extent, *Error) {
	if depth > maxDepth {
		return extent{}, tooDeep(n.Line)
	}
	if n.Kind == yaml.AliasNode {
		// An anchor comes before its aliases, so one that is not yet measured encloses this alias.
		whole, measured := x.anchors[n.Alias]
		if !measured {
			return extent{}, Errorf(n.Line, "the alias *%s is inside its own anchor", clip(n.Value))
		}
		if depth+whole.height > maxDepth {
			return extent{}, tooDeep(n.Line)
		}
		return whole, nil
	}
	tagged := n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str"
	if tagged || x.bangs[position{n.Line, n.Column}] {
		return extent{}, Errorf(n.Line, "YAML reads a leading ! as a tag; quote the value, or write NOT in an expression")
	}
	whole := extent{size: len(n.Value) + 2}
	for i, child := range n.Content {
		part, fault := x.expand(child, depth+1)
		if fault != nil {
			return extent{}, fault
		}
		whole.size += part.size
		whole.height = max(whole.height, part.height+1)
		if whole.size > maxExpanded {
			return extent{}, Errorf(child.Line, "the document expands to more than %d MiB; use fewer aliases", maxExpanded>>20)
		}
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
	}
	if n.Anchor != "" {
		x.anchors[n] = whole
	}
	return whole, nil
}

// findBangs finds each "! ". At the start of a value the parser drops it without a trace,
// which would turn `filter: ! paid` into its opposite.
func findBangs(data []byte) map[position]bool {
	bangs := map[position]bool{}
	at := position{line: 1}
	for i, c := range string(data) {
		at.column++
		if c == '\n' {
			at = position{line: at.line + 1}
		} else if bytes.HasPrefix(data[i:], []byte("! ")) {
			bangs[at] = true
		}
	}
	return bangs
}

// isNull reports whether a setting is absent, blank or null.
func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.Tag == nullTag
}

// isBlank reports whether nothing at all was written for n.
func isBlank(n *yaml.Node) bool {
	return isNull(n) && n.Value == ""
}
