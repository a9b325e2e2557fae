package ingest

import "encoding/json"

// envelopeDepth is how many objects may lie around the rows.
const envelopeDepth = 4

// Records is an array of objects that makes up most of a JSON document, such as a service's page.
type Records struct {
	// Path has the names that lead to it, and Start and End are its place in the document.
	Path       []string
	Start, End int
	// Rows are parts of the document.
	Rows [][]byte
}

// FindRecords checks the syntax of one JSON value, and in the same pass finds its Records, if it has any.
func FindRecords(document []byte) (*Records, error) {
	e := envelope{jsonScanner: borrowScanner(document)}
	defer e.release()
	if e.value(nil) {
		if e.next(); e.at < len(document) {
			e.fail("nothing after the value")
		}
	}
	return e.found, e.err
}

type envelope struct {
	*jsonScanner
	found *Records
}

// value takes the path as it is spelled in the document.
func (e *envelope) value(path [][]byte) bool {
	switch opening := e.next(); {
	case opening == '[':
		return e.array(path)
	case opening != '{' || len(path) == envelopeDepth:
		return e.skipValue(0, &e.expected)
	}
	for first := true; e.beginMember(first, '}'); first = false {
		e.next()
		start := e.at
		if !e.skipKey() {
			return false
		}
		if name := e.data[start:e.at]; !e.colon() || !e.value(append(path, name)) {
			return false
		}
	}
	return e.err == nil
}

func (e *envelope) array(path [][]byte) bool {
	records, objects := Records{Start: e.at}, true
	for first := true; e.beginMember(first, ']'); first = false {
		objects = objects && e.next() == '{'
		if start := e.at; !e.skipValue(0, &e.expected) {
			return false
		} else if objects {
			records.Rows = append(records.Rows, e.data[start:e.at:e.at])
		}
	}
	if records.End = e.at; e.err == nil && objects && records.End-records.Start > len(e.data)/2 {
		records.Path = make([]string, len(path))
		for i, name := range path {
			_ = json.Unmarshal(name, &records.Path[i]) // it has been checked
		}
		e.found = &records
	}
	return e.err == nil
}
