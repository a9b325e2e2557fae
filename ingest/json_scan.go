package ingest

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"sluice/internal/column"
)

// jsonScanner walks JSON and checks its syntax. Its methods return false once err is set.
type jsonScanner struct {
	data []byte
	at   int
	line int
	err  error
	// rowLine is the line on which the current row began, and rowBroken says that another row
	// seems to begin on the next.
	rowLine   int
	rowBroken bool
}

// CheckJSON returns a *dataset.Refusal unless body is an object, an array of objects, or objects
// one after another.
func CheckJSON(body []byte) error {
	if err := checkUTF8(body, 1, '\n'); err != nil {
		return err
	}
	s := jsonScanner{data: body, line: 1}
	s.document(true, true, func() bool { return s.skipValue(0) })
	return s.err
}

// LooksLikeJSON reports whether body starts as an object or an array does.
func LooksLikeJSON(body []byte) bool {
	s := jsonScanner{data: TrimMark(body)}
	return s.next() == '{' || s.next() == '['
}

// document calls row at the start of each row. An array may be cut after any comma between rows:
// opens and closes say whether data has the document's start and its end.
func (s *jsonScanner) document(opens, closes bool, row func() bool) bool {
	if opens && s.next() != '[' {
		if s.at == len(s.data) && closes {
			return s.fail("a JSON object")
		}
		return s.objects(row)
	}
	if opens {
		s.at++
	}
	for empty := opens && s.next() == ']'; !empty; s.at++ {
		if s.next(); s.at == len(s.data) && !closes {
			return true
		}
		if !s.row(row) {
			return false
		}
		if c := s.next(); c == ']' {
			break
		} else if c != ',' {
			return s.fail("a comma or ]")
		}
	}
	s.at++
	s.next()
	return s.at == len(s.data) && closes || s.fail("nothing after the array")
}

func (s *jsonScanner) objects(row func() bool) bool {
	for s.next(); s.at < len(s.data); s.next() {
		if !s.row(row) {
			return false
		}
	}
	return true
}

func (s *jsonScanner) row(read func() bool) bool {
	if s.next() != '{' {
		return s.fail("a JSON object")
	}
	s.rowLine = s.line
	ok := read()
	s.rowLine, s.rowBroken = 0, false
	return ok
}

// next passes over white space and returns the byte there, or 0 at the end.
func (s *jsonScanner) next() byte {
	if s.at < len(s.data) && s.data[s.at] > ' ' {
		return s.data[s.at]
	}
	return s.nextAfterSpace()
}

func (s *jsonScanner) nextAfterSpace() byte {
	for ; s.at < len(s.data); s.at++ {
		switch c := s.data[s.at]; c {
		case ' ', '\t', '\r':
		case '\n':
			if s.line == s.rowLine {
				rest := bytes.TrimLeft(s.data[s.at:], "\r\n")
				s.rowBroken = len(rest) == 0 || rest[0] == '{'
			}
			s.line++
		default:
			return c
		}
	}
	return 0
}

func (s *jsonScanner) fail(expected string) bool {
	switch {
	case s.rowBroken:
		s.err = refuseAt(s.rowLine, "invalid JSON: the line ends before its object does")
	case s.at >= len(s.data):
		s.err = refuseAt(s.line, "invalid JSON: expected %s, but the text ends", expected)
	default:
		found, _ := utf8.DecodeRune(s.data[s.at:])
		s.err = refuseAt(s.line, "invalid JSON: expected %s, found %q", expected, found)
	}
	return false
}

func (s *jsonScanner) enter(depth int) bool {
	if depth >= MaxDepth {
		s.err = refuseAt(s.line, "the JSON is nested more than %d deep", MaxDepth)
		return false
	}
	s.at++
	return true
}

// more passes over the comma or the closing bracket after a member, and reports which it was.
func (s *jsonScanner) more(closing byte) bool {
	c := s.next()
	if c != ',' && c != closing {
		return s.fail("a comma or " + string(closing))
	}
	s.at++
	return c == ','
}

func (s *jsonScanner) colon() bool {
	if s.next() != ':' {
		return s.fail("a colon")
	}
	s.at++
	return true
}

func (s *jsonScanner) skipKey() bool {
	if s.next() != '"' {
		return s.fail("a name in double quotes")
	}
	_, ok := s.skipString()
	return ok
}

func (s *jsonScanner) skipValue(depth int) bool {
	opening := s.next()
	if opening != '{' && opening != '[' {
		_, _, ok := s.skipScalar()
		return ok
	}
	if !s.enter(depth) {
		return false
	}
	closing := opening + 2
	if s.next() == closing {
		s.at++
		return true
	}
	for more := true; more; more = s.more(closing) {
		if opening == '{' && (!s.skipKey() || !s.colon()) || !s.skipValue(depth+1) {
			return false
		}
	}
	return s.err == nil
}

// skipScalar passes over the value at the scanner, which is not an object or an array.
func (s *jsonScanner) skipScalar() (spelling column.Spelling, escaped, ok bool) {
	rest := s.data[s.at:]
	switch {
	case len(rest) == 0:
	case rest[0] == '"':
		escaped, ok = s.skipString()
		return column.Quoted, escaped, ok
	case rest[0]-'0' <= 9, rest[0] == '-':
		return column.Literal, false, s.skipNumber()
	case len(rest) >= 4 && string(rest[:4]) == "null":
		s.at += 4
		return column.Missing, false, true
	case len(rest) >= 4 && string(rest[:4]) == "true":
		s.at += 4
		return column.Literal, false, true
	case len(rest) >= 5 && string(rest[:5]) == "false":
		s.at += 5
		return column.Literal, false, true
	}
	return 0, false, s.fail("a value")
}

func (s *jsonScanner) skipNumber() bool {
	s.accept('-')
	if !s.accept('0') && !s.skipDigits() || s.accept('.') && !s.skipDigits() {
		return false
	}
	if s.accept('e') || s.accept('E') {
		_ = s.accept('+') || s.accept('-')
		return s.skipDigits()
	}
	return true
}

func (s *jsonScanner) accept(c byte) bool {
	if s.at < len(s.data) && s.data[s.at] == c {
		s.at++
		return true
	}
	return false
}

func (s *jsonScanner) skipDigits() bool {
	data, at := s.data, s.at
	for at < len(data) && data[at]-'0' <= 9 {
		at++
	}
	if at == s.at {
		return s.fail("a digit")
	}
	s.at = at
	return true
}

func (s *jsonScanner) skipString() (escaped, ok bool) {
	for s.at++; ; escaped = true {
		if s.at = nextInString(s.data, s.at); s.accept('"') {
			return escaped, true
		}
		if !s.accept('\\') {
			return false, s.fail("a closing quote")
		}
		if _, isCode := hexEscape(s.data[s.at-1:]); isCode {
			s.at += 5
		} else if s.at < len(s.data) && shortEscapes[s.data[s.at]] != 0 {
			s.at++
		} else {
			return false, s.fail("an escape after the backslash")
		}
	}
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func hexEscape(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(code), err == nil
}

// unescape decodes a checked string in place, and returns its new length.
func unescape(text []byte) int {
	out, rest := text[:0], text
	for {
		plain := bytes.IndexByte(rest, '\\')
		if plain < 0 {
			return len(append(out, rest...))
		}
		out, rest = append(out, rest[:plain]...), rest[plain:]
		r, isCode := hexEscape(rest)
		if !isCode {
			out, rest = append(out, shortEscapes[rest[1]]), rest[2:]
			continue
		}
		rest = rest[6:]
		if low, _ := hexEscape(rest); utf16.DecodeRune(r, low) != utf8.RuneError {
			r, rest = utf16.DecodeRune(r, low), rest[6:]
		}
		out = utf8.AppendRune(out, r)
	}
}

// compact removes the white space between the tokens of a checked value, in place, and returns its new length.
func compact(value []byte) int {
	n := 0
	for i := 0; i < len(value); i++ {
		if c := value[i]; c == '"' {
			end := stringEnd(value, i)
			n, i = n+copy(value[n:], value[i:end+1]), end
		} else if c > ' ' {
			value[n] = c
			n++
		}
	}
	return n
}

// stringEnd returns the place of the quote that closes the string opened at open, or at least len(data).
func stringEnd(data []byte, open int) int {
	at := nextOf(data, open+1, '"', '\\')
	for at < len(data) && data[at] == '\\' {
		at = nextOf(data, at+2, '"', '\\')
	}
	return at
}
