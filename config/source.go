package config

import (
	"bytes"
	"fmt"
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

// Incremental reports whether the source can tell what is new.
func (s Source) Incremental() bool {
	return s.KeyColumn.Value != "" || s.IsPattern() || s.Options.Has("subject")
}

// UsesSecret reports whether any of the source's settings refers to one.
func (s Source) UsesSecret() bool {
	text, err := Dataset{Source: &s}.MarshalJSON()
	return err != nil || bytes.Contains(text, []byte(secretMark))
}

// SourceKeys are the settings of a source that do not depend on its connector.
var SourceKeys = []string{"connection", "path", "key_column", "lookback"}

// ParseSource reads the settings of a source alone. Its error is an Errors.
func ParseSource(data []byte) (Source, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return Source{}, nil
	}
	root, fault := parseDocument(data)
	if fault != nil {
		return Source{}, Errors{fault}
	}
	r := newReader()
	source := r.source(root)
	return *source, r.err()
}

func (r reader) source(n *yaml.Node) *Source {
	s, options := r.options(n, n.Line, SourceKeys...)
	source := Source{Line: n.Line, Options: options, KeyColumn: r.in("key_column").optional(s.get("key_column"), "a column")}
	if name := s.get("connection"); !isNull(name) {
		source.Connection = r.in("connection").reference(name)
	}
	if written := s.get("path"); written != nil {
		var ok bool
		if source.Path, ok = r.in("path").text(written, "a file or a pattern"); ok {
			r.in("path").checkPattern(source)
		}
	}
	if n := s.get("lookback"); !isNull(n) {
		source.Lookback = r.in("lookback").lookback(n)
		if source.KeyColumn.Value == "" {
			r.errorf(n.Line, `"lookback" needs a "key_column"`)
		}
	}
	return &source
}

func (r reader) lookback(n *yaml.Node) Lookback {
	l := Lookback{Text: Text{n.Value, n.Line}}
	if strings.Trim(n.Value, "-0123456789") == "" {
		l.Count = r.count(n, 0)
	} else {
		l.Time = r.span(n)
	}
	return l
}

// CheckInside refuses a path that, by its spelling, leaves the folder that it starts from.
func CheckInside(p string) error {
	switch {
	case absolutePath.MatchString(p):
		return fmt.Errorf("%q is absolute; write it relative to the server's --files folder", clip(p))
	case slices.Contains(strings.Split(strings.ReplaceAll(p, `\`, "/"), "/"), ".."):
		return fmt.Errorf(`%q may leave its folder; write it without ".."`, clip(p))
	}
	return nil
}

func (r reader) checkPattern(s Source) {
	written, line, glob := clip(s.Path.Value), s.Path.Line, s.Glob()
	if unknown := placeholder.FindString(glob); unknown != "" {
		r.errorf(line, "unknown placeholder %q%s", clip(unknown), Hint(unknown, datePlaceholders))
	}
	if strings.ContainsRune(glob, 0) {
		r.errorf(line, "%q holds a NUL character", written)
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
