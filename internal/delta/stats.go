package delta

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/worker"
)

// statsColumns is how many of the first columns have statistics, as is Delta's default.
const statsColumns = 32

type stats struct {
	Rows  int64                      `json:"numRecords"`
	Min   map[string]json.RawMessage `json:"minValues,omitempty"`
	Max   map[string]json.RawMessage `json:"maxValues,omitempty"`
	Nulls map[string]int64           `json:"nullCount,omitempty"`
}

func (s stats) String() string {
	text, _ := json.Marshal(s)
	return string(text)
}

// readStats gives the number of rows even with an error.
func readStats(ctx context.Context, t *table.Table, f *table.File, columns column.Schema) (s stats, err error) {
	s.Rows = f.Rows
	defer worker.Recover(&err)
	object, err := store.Peek(ctx, t.Store(), t.Key(f.Name), f.Bytes)
	if err != nil {
		return s, err
	}
	defer object.Close()
	footer, err := parquet.ReadFooter(object, object.Size())
	if err != nil {
		return s, err
	}
	return statsOf(footer, f.Rows, columns), nil
}

// The bounds of text whose footer has none. U+10FFFF is the last code point, and no character.
var (
	leastText    = json.RawMessage(`""`)
	greatestText = json.RawMessage(`"` + strings.Repeat("\U0010FFFF", 8) + `"`)
)

func indexed(columns column.Schema) column.Schema { return columns[:min(len(columns), statsColumns)] }

// statsOf bounds every column that can be, or none: deltalake takes a missing bound beside others for
// a null one, and skips the file.
func statsOf(footer *parquet.Footer, rows int64, columns column.Schema) stats {
	s, bounded := stats{rows, map[string]json.RawMessage{}, map[string]json.RawMessage{}, map[string]int64{}}, true
	for _, c := range indexed(columns) {
		summary := parquet.Summary{Nulls: rows}
		if at := slices.IndexFunc(footer.Schema, func(f column.Field) bool { return f.Name == c.Name }); at >= 0 {
			summary = footer.Summarize(at)
		}
		if s.Nulls[c.Name] = summary.Nulls; summary.Nulls == rows || c.Type.Kind == column.Boolean || c.Type.Kind == column.JSON {
			continue
		}
		least, most := bound(summary.Bounds, 0), bound(summary.Bounds, 1)
		if least == nil || most == nil {
			least, most, bounded = leastText, greatestText, bounded && c.Type.Kind == column.Text
		}
		s.Min[c.Name], s.Max[c.Name] = least, most
	}
	if !bounded {
		s.Min, s.Max = nil, nil
	}
	return s
}

// restate returns a file's statistics under new columns, unless that takes its footer.
func restate(text string, columns column.Schema) (s stats, ok bool) {
	if json.Unmarshal([]byte(text), &s) != nil {
		return s, false
	}
	// If they told of all the columns that there were, the file has no others.
	complete := len(s.Nulls) > 0 && len(s.Nulls) < statsColumns
	for _, c := range indexed(columns) {
		if _, known := s.Nulls[c.Name]; !known && !complete {
			return s, false
		} else if !known {
			s.Nulls[c.Name] = s.Rows
		}
	}
	return s, true
}

// bound spells the least value, at 0, or the greatest, at 1. It returns nil for one that JSON cannot carry.
func bound(v *column.Vector, end int) json.RawMessage {
	if v == nil {
		return nil
	}
	switch v.Type.Kind {
	case column.Date:
		return timeBound(time.Unix(v.Ints[end]*24*60*60, 0), time.DateOnly)
	case column.Timestamp:
		// The format cuts to milliseconds, which only the minimum can bear.
		return timeBound(time.UnixMicro(v.Ints[end]).Add(time.Duration(end)*999*time.Microsecond), "2006-01-02T15:04:05.000Z")
	case column.Double:
		if math.IsInf(v.Floats[end], 0) {
			return nil
		}
	case column.Text:
		if !utf8.Valid(v.Bytes(end)) {
			return nil
		}
	}
	return v.AppendJSON(nil, end)
}

func timeBound(at time.Time, layout string) json.RawMessage {
	if at = at.UTC(); at.Year() < 1 || at.Year() > 9999 {
		return nil
	}
	return json.RawMessage(`"` + at.Format(layout) + `"`)
}
