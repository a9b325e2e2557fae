package ingest

import (
	"encoding/binary"

	"sluice/internal/column"
)

// A lead is the text from the end of one value, or from an object's start, up to the next value.
// Rows mostly repeat their keys, and a lead that was checked once need only be compared.
type lead struct {
	words, mask [2]uint64 // of its first 16 bytes
	text        []byte
	lines       int
	// next is what followed the value last time, and inner what began it if it had members.
	next, inner *lead
	// field takes the value, unless the text is only being checked.
	field *jsonField
}

// learn passes over the lead of an object's first or next member, and makes l that. It returns the key in its quotes,
// or nil at the object's end or after a fault.
func (s *jsonScanner) learn(l *lead, first bool) (key []byte) {
	at, line := s.at, s.line
	if !s.beginMember(first, '}') {
		return nil
	}
	s.next()
	start := s.at
	if !s.skipKey() {
		return nil
	}
	if key = s.data[start:s.at]; !s.colon() {
		return nil
	}
	const longest = 256
	if s.accept(' '); s.at-at > longest || l == &s.forgotten {
		at = s.at
	}
	l.text, l.lines = append(l.text[:0], s.data[at:s.at]...), s.line-line
	for i := range l.words {
		l.words[i], l.mask[i] = wordAt(l.text, 8*i), 1<<(8*max(len(l.text)-8*i, 0))-1
	}
	return key
}

// passLead passes over a lead if the scanner is at it.
func (s *jsonScanner) passLead(l *lead) bool {
	if !l.starts(s.data[s.at:]) {
		return false
	}
	s.at, s.line = s.at+len(l.text), s.line+l.lines
	return true
}

// mostLeads bounds those that a scanner keeps for the text that it only checks.
const mostLeads = 4096

// leadAt returns the lead that a link has, or a new one, which is forgotten if there are too many.
func (s *jsonScanner) leadAt(link **lead) *lead {
	if *link != nil {
		return *link
	} else if s.leads == mostLeads {
		return &s.forgotten
	}
	*link, s.leads = new(lead), s.leads+1
	return *link
}

// starts may be wrongly false near the end of the text.
func (l *lead) starts(text []byte) bool {
	return len(text) >= 16 && len(l.text) > 0 &&
		(binary.LittleEndian.Uint64(text)&l.mask[0]^l.words[0])|(binary.LittleEndian.Uint64(text[8:])&l.mask[1]^l.words[1]) == 0 &&
		(len(l.text) <= 16 || len(text) >= len(l.text) && string(text[:len(l.text)]) == string(l.text))
}

// usualMembers passes over members for as long as each has the lead expected and a plain value: a string with no
// escape, a short number with no sign or exponent, or a word. It gives the values to their columns, as those of a row,
// and returns where it stopped. Nearly all bytes pass through it, so it keeps its place in a register.
func (s *jsonScanner) usualMembers(at int, l *lead, row int) (int, *lead) {
	for data := s.data; l.next != nil && l.starts(data[at:]); l = l.next {
		start := at + len(l.text)
		if start+valueWindow > len(data) {
			break
		}
		var cell column.Cell
		end, value := start, (*[valueWindow]byte)(data[start:])
		switch c := value[0]; {
		case c == '"':
			plain := plainText(binary.LittleEndian.Uint64(value[1:]))
			for end++; plain == 8; plain = plainText(wordAt(data, end)) {
				end += 8
			}
			if end += plain; byteAt(data, end) != '"' {
				return at, l
			}
			cell, end = column.NewCell(start+1, end, column.Quoted), end+1
		case c-'0' <= 9:
			size := leadingDigits(binary.LittleEndian.Uint64(value[:]))
			if size == 8 {
				size += leadingDigits(binary.LittleEndian.Uint64(value[8:]))
			}
			if c == '0' && size > 1 {
				return at, l
			}
			if value[size] == '.' {
				size += 1 + leadingDigits(binary.LittleEndian.Uint64(value[size+1:]))
			}
			if value[size] != ',' && value[size] != '}' || value[size-1] == '.' {
				return at, l
			}
			end += size
			cell = column.NewCell(start, end, column.Literal)
		default:
			w := &jsonWords[c&31]
			if binary.LittleEndian.Uint64(value[:])&w.mask != w.word || w.size == 0 {
				return at, l
			}
			if end += w.size; w.spelling != column.Missing {
				cell = column.NewCell(start, end, w.spelling)
			}
		}
		if f := l.field; f != nil {
			c := f.column
			if c == nil || len(c.cells) != row || c.filledBy != f {
				break
			}
			c.cells = append(c.cells, cell)
		}
		at, s.line = end, s.line+l.lines
	}
	return at, l
}

// valueWindow holds a short number and what ends it.
const valueWindow = 32
