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

// Group is a row group: one chunk for each column.
type Group struct {
	Rows   int
	Chunks []Chunk
}

// EncodeGroup encodes vectors of that many rows.
func EncodeGroup(rows int, vectors []*column.Vector) Group {
	g := Group{Rows: rows, Chunks: make([]Chunk, len(vectors))}
	for i, v := range vectors {
		g.Chunks[i] = Encode(v)
	}
	return g
}

// Size returns the encoded bytes.
func (g Group) Size() int {
	size := 0
	for _, c := range g.Chunks {
		size += c.Size()
	}
	return size
}

// Assemble returns a whole file. A column that a group lacks, as the zero Chunk or by ending
// early, is filled with nulls.
func Assemble(schema column.Schema, groups []Group) []byte {
	if len(schema) == 0 {
		schema = column.Schema{{Name: column.Reserved + "_empty"}} // readers refuse a file with no column
	}
	meta := format.FileMetaData{Version: 1, CreatedBy: "sluice"}
	meta.Schema = append(meta.Schema, format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(schema)))})
	for _, f := range schema {
		meta.Schema = append(meta.Schema, element(f))
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	size := 0
	for _, g := range groups {
		size += g.Size() + 256*len(schema)
	}
	file := append(make([]byte, 0, size), magic...)
	for ordinal, g := range groups {
		group := format.RowGroup{NumRows: int64(g.Rows), FileOffset: int64(len(file)), Ordinal: int16(ordinal)}
		group.Columns = make([]format.ColumnChunk, 0, len(schema))
		nulls := map[column.Type]Chunk{}
		for i, f := range schema {
			var c Chunk
			if i < len(g.Chunks) && !g.Chunks[i].Empty() {
				c = g.Chunks[i]
			} else if c = nulls[f.Type]; c.pages == nil {
				c = Encode(column.Void(f.Type, g.Rows))
				nulls[f.Type] = c
			}
			if c.Type != f.Type {
				panic(fmt.Sprintf("column %q is %v, but a chunk of it is %v", f.Name, f.Type, c.Type))
			}
			c.meta.PathInSchema = []string{f.Name}
			if c.meta.DataPageOffset > 0 {
				c.meta.DictionaryPageOffset = int64(len(file))
			}
			c.meta.DataPageOffset += int64(len(file))
			group.Columns = append(group.Columns, format.ColumnChunk{MetaData: c.meta})
			group.TotalByteSize += c.meta.TotalUncompressedSize
			group.TotalCompressedSize += c.meta.TotalCompressedSize
			file = append(file, c.pages...)
		}
		meta.RowGroups = append(meta.RowGroups, group)
		meta.NumRows += group.NumRows
	}
	footer := must(thrift.Marshal(protocol, &meta))
	// Parquet has checksums only for pages. Other readers never look between the last page and the footer.
	file = binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(footer))
	return append(binary.LittleEndian.AppendUint32(append(file, footer...), uint32(len(footer))), magic...)
}

// File reads what Assemble wrote. It is safe for concurrent use.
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
	tail, err := f.read(size-8, 8)
	if err != nil {
		return nil, err
	}
	if string(tail[4:]) != magic {
		return nil, errors.New("the file is damaged: it does not end as Parquet does")
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	footer, err := f.read(size-12-length, 4+length)
	if err != nil {
		return nil, err
	}
	sum, footer := binary.LittleEndian.Uint32(footer), footer[4:]
	if sum != crc32.ChecksumIEEE(footer) {
		return nil, errors.New("the file is damaged: its footer fails its checksum")
	}
	var meta format.FileMetaData
	if err := thrift.Unmarshal(protocol, footer, &meta); err != nil {
		return nil, fmt.Errorf("the file is damaged: %w", err)
	}
	for _, e := range meta.Schema[1:] {
		t, err := typeOf(e)
		if err != nil {
			return nil, err
		}
		f.Schema = append(f.Schema, column.Field{Name: e.Name, Type: t})
	}
	f.groups = meta.RowGroups
	return f, nil
}

// Groups returns how many row groups there are.
func (f *File) Groups() int { return len(f.groups) }

// Rows returns how many rows a row group has.
func (f *File) Rows(group int) int { return int(f.groups[group].NumRows) }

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
