package ingest

import (
	"bytes"
	"encoding/binary"

	"sluice/internal/column"
)

// seek moves into the object at the scanner, to the first value at a dotted path, in which a key may have dots
// of its own. If there is none, it passes over the object.
func (s *jsonScanner) seek(path string) bool {
	if s.sought == nil || s.sought.path != path {
		s.sought = &jsonField{path: path}
	}
	return s.seekIn(s.sought, 0)
}

// seekIn gives a lead on the way a field with what is left of the path. It has no column, so usualMembers stops there.
func (s *jsonScanner) seekIn(parent *jsonField, depth int) bool {
	if depth >= MaxDepth {
		return s.enter(depth)
	}
	for opened, l := s.at, &parent.firstChild; ; l = s.leadAt(&l.next) {
		if s.at, l = s.usualMembers(s.at, l, 0); !s.passLead(l) {
			key := s.learn(l, s.at == opened)
			if key == nil {
				return false
			}
			l.field = parent.towards(unquoted(key))
		}
		switch opening := s.next(); {
		case l.field != nil && l.field.whole:
			return true
		case l.field == nil || opening != '{':
			s.skipValue(depth+1, &l.inner)
		case s.seekIn(l.field, depth+1):
			return true
		}
		if s.err != nil {
			return false
		}
	}
}

// towards returns what is left of a path after a key, or nil if that does not lead there.
func (f *jsonField) towards(key []byte) *jsonField {
	n := len(key)
	if len(f.path) < n || f.path[:n] != string(key) || len(f.path) > n && f.path[n] != '.' {
		return nil
	}
	return &jsonField{path: f.path[min(n+1, len(f.path)):], whole: len(f.path) == n}
}

// valueAt returns the text of the value at a path in the object at the scanner, and stops after that. An object or
// an array is spelled Nested. If there is no value, it returns nil.
func (s *jsonScanner) valueAt(path string) ([]byte, column.Spelling) {
	if !s.seek(path) {
		return nil, column.Missing
	}
	start := s.at
	if s.next()|0x20 == '{' {
		s.skipValue(0, &s.expected)
		return s.data[start:s.at], column.Nested
	}
	spelling, escaped, _ := s.skipScalar()
	switch value := s.data[start:s.at]; {
	case escaped:
		return unquoted(value), spelling
	case spelling == column.Quoted:
		return value[1 : len(value)-1], spelling
	default:
		return value, spelling
	}
}

// ValuesAt calls found with the value at a dotted path in each of some valid objects: the text of a string, and any
// other as it is written. That is nil if there is none, and spelled Missing if it is null.
func ValuesAt(objects [][]byte, path string, found func(object int, value []byte, spelling column.Spelling)) {
	s := borrowScanner(nil)
	defer s.release()
	for i, object := range objects {
		s.data, s.at, s.err = object, 0, nil
		if s.next() != '{' {
			found(i, nil, column.Missing)
			continue
		}
		value, spelling := s.valueAt(path)
		found(i, value, spelling)
	}
}

// unquoted returns the text of a checked string, and leaves the string as it is.
func unquoted(quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	text = bytes.Clone(text)
	return text[:unescape(text)]
}

// ValueAt returns the string or number at a dotted path in a JSON body, or nothing. For several
// objects, it returns all their values as one, provided that each has one.
func ValueAt(body []byte, path string) []byte {
	var first, rest []byte
	s := borrowScanner(body)
	defer s.release()
	whole := s.document(true, true, func() bool {
		start := s.at
		value, spelling := s.valueAt(path)
		if first == nil {
			first = value
		} else {
			rest = append(binary.AppendUvarint(append(rest, 0), uint64(len(value))), value...)
		}
		s.at = start
		return spelling != column.Missing && spelling != column.Nested && len(value) > 0 && s.skipValue(0, &s.expected)
	})
	if !whole {
		return nil
	}
	return append(first[:len(first):len(first)], rest...)
}

// records passes over the object at the scanner, and calls row at the start of each row at a path in it.
func (s *jsonScanner) records(path string, row func() bool) bool {
	start, line := s.at, s.line
	if !s.skipValue(0, &s.expected) {
		return false
	}
	end, lastLine := s.at, s.line
	if s.at, s.line = start, line; !s.seek(path) || s.next()|0x20 != '{' {
		s.err = noRecords(line, path)
		return false
	}
	if !s.accept('[') {
		s.row(row)
	} else {
		for more := s.next() != ']'; more && s.row(row); {
			more = s.more(']')
		}
	}
	s.at, s.line = end, lastLine
	return s.err == nil
}

func noRecords(line int, path string) error {
	return refuseAt(line, "the request has no array or object at %q, where webhook.records says that its rows are", path)
}
