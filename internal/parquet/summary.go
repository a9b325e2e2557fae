package parquet

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

// Summary is what a footer says of a column.
type Summary struct {
	Nulls int64
	// Bounds has the least and the greatest value. It is nil if there is none, or a row group does not say.
	Bounds *column.Vector
}

// Footer is a file's statistics. For a wide file it takes a fraction of the memory that Open does.
type Footer struct {
	Schema column.Schema
	groups []groupStatistics
}

// groupStatistics is a few fields of format.RowGroup, under the same numbers.
type groupStatistics struct {
	Columns []struct {
		MetaData struct {
			NumValues  int64 `thrift:"5,required"`
			Statistics struct {
				NullCount int64  `thrift:"3,optional"`
				MaxValue  []byte `thrift:"5,optional"`
				MinValue  []byte `thrift:"6,optional"`
			} `thrift:"12,optional"`
		} `thrift:"3,optional"`
	} `thrift:"1,required"`
}

// ReadFooter makes two reads, both at the file's end.
func ReadFooter(source io.ReaderAt, size int64) (_ *Footer, err error) {
	defer recoverDamage(&err)
	var meta struct {
		Schema []format.SchemaElement `thrift:"2,required"`
		Groups []groupStatistics      `thrift:"4,required"`
	}
	if err := (&File{source: source, size: size}).readFooter(&meta); err != nil {
		return nil, err
	}
	schema, err := schemaOf(meta.Schema)
	return &Footer{schema, meta.Groups}, err
}

// Summarize puts together a column's row groups.
func (f *Footer) Summarize(position int) (s Summary) {
	t := f.Schema[position].Type
	ends, known := column.New(t), true
	for _, g := range f.groups {
		meta := g.Columns[position].MetaData
		if s.Nulls += meta.Statistics.NullCount; meta.Statistics.NullCount == meta.NumValues {
			continue
		}
		if known = known && len(meta.Statistics.MinValue) > 0 && len(meta.Statistics.MaxValue) > 0; known {
			appendBound(ends, meta.Statistics.MinValue)
			appendBound(ends, meta.Statistics.MaxValue)
		}
	}
	if !known || ends.Len == 0 {
		return s
	}
	s.Bounds = column.Span(nil, ends)
	return s
}

func appendBound(v *column.Vector, bound []byte) {
	switch {
	case v.Type.IsBytes():
		v.AppendBytes(bound)
	case v.Type.IsWide():
		v.AppendExact(column.Int128{Hi: int64(binary.BigEndian.Uint64(bound)), Lo: binary.BigEndian.Uint64(bound[8:])})
	case v.Type.Kind == column.Double:
		v.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(bound)))
	case v.Type.Kind == column.Date:
		v.AppendInt(int64(int32(binary.LittleEndian.Uint32(bound))))
	default:
		v.AppendInt(int64(binary.LittleEndian.Uint64(bound)))
	}
}
