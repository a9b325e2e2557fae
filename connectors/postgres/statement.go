package postgres

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	word      = regexp.MustCompile(`^[\w[:^ascii:]][\w$[:^ascii:]]*`)
	dollarTag = regexp.MustCompile(`^\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)
)

// statement returns the query without the semicolons and comments that end it. Safety does not rest
// on reading it as the server does: see describe.
func (s *source) statement() (string, error) {
	end, ended := 0, false
	for at := 0; at < len(s.Query); {
		size, blank := token(s.Query[at:], s.backslashes)
		text := s.Query[at : at+size]
		switch at += size; {
		case blank:
		case end == 0 && !slices.Contains([]string{"select", "with", "values", "table", "("}, strings.ToLower(text)):
			return "", errNoSelect
		case text == ";":
			ended = true
		case ended:
			return "", errors.New("query: it must be one statement, and there is more after a semicolon")
		default:
			end = at
		}
	}
	if end == 0 {
		return "", errNoSelect
	}
	return s.Query[:end], nil
}

var errNoSelect = errors.New("query: it must be a SELECT, such as select * from orders; a source is only read")

// token returns the size of the first token, and whether it is space or a comment. One that is
// never closed takes all the rest, for the server to refuse.
func token(text string, backslashes bool) (size int, blank bool) {
	switch {
	case strings.IndexByte(" \t\n\r\f\v", text[0]) >= 0:
		return 1, true
	case strings.HasPrefix(text, "--"):
		return strings.IndexAny(text+"\n", "\n\r"), true
	case strings.HasPrefix(text, "/*"):
		return commentSize(text)
	case text[0] == '"', text[0] == '\'':
		return quotedSize(text, backslashes && text[0] == '\''), false
	case strings.HasPrefix(text, "E'"), strings.HasPrefix(text, "e'"):
		return 1 + quotedSize(text[1:], true), false
	}
	if tag := dollarTag.FindString(text); tag != "" {
		_, rest, _ := strings.Cut(text[len(tag):], tag)
		return len(text) - len(rest), false
	}
	return max(1, len(word.FindString(text))), false
}

func commentSize(text string) (size int, closed bool) {
	for at, depth := 0, 0; at+1 < len(text); at++ {
		switch text[at : at+2] {
		case "/*":
			at, depth = at+1, depth+1
		case "*/":
			if at, depth = at+1, depth-1; depth == 0 {
				return at + 1, true
			}
		}
	}
	return len(text), false
}

func quotedSize(text string, backslashes bool) int {
	for at, quote := 1, text[0]; at < len(text); at++ {
		switch {
		case text[at] == '\\' && backslashes, text[at] == quote && at+1 < len(text) && text[at+1] == quote:
			at++
		case text[at] == quote:
			return at + 1
		}
	}
	return len(text)
}
