package parquet

import (
	"encoding/binary"
	"math"

	"sluice/internal/column"
)

// Summary is what a footer says of a column.
type Summary struct {
	Nulls int64
	// Bounds has the least and the greatest value. It is nil if there is none, or a row group does not say.
	Bounds *column.Vector
}

// Summarize reads nothing but the footer that Open has read.
func (f *File) Summarize(position int) (s Summary) {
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
	all, least, most := []*column.Vector{ends}, 0, 1
	for i := 2; i < ends.Len; i += 2 {
		if column.CompareRows(all, i, all, least) < 0 {
			least = i
		}
		if column.CompareRows(all, i+1, all, most) > 0 {
			most = i + 1
		}
	}
	s.Bounds = column.New(t)
	s.Bounds.AppendRow(ends, least)
	s.Bounds.AppendRow(ends, most)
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
