package ingest

import (
	"bytes"
	"encoding/binary"
)

// way returns where the leads to a dotted path begin. A key may have dots of its own.
func (s *jsonScanner) way(path string) *jsonField {
	if s.sought == nil {
		s.sought = map[string]*jsonField{}
	}
	if s.sought[path] == nil {
		s.sought[path], s.leads = &jsonField{path: path}, min(s.leads+1, mostLeads)
	}
	return s.sought[path]
}

// seek moves into the object at the scanner, to the first value at a path. If there is none, it passes over the object.
// It gives each lead on the way a field with the rest of the path. That has no column, so usualMembers stops there.
func (s *jsonScanner) seek(parent *jsonField, depth int) bool {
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
		case s.seek(l.field, depth+1):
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

// valueAt returns the value at a path in the object at the scanner as it is written, or nil. It stops after that.
func (s *jsonScanner) valueAt(way *jsonField) []byte {
	if s.next() != '{' || !s.seek(way, 0) {
		return nil
	}
	start := s.at
	if !s.skipValue(0, &s.expected) {
		return nil
	}
	return s.data[start:s.at]
}

// ValuesAt calls found with the value at a dotted path in each object, as it is written, or with nil.
func ValuesAt(objects [][]byte, path string, found func(object int, value []byte)) {
	s := borrowScanner(nil)
	defer s.release()
	way := s.way(path)
	for i, object := range objects {
		s.data, s.at, s.err = object, 0, nil
		found(i, s.valueAt(way))
	}
}

// TextOf returns the text of a valid string, nothing for null, and any other JSON value as it is.
func TextOf(value []byte) []byte {
	switch byteAt(value, 0) {
	case '"':
		return unquoted(value)
	case 'n':
		return nil
	}
	return value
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
		written := s.valueAt(s.way(path))
		value := TextOf(written)
		if first == nil {
			first = value
		} else {
			rest = append(binary.AppendUvarint(append(rest, 0), uint64(len(value))), value...)
		}
		s.at = start
		return len(value) > 0 && written[0]|0x20 != '{' && s.skipValue(0, &s.expected)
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
	if s.at, s.line = start, line; !s.seek(s.way(path), 0) || s.next()|0x20 != '{' {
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
