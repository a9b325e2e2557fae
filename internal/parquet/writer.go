package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
	"sluice/internal/worker"
)

// Group is a row group: one chunk for each column.
type Group struct {
	Rows   int
	Chunks []Chunk
}

// EncodeGroup encodes vectors of that many rows.
func EncodeGroup(rows int, vectors []*column.Vector) Group {
	g := Group{Rows: rows, Chunks: make([]Chunk, len(vectors))}
	return must(g, worker.Columns(len(vectors), rows, func(i int) error {
		g.Chunks[i] = Encode(vectors[i])
		return nil
	}))
}

// Size returns the encoded bytes.
func (g Group) Size() int {
	size := 0
	for _, c := range g.Chunks {
		size += c.Size()
	}
	return size
}

// Assemble returns a whole file, in room if that is large enough.
func Assemble(room []byte, schema column.Schema, groups []Group) []byte {
	size := 0
	for _, g := range groups {
		size += g.Size() + 256*len(schema)
	}
	file := bytes.NewBuffer(slices.Grow(room[:0], size))
	w := NewWriter(file, schema)
	for _, g := range groups {
		_ = w.Write(g) // a buffer takes everything
	}
	_ = w.Close()
	return file.Bytes()
}

// Writer streams a file. It writes nothing before the first group or Close.
type Writer struct {
	to     io.Writer
	schema column.Schema
	meta   format.FileMetaData
	offset int64
	err    error
}

// NewWriter starts a file with those columns.
func NewWriter(to io.Writer, schema column.Schema) *Writer {
	if len(schema) == 0 {
		schema = column.Schema{{Name: column.Reserved + "_empty"}} // readers refuse a file with no column
	}
	meta := format.FileMetaData{Version: 1, CreatedBy: "sluice"}
	meta.Schema = append(meta.Schema, format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(schema)))})
	for _, f := range schema {
		meta.Schema = append(meta.Schema, element(f))
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return &Writer{to: to, schema: schema, meta: meta}
}

func (w *Writer) put(data []byte) {
	if w.err == nil {
		_, w.err = w.to.Write(data)
		w.offset += int64(len(data))
	}
}

func (w *Writer) begin() {
	if w.offset == 0 {
		w.put([]byte(magic))
	}
}

// Write adds a row group. A column that it lacks, as the zero Chunk or by ending early, is filled with nulls.
func (w *Writer) Write(g Group) error {
	w.begin()
	group := format.RowGroup{NumRows: int64(g.Rows), FileOffset: w.offset, Ordinal: int16(len(w.meta.RowGroups))}
	group.Columns = make([]format.ColumnChunk, 0, len(w.schema))
	nulls := map[column.Type]Chunk{}
	for i, f := range w.schema {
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
			c.meta.DictionaryPageOffset = w.offset
		}
		c.meta.DataPageOffset += w.offset
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: c.meta})
		group.TotalByteSize += c.meta.TotalUncompressedSize
		group.TotalCompressedSize += c.meta.TotalCompressedSize
		w.put(c.pages)
	}
	w.meta.RowGroups = append(w.meta.RowGroups, group)
	w.meta.NumRows += group.NumRows
	return w.err
}

// Close writes the footer. It leaves the destination open.
func (w *Writer) Close() error {
	w.begin()
	footer := must(thrift.Marshal(protocol, &w.meta))
	// Parquet has checksums only for pages. Other readers never look between the last page and the footer.
	w.put(binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(footer)))
	w.put(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return w.err
}
