package ingest

import (
	"encoding/binary"

	"sluice/config"
	"sluice/internal/table"
)

// The formats of a request's body.
const (
	BodyJSON = ""
	BodyCSV  = "csv"
	BodyForm = "form" // urlencoded
)

// Request is a webhook's body, with all else that decides how it lands.
type Request struct {
	Body  []byte
	ID    table.DeliveryID // zero if it has none
	Shape *Shape           // nil for JSON under the default settings
}

// Shape says how a body becomes rows. It travels with the request, so a later edit does not affect it.
type Shape struct {
	Format  string
	Records string
	Flatten int
	// Headers has names and values. An absent one is empty.
	Headers [][2]string
}

// ShapeOf returns the shape that settings, which may be nil, give to JSON with no headers.
func ShapeOf(w *config.Webhook) Shape {
	if w == nil {
		w = &config.Webhook{}
	}
	if w.Flatten == nil {
		return Shape{Records: w.Records, Flatten: MaxDepth}
	}
	return Shape{Records: w.Records, Flatten: min(*w.Flatten, MaxDepth)}
}

func (r Request) isCSV() bool { return r.Shape != nil && r.Shape.Format == BodyCSV }

// In a message, a body may follow an id and then a shape. Each starts with a byte that JSON cannot.
const (
	markID    = 1
	markShape = 2
)

// appendHead appends all but the body.
func (r Request) appendHead(dst []byte) []byte {
	if r.ID != (table.DeliveryID{}) {
		dst = append(append(dst, markID), r.ID[:]...)
	}
	if s := r.Shape; s != nil {
		dst = appendSized(appendSized(append(dst, markShape, byte(s.Flatten)), s.Format), s.Records)
		dst = binary.AppendUvarint(dst, uint64(len(s.Headers)))
		for _, header := range s.Headers {
			dst = appendSized(appendSized(dst, header[0]), header[1])
		}
	}
	return dst
}

func appendSized(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func parseRequest(data []byte) (r Request, ok bool) {
	if len(data) > len(r.ID) && data[0] == markID {
		r.ID, data = table.DeliveryID(data[1:]), data[1+len(r.ID):]
	}
	if len(data) < 2 || data[0] != markShape {
		r.Body = data
		return r, true
	}
	in := sizedReader{rest: data[2:]}
	r.Shape = &Shape{Flatten: int(data[1]), Format: string(in.bytes()), Records: string(in.bytes())}
	for range in.count() {
		r.Shape.Headers = append(r.Shape.Headers, [2]string{string(in.bytes()), string(in.bytes())})
	}
	r.Body = in.rest
	return r, !in.broken
}

// sizedReader reads values that follow their lengths.
type sizedReader struct {
	rest   []byte
	broken bool
}

// count reads a number that cannot exceed the bytes after it.
func (s *sizedReader) count() int {
	count, n := binary.Uvarint(s.rest)
	if n <= 0 || count > uint64(len(s.rest)-n) {
		s.rest, s.broken = nil, true
		return 0
	}
	s.rest = s.rest[n:]
	return int(count)
}

func (s *sizedReader) bytes() (value []byte) {
	size := s.count()
	value, s.rest = s.rest[:size], s.rest[size:]
	return value
}
