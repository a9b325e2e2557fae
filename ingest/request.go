package ingest

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/pierrec/lz4/v4"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/dataset"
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
	Body   []byte
	ID     table.DeliveryID // zero if it has none
	Shape  *Shape           // nil for JSON under the default settings
	packed bool             // Body is its size as it came, in four bytes, and an LZ4 block
}

// worthPacking is the size from which packing a body costs less than JetStream's copying and syncing of it.
const worthPacking = 16 << 10

// Pack returns the request as it should travel, which is valid until release is called.
func (r Request) Pack() (_ Request, release func()) {
	if len(r.Body) < worthPacking || r.Shape != nil && r.Shape.Format != BodyJSON {
		return r, func() {}
	}
	p := packers.Get().(*packer)
	p.out = slices.Grow(binary.LittleEndian.AppendUint32(p.out[:0], uint32(len(r.Body))), len(r.Body))
	if n, err := p.CompressBlock(r.Body, p.out[sizeBytes:len(r.Body)]); n > 0 && err == nil { // else it would not shrink
		r.Body, r.packed = p.out[:sizeBytes+n], true
	}
	return r, func() { packers.Put(p) }
}

type packer struct {
	lz4.Compressor
	out []byte
}

var packers = sync.Pool{New: func() any { return new(packer) }}

const sizeBytes = 4

// size returns the bytes of the body as it came.
func (r Request) size() int {
	if !r.packed || len(r.Body) < sizeBytes {
		return len(r.Body)
	}
	const mostGain = 255 // of LZ4, so that a damaged size cannot ask for all memory
	return int(min(int64(binary.LittleEndian.Uint32(r.Body)), mostGain*int64(len(r.Body))))
}

// appendBody appends the body as it came.
func (r Request) appendBody(dst []byte) ([]byte, error) {
	if !r.packed {
		return append(dst, r.Body...), nil
	}
	if size := r.size(); len(r.Body) > sizeBytes {
		grown := column.Room(dst, size)
		if n, err := lz4.UncompressBlock(r.Body[sizeBytes:], grown[len(dst):len(dst)+size]); err == nil && n == size {
			return grown[:len(dst)+size], nil
		}
	}
	return append(dst, r.Body...), dataset.Refuse("the request was damaged in the inbox")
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

// In a message, a body may follow an id, a shape and the mark of packed JSON, in that order. Each starts with a byte that JSON cannot.
const (
	markID     = 1
	markShape  = 2
	markPacked = 3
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
	if r.packed {
		dst = append(dst, markPacked)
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
		r.Body, r.packed = bytes.CutPrefix(data, []byte{markPacked})
		return r, true
	}
	in := sizedReader{rest: data[2:]}
	r.Shape = &Shape{Flatten: int(data[1]), Format: string(in.bytes()), Records: string(in.bytes())}
	for range in.count() {
		r.Shape.Headers = append(r.Shape.Headers, [2]string{string(in.bytes()), string(in.bytes())})
	}
	if r.Body = in.rest; r.Shape.Format == BodyJSON {
		r.Body, r.packed = bytes.CutPrefix(r.Body, []byte{markPacked})
	}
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
