// Package ingest turns bytes into batches: it reads formats into column vectors, stages them as
// Parquet, and lands what waits in each dataset's inbox.
package ingest

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"sluice/internal/column"
	"sluice/internal/dataset"
)

// Limits on what is read.
const (
	MaxRecordBytes = 32 << 20
	MaxDepth       = 128
	MaxNameBytes   = 1024
)

// maxBlockCells bounds a block's rows times its columns, which sparse JSON can make huge.
const (
	maxBlockCells = 2 << 20
	maxBlockRows  = 128 << 10
)

// chunk is a run of whole records. Reading it unescapes text in place.
type chunk struct {
	data        []byte
	line        int // of its first byte
	first, last bool
	// ends, if set, parts data into separate JSON documents.
	ends []int
}

// block is rows whose values have been found but not typed. It is valid until emit returns.
type block struct {
	data     []byte
	columns  []*blockColumn
	lines    []int // where each row starts
	warnings []string
}

type blockColumn struct {
	name   string
	cells  []column.Cell
	vector *column.Vector // in place of cells, if the file gave the values a type
}

// reader finds the values in a chunk. It may run on several chunks at once.
type reader interface {
	read(c chunk, known *guess, scratch *scratch, emit func(block) error) error
}

// format reads one kind of text.
type format interface {
	reader
	// cut returns how many bytes at the start of data are whole records. Chunks are cut in order.
	cut(data []byte, first bool) int
}

// scratch is memory that one chunk's reader leaves for the next.
type scratch struct {
	cells []column.Cell
	lines []int
	spare [][]column.Cell
}

func refuseAt(line int, format string, args ...any) error {
	return dataset.Refuse("line %d: %s", line, fmt.Sprintf(format, args...))
}

// checkUTF8 refuses bytes that are not text, naming the line.
func checkUTF8(data []byte, line int, newline byte) error {
	if utf8.Valid(data) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size <= 1 {
			return refuseAt(line+bytes.Count(data[:at], []byte{newline}),
				"the byte 0x%02X is not UTF-8; set read.encoding, such as windows-1252, or save the text as UTF-8", data[at])
		}
		at += size
	}
}

// columnName makes a field's name fit for a column.
func columnName(name string, line int) (string, error) {
	if name = strings.TrimSpace(name); len(name) > MaxNameBytes {
		return "", refuseAt(line, "the column name %.40q… is longer than %d bytes", name, MaxNameBytes)
	}
	if strings.HasPrefix(column.Fold(name), column.Reserved) {
		return name[1:], nil
	}
	return name, nil
}
