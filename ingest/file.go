package ingest

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

// headBytes is the start of a file that settles how it is read.
const headBytes = 1 << 20

// chunkBytes is read by one core and becomes one row group. Tests make it small.
var chunkBytes = 4 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// StageFile reads a CSV, JSON or NDJSON file into t's folder. It may rewind the file and read it again.
func StageFile(ctx context.Context, t *table.Table, name string, file io.ReadSeeker) (*dataset.Staged, error) {
	return stageFile(ctx, t, name, file, false)
}

func stageFile(ctx context.Context, t *table.Table, name string, file io.ReadSeeker, replace bool) (*dataset.Staged, error) {
	staged, err := stage(ctx, t, replace, func(p *pass) error {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		text := transform.NewReader(bufio.NewReaderSize(file, 256<<10), unicode.BOMOverride(transform.Nop))
		return (&chunker{text: text, line: 1, newline: '\n'}).run(p, name)
	})
	if err == nil {
		staged.Name = name
	}
	return staged, err
}

var markup = regexp.MustCompile(`^<(?i:!doctype|html|\?xml)\b`)

// chunker cuts a file into chunks.
type chunker struct {
	text    io.Reader
	data    []byte // read, and not yet in a chunk
	ended   bool
	line    int
	newline byte
}

func (c *chunker) run(p *pass, name string) error {
	c.data = (*buffers.Get().(*[]byte))[:0]
	if err := c.fill(headBytes); err != nil {
		return err
	}
	f, err := c.chooseFormat(p, name)
	if err != nil {
		return err
	}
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
		if err := p.submit(f, next, func() { buffers.Put(&next.data) }); err != nil || next.last {
			return err
		}
	}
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

// chooseFormat goes by the name's ending if that is telling, and else by the first character.
func (c *chunker) chooseFormat(p *pass, name string) (format, error) {
	text := bytes.TrimLeft(c.data, " \t\r\n")
	if len(text) == 0 && c.ended {
		return nil, dataset.Refuse("the file is empty")
	}
	if bytes.IndexByte(text[:min(len(text), 512)], 0) >= 0 {
		return nil, refuseAt(1, "the file is not text; save it as CSV, JSON or NDJSON with the encoding UTF-8, uncompressed")
	}
	if markup.Match(text) {
		return nil, refuseAt(1, "the file is HTML or XML, perhaps an error page saved in place of the data; it must be CSV, JSON or NDJSON")
	}
	array := bytes.HasPrefix(text, []byte("["))
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".ndjson", ".jsonl":
		return jsonFormat{array}, nil
	case ".csv", ".tsv":
	default:
		if array || bytes.HasPrefix(text, []byte("{")) {
			return jsonFormat{array}, nil
		}
	}
	start, err := readHeader(c.data, c.ended, p.known.columns)
	if err != nil {
		return nil, err
	}
	var named column.Schema
	for _, name := range start.format.names[:start.format.required] {
		named = append(named, column.Field{Name: name})
	}
	p.warn(start.warnings...)
	c.data, c.line, c.newline = c.data[:copy(c.data, c.data[start.offset:])], start.line, start.format.newline
	return start.format, p.collect(typedBlock{fields: named})
}
