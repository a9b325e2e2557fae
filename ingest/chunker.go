package ingest

import (
	"bytes"
	"io"
	"slices"
	"sync"
)

// headBytes is the start of a file that settles how it is read.
const headBytes = 1 << 20

// chunkBytes is read by one core and becomes one row group. Tests make it small.
var chunkBytes = 4 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// chunker cuts text into chunks.
type chunker struct {
	text    io.Reader
	data    []byte // read, and not yet in a chunk
	ended   bool
	line    int
	newline byte
}

// newChunker reads the head of the text.
func newChunker(text io.Reader) (*chunker, error) {
	c := &chunker{text: text, data: (*buffers.Get().(*[]byte))[:0], line: 1, newline: '\n'}
	return c, c.fill(headBytes)
}

// skip passes over the start of the head, up to the given line.
func (c *chunker) skip(bytes, line int) { c.data, c.line = c.data[:copy(c.data, c.data[bytes:])], line }

// each calls do for every chunk. It must call done when the chunk's bytes are no longer needed.
func (c *chunker) each(f format, do func(next chunk, done func()) error) error {
	for first, size := true, min(headBytes, chunkBytes); ; first, size = false, chunkBytes {
		end, err := c.cut(f, first, size)
		if err != nil {
			return err
		}
		next := chunk{data: c.data[:end], line: c.line, first: first, last: c.ended && end == len(c.data)}
		c.line += bytes.Count(next.data, []byte{c.newline})
		if !next.last {
			c.data = append((*buffers.Get().(*[]byte))[:0], c.data[end:]...)
		}
		if err := do(next, func() { buffers.Put(&next.data) }); err != nil || next.last {
			return err
		}
	}
}

func (c *chunker) submit(p *pass, f format) error {
	return c.each(f, func(next chunk, done func()) error { return p.submit(f, next, done) })
}

// cut returns where the next chunk ends: near size, or later if one record is longer.
func (c *chunker) cut(f format, first bool, size int) (int, error) {
	for ; ; size = min(2*size, MaxRecordBytes) {
		if err := c.fill(size + 1); err != nil || len(c.data) <= size {
			return len(c.data), err
		}
		if end := f.cut(c.data[:size], first); end > 0 {
			return end, nil
		}
		if size == MaxRecordBytes {
			return 0, refuseAt(c.line, "a row starts here and does not end within %d MB; is a quote or a bracket left open?", MaxRecordBytes>>20)
		}
	}
}

// fill reads until there are size bytes or the file ends.
func (c *chunker) fill(size int) error {
	for len(c.data) < size && !c.ended {
		if len(c.data) == cap(c.data) {
			c.data = slices.Grow(c.data, min(size-len(c.data), max(3*len(c.data), 32<<10)))
		}
		n, err := c.text.Read(c.data[len(c.data):min(size, cap(c.data))])
		// An error that only wraps io.EOF is a broken stream, not the end of the file.
		c.data, c.ended = c.data[:len(c.data)+n], err == io.EOF
		if err != nil && !c.ended {
			return err
		}
	}
	return nil
}
