package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

const magic = "PAR1"

// File reads what a Writer wrote. It is safe for concurrent use.
type File struct {
	Schema column.Schema
	source io.ReaderAt
	size   int64
	groups []format.RowGroup
}

// Open reads a file's footer.
func Open(source io.ReaderAt, size int64) (f *File, err error) {
	defer recoverDamage(&err)
	f = &File{source: source, size: size}
	var meta format.FileMetaData
	if err := f.readFooter(&meta); err != nil {
		return nil, err
	}
	if f.Schema, err = schemaOf(meta.Schema); err != nil {
		return nil, err
	}
	f.groups = meta.RowGroups
	return f, nil
}

func (f *File) readFooter(meta any) error {
	tail, err := f.read(f.size-8, 8)
	if err != nil {
		return err
	}
	if string(tail[4:]) != magic {
		return errors.New("the file is damaged: it does not end as Parquet does")
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	footer, err := f.read(f.size-12-length, 4+length)
	if err != nil {
		return err
	}
	sum, footer := binary.LittleEndian.Uint32(footer), footer[4:]
	if sum != crc32.ChecksumIEEE(footer) {
		return errors.New("the file is damaged: its footer fails its checksum")
	}
	if err := thrift.Unmarshal(protocol, footer, meta); err != nil {
		return fmt.Errorf("the file is damaged: %w", err)
	}
	return nil
}

func schemaOf(elements []format.SchemaElement) (schema column.Schema, _ error) {
	for _, e := range elements[1:] {
		t, err := typeOf(e)
		if err != nil {
			return nil, err
		}
		schema = append(schema, column.Field{Name: e.Name, Type: t})
	}
	return schema, nil
}

// Groups returns how many row groups there are.
func (f *File) Groups() int { return len(f.groups) }

// Rows returns how many rows a row group has.
func (f *File) Rows(group int) int { return int(f.groups[group].NumRows) }

// Ends returns the least and the greatest value of a column in a row group. It is nil if there are
// nulls, or the footer does not say.
func (f *File) Ends(group, position int) *column.Vector {
	s := f.groups[group].Columns[position].MetaData.Statistics
	if s.NullCount > 0 || len(s.MinValue) == 0 || len(s.MaxValue) == 0 {
		return nil
	}
	ends := column.New(f.Schema[position].Type)
	appendBound(ends, s.MinValue)
	appendBound(ends, s.MaxValue)
	return ends
}

// Chunk reads one column of one row group.
func (f *File) Chunk(group, position int) (c Chunk, err error) {
	defer recoverDamage(&err)
	c = Chunk{Type: f.Schema[position].Type, meta: f.groups[group].Columns[position].MetaData}
	start := c.meta.DataPageOffset
	if c.meta.DictionaryPageOffset > 0 {
		start = c.meta.DictionaryPageOffset
	}
	c.meta.DataPageOffset, c.meta.DictionaryPageOffset = c.meta.DataPageOffset-start, 0
	if !c.Empty() {
		c.pages, err = f.read(start, c.meta.TotalCompressedSize)
	}
	return c, err
}

func (f *File) read(offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || offset+length > f.size {
		return nil, errors.New("the file is damaged: it is cut short")
	}
	data := make([]byte, length)
	if n, err := f.source.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	return data, nil
}
