package nats

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"sluice/connectors"
	"sluice/ingest"
	"sluice/internal/dataset"
)

// A message that gives no rows of its own lands in one of these.
const (
	textColumn  = "raw_message"
	bytesColumn = "raw_message_base64"
)

// rowMaker turns messages into documents, and emits them a batch at a time.
type rowMaker struct {
	source  source
	request connectors.Request

	messages, made uint64
	documents      [][]byte
	bytes          int
}

func (m *rowMaker) add(message jetstream.Msg, stored time.Time) error {
	m.messages++
	objects, ok := objectsIn(message.Data())
	if !ok {
		column, text := textColumn, string(message.Data())
		if !utf8.ValidString(text) {
			column, text = bytesColumn, base64.StdEncoding.EncodeToString(message.Data())
		}
		objects = [][]byte{fmt.Appendf(nil, "{%s}", member(column, text))}
		m.request.Count(fmt.Sprintf("messages were not JSON objects that a row can hold, and are in the column %q", column), 1)
	}
	var own [][]byte
	if m.source.SubjectColumn != "" {
		own = append(own, member(m.source.SubjectColumn, message.Subject()))
	}
	if m.source.TimeColumn != "" {
		own = append(own, member(m.source.TimeColumn, stored.UTC().Format("2006-01-02T15:04:05.000000Z")))
	}
	for _, object := range objects {
		if own != nil {
			object = prepend(bytes.Join(own, []byte(",")), object)
		}
		m.documents, m.bytes, m.made = append(m.documents, object), m.bytes+len(object), m.made+1
	}
	if len(m.documents) >= batchRows || m.bytes >= batchBytes || m.request.Limit > 0 {
		return m.emit("")
	}
	return nil
}

func (m *rowMaker) emit(cursor string) error {
	rows := connectors.Rows{Documents: m.documents, Cursor: cursor}
	m.documents, m.bytes = nil, 0
	return m.request.Emit(rows)
}

func member(name, text string) []byte {
	object, _ := json.Marshal(map[string]string{name: text})
	return object[1 : len(object)-1]
}

func prepend(members, object []byte) []byte {
	rest := bytes.TrimSpace(object[1:])
	if rest[0] != '}' {
		members = append(members, ',')
	}
	return slices.Concat([]byte("{"), members, rest)
}

// objectsIn reads an object, an array of them, or one on each line.
func objectsIn(data []byte) (objects [][]byte, ok bool) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	switch {
	case len(data) == 0 || !utf8.Valid(data):
		return nil, false
	case !json.Valid(data):
		for line := range bytes.Lines(data) {
			if line = bytes.TrimSpace(line); json.Valid(line) {
				objects = append(objects, line)
			} else if len(line) > 0 {
				return nil, false
			}
		}
	case data[0] == '[':
		for _, item := range gjson.ParseBytes(data).Array() {
			objects = append(objects, []byte(item.Raw))
		}
	default:
		objects = [][]byte{data}
	}
	return objects, !slices.ContainsFunc(objects, func(object []byte) bool { return object[0] != '{' || !fits(object) })
}

// fits reports whether an object is within the limits of a row. One that is not would fail every pull.
func fits(object []byte) bool {
	if len(object) < ingest.MaxNameBytes && bytes.Count(object, []byte("{"))+bytes.Count(object, []byte("[")) < ingest.MaxDepth {
		return true
	}
	columns := 0
	var within func(value gjson.Result, depth, nameBytes int, flat bool) bool
	within = func(value gjson.Result, depth, nameBytes int, flat bool) bool {
		if flat && !value.IsObject() {
			columns, flat = columns+1, false
		}
		ok := nameBytes <= ingest.MaxNameBytes && columns <= dataset.MaxColumns/2
		if value.Type != gjson.JSON || !ok || depth >= ingest.MaxDepth {
			return ok && value.Type != gjson.JSON
		}
		value.ForEach(func(name, inner gjson.Result) bool {
			longer := nameBytes
			if flat {
				longer += len(name.Str) + len(".")
			}
			ok = within(inner, depth+1, longer, flat)
			return ok
		})
		return ok
	}
	return len(object) < ingest.MaxRecordBytes && within(gjson.ParseBytes(object), 0, -len("."), true)
}
