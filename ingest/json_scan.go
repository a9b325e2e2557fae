package ingest

import (
	"bytes"
	"sync"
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
	// expected begins the leads of the objects that are only checked, of which there are so many in all.
	expected  *lead
	leads     int
	forgotten lead
	// sought has the leads to each path that has been looked for.
	sought map[string]*jsonField
}

// scanners keep their leads, so that a sender's next body need not be learnt again.
var scanners = sync.Pool{New: func() any { return new(jsonScanner) }}

func borrowScanner(data []byte) *jsonScanner {
	s := scanners.Get().(*jsonScanner)
	s.data, s.line = data, 1
	return s
}

func (s *jsonScanner) release() {
	if *s = (jsonScanner{expected: s.expected, sought: s.sought, leads: s.leads}); s.leads < mostLeads {
		scanners.Put(s)
	}
}

// CheckJSON returns a *dataset.Refusal unless body is an object, an array of objects, or objects
// one after another.
func CheckJSON(body []byte) error {
	if err := checkUTF8(body, 1, '\n'); err != nil {
		return err
	}
	s := borrowScanner(body)
	defer s.release()
	s.document(true, true, func() bool { return s.skipValue(0, &s.expected) })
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
	_, _, ok := s.skipScalar()
	return ok
}

// skipValue passes over any value. It expects objects to have the leads that begin at first, and learns them.
func (s *jsonScanner) skipValue(depth int, first **lead) bool {
	switch opening := s.next(); {
	case opening != '{' && opening != '[':
		_, _, ok := s.skipScalar()
		return ok
	case depth >= MaxDepth:
		return s.enter(depth)
	case opening == '{':
		return s.skipObject(depth, s.leadAt(first))
	}
	for more := s.beginMember(true, ']'); more && s.skipValue(depth+1, first); {
		more = s.beginMember(false, ']')
	}
	return s.err == nil
}

func (s *jsonScanner) skipObject(depth int, l *lead) bool {
	for opened := s.at; ; l = s.leadAt(&l.next) {
		if s.at, l = s.usualMembers(s.at, l, 0); !s.passLead(l) && s.learn(l, s.at == opened) == nil {
			return s.err == nil
		}
		if !s.skipValue(depth+1, &l.inner) {
			return false
		}
	}
}

// beginMember passes over the bracket before the first member, or the comma before another. At the
// end it passes over the closing bracket, and is false.
func (s *jsonScanner) beginMember(first bool, closing byte) bool {
	if !first {
		return s.more(closing)
	}
	s.at++
	return s.next() != closing || !s.accept(closing)
}

// skipScalar passes over the value at the scanner, which is not an object or an array.
func (s *jsonScanner) skipScalar() (spelling column.Spelling, escaped, ok bool) {
	end, spelling, escaped := s.scalar(s.at)
	if end >= 0 {
		s.at = end
	}
	return spelling, escaped, end >= 0
}

// jsonWords are true, false and null, by the low bits of their first letters.
var jsonWords = [32]struct {
	word, mask uint64
	size       int
	spelling   column.Spelling
}{
	't' & 31: {wordAt([]byte("true"), 0), 1<<32 - 1, 4, column.Literal},
	'f' & 31: {wordAt([]byte("false"), 0), 1<<40 - 1, 5, column.Literal},
	'n' & 31: {wordAt([]byte("null"), 0), 1<<32 - 1, 4, column.Missing},
}

// scalar returns where a string, a number or a word ends, or -1. It moves the scanner only to fail.
func (s *jsonScanner) scalar(at int) (end int, spelling column.Spelling, escaped bool) {
	data := s.data
	switch c := byteAt(data, at); {
	case c == '"':
		for at++; ; {
			plain := plainText(wordAt(data, at))
			if plain == 8 {
				at += 8
			} else if at += plain; byteAt(data, at) == '"' {
				return at + 1, column.Quoted, escaped
			} else if at, escaped = s.escape(at), true; at < 0 {
				return -1, 0, false
			}
		}
	case c-'0' <= 9, c == '-':
		if c == '-' {
			at++
		}
		// One turn for the whole part, the fraction and the exponent.
		for part := byte(0); ; at++ {
			start := at
			for digits := 8; digits == 8; at += digits {
				digits = leadingDigits(wordAt(data, at))
			}
			if at == start {
				return s.failAt(at, "a digit"), 0, false
			}
			if part == 0 && data[start] == '0' {
				at = start + 1
			}
			switch c := byteAt(data, at); {
			case c == '.' && part == 0:
				part = '.'
			case c|0x20 == 'e' && part != 'e':
				if part, c = 'e', byteAt(data, at+1); c == '+' || c == '-' {
					at++
				}
			default:
				return at, column.Literal, false
			}
		}
	default:
		if w := &jsonWords[c&31]; wordAt(data, at)&w.mask == w.word && w.size > 0 {
			return at + w.size, w.spelling, false
		}
		return s.failAt(at, "a value"), 0, false
	}
}

// escape returns where an escape in a string ends, or -1.
func (s *jsonScanner) escape(at int) int {
	if byteAt(s.data, at) != '\\' {
		return s.failAt(at, "a closing quote")
	}
	if _, isCode := hexEscape(s.data[at:]); isCode {
		return at + 6
	}
	if shortEscapes[byteAt(s.data, at+1)] == 0 {
		return s.failAt(at+1, "an escape after the backslash")
	}
	return at + 2
}

func (s *jsonScanner) failAt(at int, expected string) int {
	s.at = at
	s.fail(expected)
	return -1
}

func (s *jsonScanner) accept(c byte) bool {
	if byteAt(s.data, s.at) == c {
		s.at++
		return true
	}
	return false
}
