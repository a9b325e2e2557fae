package xlsx

import (
	"bytes"
	"io"
)

const (
	largestCell = 1 << 20
	// largestToken leaves room for a cell's escapes.
	largestToken = 8 * largestCell
)

var errCellSize = refuse("a cell holds over %d MiB of text; shorten it, or save the tab as CSV", largestCell>>20)

type token uint8

const (
	end token = iota // of the document, or at an error
	opening
	closing
	text
	cdata
)

// scanner splits XML into tokens without allocating. It drops namespace prefixes, and counts
// depth without matching names. What it returns is valid until the next token.
type scanner struct {
	from    io.Reader
	buf     []byte
	rest    []byte // the part of buf not yet scanned
	drained bool
	err     error

	name   []byte // of a tag
	body   []byte // a tag's attributes, or text as written
	depth  int
	empty  bool // the tag closes itself
	rooted bool
}

func newScanner(from io.Reader, size int) *scanner {
	return &scanner{from: from, buf: make([]byte, size)}
}

// fail ends the scan. The first error stays.
func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// fill reads more after rest, and reports whether there was any.
func (s *scanner) fill() bool {
	if s.drained {
		return false
	}
	if len(s.rest) >= largestToken {
		s.fail(errCellSize)
		return false
	}
	if len(s.rest) == len(s.buf) {
		s.buf = make([]byte, 2*len(s.buf))
	}
	kept := copy(s.buf, s.rest)
	filled := kept
	for filled < len(s.buf) && !s.drained {
		n, err := s.from.Read(s.buf[filled:])
		filled, s.drained = filled+n, err != nil
		if err != nil && err != io.EOF {
			s.fail(err)
		}
	}
	s.rest = s.buf[:filled]
	return filled > kept
}

func (s *scanner) next() token {
	if s.empty && s.err == nil {
		s.empty = false
		s.depth--
		return closing
	}
	for s.err == nil {
		t, n := s.split()
		s.rest = s.rest[n:]
		if t != end {
			return t
		}
		if n == 0 && !s.fill() {
			if s.depth != 0 || !s.rooted || bytes.HasPrefix(s.rest, []byte("<")) {
				s.fail(damaged("its XML is cut short"))
			}
			break
		}
	}
	return end
}

// split returns the first token in rest and its length, which is 0 if not all of it is there.
// A comment or a declaration has a length but no token.
func (s *scanner) split() (token, int) {
	b := s.rest
	switch {
	case len(b) < 3:
		return end, 0
	case b[0] != '<':
		n := bytes.IndexByte(b, '<')
		if n < 0 {
			return end, 0
		}
		s.body = b[:n]
		return text, n
	case b[1] == '?':
		return end, through(b, 2, "?>")
	case b[1] != '!':
		return s.splitTag(b)
	case b[2] == '-':
		return end, through(b, len("<!--"), "-->")
	case b[2] == '[':
		n := through(b, len("<![CDATA["), "]]>")
		if n == 0 {
			return end, 0
		}
		s.body = b[len("<![CDATA[") : n-len("]]>")]
		return cdata, n
	}
	s.fail(damaged("its XML has a DOCTYPE"))
	return end, 0
}

// through returns the length of b up to the end of the first mark at or after from, or 0.
func through(b []byte, from int, mark string) int {
	if i := bytes.Index(b[min(from, len(b)):], []byte(mark)); i >= 0 {
		return from + i + len(mark)
	}
	return 0
}

func (s *scanner) splitTag(b []byte) (token, int) {
	i := 1
	if b[1] == '/' {
		i = 2
	}
	start := i
	for ; i < len(b) && b[i] > ' ' && b[i] != '>' && b[i] != '/'; i++ {
		if b[i] == ':' {
			start = i + 1
		}
	}
	nameEnd := i
	for ; i < len(b) && b[i] != '>'; i++ {
		if quote := b[i]; quote == '"' || quote == '\'' {
			for i++; i < len(b) && b[i] != quote; {
				i++
			}
		}
	}
	if i >= len(b) {
		return end, 0
	}
	s.name, s.body = b[start:nameEnd], b[nameEnd:i]
	if b[1] == '/' {
		s.depth--
		return closing, i + 1
	}
	s.depth++
	s.empty, s.rooted = b[i-1] == '/', true
	return opening, i + 1
}

// descendant moves to the next element inside the one at depth, and is false at that one's end.
// Depth 0 is the document.
func (s *scanner) descendant(depth int) bool {
	for {
		if t := s.next(); t == opening {
			return true
		} else if t == end || s.depth < depth {
			return false
		}
	}
}

// child is descendant, one level down only.
func (s *scanner) child(depth int) bool {
	for s.descendant(depth) {
		if s.depth == depth+1 {
			return true
		}
	}
	return false
}

func (s *scanner) is(name string) bool { return string(s.name) == name }

// cutAttribute returns the first of a tag's attributes, as written. name is nil if there is none.
func cutAttribute(b []byte) (name, value, rest []byte) {
	start, stop := 0, 0
	for i, c := range b {
		switch {
		case c == '"' || c == '\'':
			j := i + 1
			for j < len(b) && b[j] != c {
				j++
			}
			return b[start:max(start, stop)], b[i+1 : j], b[min(j+1, len(b)):]
		case c == ':', c <= ' ' && stop == 0:
			start = i + 1
		case c > ' ' && c != '=':
			stop = i + 1
		}
	}
	return nil, nil, nil
}

// attribute returns the value of one of the current tag's attributes, or "".
func (s *scanner) attribute(want string) string {
	for name, value, rest := cutAttribute(s.body); name != nil; name, value, rest = cutAttribute(rest) {
		if string(name) == want {
			return string(appendDecoded(nil, value, true))
		}
	}
	return ""
}

// appendText appends the text of the element just opened, and moves to its end.
func (s *scanner) appendText(dst []byte) []byte {
	for depth := s.depth; s.depth >= depth; {
		switch t := s.next(); t {
		case end:
			return dst
		case text, cdata:
			if dst = appendDecoded(dst, s.body, t == text); len(dst) > largestCell {
				s.fail(errCellSize)
			}
		}
	}
	return dst
}
