package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Mask returns Kept in place of a secret that is written out, wholly or in part.
func Mask(secret string) string {
	if isWrittenOut(withoutReferences(secret)) {
		return Kept
	}
	return secret
}

// Masked returns the options with Kept in place of each secret that is written out.
func (o Options) Masked(declared []Setting) Options {
	return o.rewritten(func(path []string, n *yaml.Node) {
		s := Setting{Settings: declared}
		for len(path) > 0 {
			at := slices.IndexFunc(s.Settings, func(s Setting) bool { return s.Name == path[0] })
			if at < 0 {
				break
			}
			s, path = s.Settings[at], path[1:]
		}
		switch {
		case !s.hides(path, n):
		case s.query:
			n.Value = rewriteQuery(n.Value, func(name, value string) string {
				if isCredential(name) {
					return Mask(value)
				}
				return value
			})
		default:
			n.Value, n.Tag = Kept, "!!str"
		}
	})
}

// hides reports whether the scalar at a path within a setting has a secret. JSON in a string is hidden whole.
func (s Setting) hides(path []string, n *yaml.Node) (found bool) {
	if s.Type != "json" {
		return !isNull(n) && len(s.secretsIn(path, n.Value)) > 0
	}
	if root := jsonIn(n.Value); len(path) == 0 && root != nil {
		n = root
	}
	rewriteScalars(path, n, func(path []string, n *yaml.Node) {
		found = found || mayBeSecret(n) && len(s.secretsIn(path, n.Value)) > 0
	})
	return found
}

func mayBeSecret(scalar *yaml.Node) bool { return !isNull(scalar) && scalar.ShortTag() != "!!bool" }

// jsonIn returns the JSON that a string holds, or nil.
func jsonIn(text string) *yaml.Node {
	root, fault := parseJSON([]byte(text), false)
	if fault != nil {
		return nil
	}
	return root
}

// Keeping returns the options with what old has in each place where they have Kept.
func (o Options) Keeping(old Options) Options {
	scalars := map[string]*yaml.Node{}
	old.rewritten(func(path []string, n *yaml.Node) { scalars[fmt.Sprintf("%q", path)] = n })
	return o.rewritten(func(path []string, n *yaml.Node) {
		switch was := scalars[fmt.Sprintf("%q", path)]; {
		case was == nil || was.Value == "":
		case n.Value == Kept:
			n.Value, n.Tag, n.Style = was.Value, was.Tag, was.Style
		case strings.Contains(n.Value, Kept):
			n.Value = keepingQuery(n.Value, was.Value)
		}
	})
}

// keepingQuery matches parameters by name, and those of one name in order.
func keepingQuery(text, old string) string {
	values := map[string][]string{}
	rewriteQuery(old, func(name, value string) string {
		values[name] = append(values[name], value)
		return value
	})
	return rewriteQuery(text, func(name, value string) string {
		if was := values[name]; len(was) > 0 {
			if values[name] = was[1:]; value == Kept {
				return was[0]
			}
		}
		return value
	})
}

func (o Options) rewritten(rewrite func(path []string, scalar *yaml.Node)) Options {
	o.entries = slices.Clone(o.entries)
	for i, e := range o.entries {
		o.entries[i].value = rewriteScalars([]string{e.key.Value}, e.value, rewrite)
	}
	return o
}

// rewriteScalars copies a node, and lets rewrite change each of the copy's values.
func rewriteScalars(path []string, n *yaml.Node, rewrite func(path []string, scalar *yaml.Node)) *yaml.Node {
	out := *n
	if out.Content = slices.Clone(n.Content); n.Kind == yaml.ScalarNode {
		rewrite(path, &out)
	}
	for i, child := range n.Content {
		if n.Kind == yaml.SequenceNode {
			out.Content[i] = rewriteScalars(append(slices.Clip(path), fmt.Sprint(i)), child, rewrite)
		} else if i%2 == 1 {
			out.Content[i] = rewriteScalars(append(slices.Clip(path), n.Content[i-1].Value), child, rewrite)
		}
	}
	return &out
}
