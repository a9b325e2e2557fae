package config

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	datePlaceholders = []string{"<yyyy>", "<mm>", "<dd>", "<hh>", "<mi>"}
	placeholder      = regexp.MustCompile(`<[A-Za-z]+>`)
	absolutePath     = regexp.MustCompile(`^([/\\]|[A-Za-z]:[/\\])`)
)

// IsPattern reports whether the path may match several files.
func (s Source) IsPattern() bool {
	return strings.ContainsAny(s.Glob(), "*?[")
}

// Glob is the cleaned path as a pattern for path.Match, with date placeholders as digit classes.
func (s Source) Glob() string {
	return placeholder.ReplaceAllStringFunc(path.Clean(s.Path.Value), func(found string) string {
		if !slices.Contains(datePlaceholders, found) {
			return found
		}
		return strings.Repeat("[0-9]", len(found)-len("<>"))
	})
}

func (r reader) source(n *yaml.Node) *Source {
	s := r.settings(n, "connection", "path")
	var source Source
	if name := s.get("connection"); !isNull(name) {
		source.Connection = r.in("connection").reference(name)
	}
	var ok bool
	source.Path, ok = r.in("path").text(r.require(s, n.Line, "path", "the file or files to read"), "a file or a pattern")
	if ok && r.in("path").checkInside(source.Path) {
		r.in("path").checkPattern(source)
	}
	return &source
}

// checkInside reports whether a path, by its spelling, stays inside the folder that it starts from.
func (r reader) checkInside(p Text) bool {
	switch {
	case absolutePath.MatchString(p.Value):
		r.errorf(p.Line, "%q is absolute; write it relative to the server's --files folder", clip(p.Value))
	case slices.Contains(strings.Split(strings.ReplaceAll(p.Value, `\`, "/"), "/"), ".."):
		r.errorf(p.Line, `%q may leave its folder; write it without ".."`, clip(p.Value))
	case strings.ContainsRune(p.Value, 0):
		r.errorf(p.Line, "%q holds a NUL character", clip(p.Value))
	default:
		return true
	}
	return false
}

func (r reader) checkPattern(s Source) {
	written, line, glob := clip(s.Path.Value), s.Path.Line, s.Glob()
	if unknown := placeholder.FindString(glob); unknown != "" {
		r.errorf(line, "unknown placeholder %q%s", clip(unknown), Hint(unknown, datePlaceholders))
	}
	if glob == "." || strings.HasSuffix(s.Path.Value, "/") {
		r.errorf(line, "%q is a folder; name its files, as in %q", written, path.Join(written, "*.csv"))
	}
	if strings.Contains(glob, "**") {
		r.errorf(line, "%q has **, which is not supported; write one * for each level of folders", written)
	}
	for part := range strings.SplitSeq(glob, "/") {
		if _, err := path.Match(part, ""); err != nil {
			r.errorf(line, `%q is not a valid pattern; close each [ with ], or write \[ for the character itself`, written)
			return
		}
	}
}
