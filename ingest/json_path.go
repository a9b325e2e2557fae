package ingest

import (
	"bytes"
	"encoding/binary"

	"sluice/internal/column"
)

// place is where a value starts. The zero place is nowhere, since a value at a path follows a key.
type place struct{ at, line int }

// locate passes over the object at the scanner, and notes the first value at a dotted path. A key
// may have dots of its own.
func (s *jsonScanner) locate(path string, depth int, found *place, first **lead) bool {
	if !s.enter(depth) {
		return false
	}
	if s.next() == '}' {
		s.at++
		return true
	}
	for l, more := s.leadAt(first), true; more; l, more = s.leadAt(&l.next), s.more('}') {
		s.next()
		start := s.at
		if !s.skipKey() {
			return false
		}
		key := unquoted(s.data[start:s.at])
		if !s.colon() {
			return false
		}
		opening, n := s.next(), len(key)
		leads := found.at == 0 && len(path) >= n && path[:n] == string(key)
		if leads && len(path) == n {
			*found = place{s.at, s.line}
		}
		if leads && len(path) > n && path[n] == '.' && opening == '{' {
			if !s.locate(path[n+1:], depth+1, found, &l.inner) {
				return false
			}
		} else if !s.skipValue(depth+1, &l.inner) {
			return false
		}
	}
	return s.err == nil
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
		var found place
		if !s.locate(path, 0, &found, &s.expected) || found.at == 0 || body[found.at] == '{' || body[found.at] == '[' {
			return false
		}
		scalar := jsonScanner{data: body, at: found.at}
		spelling, _, _ := scalar.skipScalar()
		value := body[found.at:scalar.at]
		if spelling == column.Quoted {
			value = unquoted(value)
		}
		if first == nil {
			first = value
		} else {
			rest = append(binary.AppendUvarint(append(rest, 0), uint64(len(value))), value...)
		}
		return spelling != column.Missing && len(value) > 0
	})
	if !whole {
		return nil
	}
	return append(first[:len(first):len(first)], rest...)
}

// records passes over the object at the scanner, and calls row at the start of each row at a path in it.
func (s *jsonScanner) records(path string, row func() bool) bool {
	var found place
	line := s.line
	if !s.locate(path, 0, &found, &s.expected) {
		return false
	}
	after := place{s.at, s.line}
	if found.at == 0 || s.data[found.at] != '{' && s.data[found.at] != '[' {
		s.err = noRecords(line, path)
		return false
	}
	if s.at, s.line = found.at, found.line; !s.accept('[') {
		s.row(row)
	} else {
		for more := s.next() != ']'; more && s.row(row); {
			more = s.more(']')
		}
	}
	s.at, s.line = after.at, after.line
	return s.err == nil
}

func noRecords(line int, path string) error {
	return refuseAt(line, "the request has no array or object at %q, where webhook.records says that its rows are", path)
}
