package parquetfile

import (
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

// Skip leaves out row groups by the statistics of one column.
type Skip struct {
	// Column returns a position among the names, or -1.
	Column func(names []string) int
	// Below is given the highest value of a group that has no nulls, and says whether to leave it out.
	// It is asked only about numbers, dates and timestamps.
	Below func(highest *column.Vector) bool
}

// nullCounts is the footer again, for what format.Statistics cannot tell: whether a count is absent or 0.
type nullCounts struct {
	Groups []struct {
		Columns []struct {
			Meta struct {
				Statistics struct {
					Nulls *int64 `thrift:"3,optional"`
				} `thrift:"12,optional"`
			} `thrift:"3,optional"`
		} `thrift:"1"`
	} `thrift:"4"`
}

// skipped says of each row group whether it is left out.
func (r *reader) skipped(meta *format.FileMetaData, footer []byte) []bool {
	out := make([]bool, len(meta.RowGroups))
	if r.skip == nil {
		return out
	}
	field := r.skip.Column(r.names)
	if field < 0 || !r.fields[field].isFlat() {
		return out
	}
	l := r.fields[field].leaf
	var counts nullCounts
	if _, err := unmarshal(footer, &counts); err != nil || !l.typ.IsNumber() && !l.typ.IsTime() || l.physical == format.Int96 {
		return out
	}
	at, ordered := slices.Index(r.leaves, l), false
	if at < len(meta.ColumnOrders) {
		_, ordered = meta.ColumnOrders[at].Value.(*format.TypeDefinedOrder)
	}
	for i, group := range meta.RowGroups {
		if len(group.Columns) != len(r.leaves) {
			continue
		}
		if nulls := counts.Groups[i].Columns[at].Meta.Statistics.Nulls; l.maxDef > 0 && (nulls == nil || *nulls != 0) {
			continue
		}
		highest := l.highest(&group.Columns[at].MetaData.Statistics, ordered)
		out[i] = highest != nil && r.skip.Below(highest)
	}
	return out
}

// highest returns nil if the statistics do not say. The newer field means nothing unless the file
// declares its order, and the older one was found by comparing signed values, whatever the type.
func (l *leaf) highest(s *format.Statistics, ordered bool) *column.Vector {
	raw := s.MaxValue
	if !ordered || len(raw) == 0 {
		if raw = s.Max; l.unsigned || l.physical == format.ByteArray || l.physical == format.FixedLenByteArray {
			return nil
		}
	}
	v := column.New(l.typ)
	if len(raw) == 0 || l.width > 0 && len(raw) != l.width || l.convert(v, raw) != nil {
		return nil
	}
	return v
}
