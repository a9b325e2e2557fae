package refresh

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/column"
)

// identify returns the source's columns that tell rows with the same key apart, as far as any do.
// For each column of the dataset's primary key, primary has the headings that feed it.
func identify(rows connectors.Rows, primary [][]string) (names []string, _ error) {
	switch {
	case primary != nil && rows.Names == nil:
		return slices.Concat(primary...), nil
	case primary != nil:
	case rows.Identity != nil:
		return rows.Identity, nil
	case rows.Names == nil:
		return []string{"id", "_id"}, nil
	case find(rows.Names, "id") >= 0:
		return []string{"id"}, nil
	}
	for _, headings := range primary {
		at := slices.IndexFunc(headings, func(heading string) bool { return find(rows.Names, heading) >= 0 })
		if at < 0 {
			return nil, fmt.Errorf("the source has no column %q for the primary_key%s", headings[0], config.Hint(headings[0], rows.Names))
		}
		names = append(names, headings[at])
	}
	return names, nil
}

func joinNames(names []string) string { return strings.Join(names, "\x00") }

func splitNames(joined string) []string {
	return strings.FieldsFunc(joined, func(r rune) bool { return r == 0 })
}

// identifiers returns the columns of the identity. A frame that lacks one goes by all that it has.
func (k keyed) identifiers() (columns []*column.Vector) {
	names := k.identity
	if slices.ContainsFunc(names, func(name string) bool { return find(k.Names, name) < 0 }) {
		names = slices.Sorted(slices.Values(k.Names))
	}
	for _, name := range names {
		columns = append(columns, k.Columns[find(k.Names, name)])
	}
	return columns
}

// identified reports whether a row has anything beside its key to be known by.
func (k keyed) identified(row int) bool {
	return slices.ContainsFunc(k.identity, func(name string) bool { return k.Names != nil || field(k.Documents[row], name) != nil })
}

// hasher returns a function that gives a row's hashes. They go by the text of values, so that a
// wider type changes nothing.
func (k keyed) hasher() func(row int) seenRow {
	identifiers := k.identifiers()
	var text []byte
	add := func(v *column.Vector, row int) {
		if !v.IsNull(row) {
			start := len(text)
			text = v.AppendText(text, row)
			text = binary.AppendUvarint(text, uint64(len(text)-start))
		}
		text = append(text, 0)
	}
	return func(row int) seenRow {
		s := seenRow{at: k.at[row]}
		if text = text[:0]; k.key.Type.IsTime() && !k.key.IsNull(row) {
			text = binary.LittleEndian.AppendUint64(text, math.Float64bits(s.at))
		} else {
			add(k.key, row)
		}
		if k.Names == nil {
			for _, name := range k.identity {
				text = append(append(text, field(k.Documents[row], name)...), 0)
			}
			s.group, s.row = xxh3.Hash(text), xxh3.Hash(k.Documents[row])
			return s
		}
		for _, v := range identifiers {
			add(v, row)
		}
		s.group, text = xxh3.Hash(text), text[:0]
		for _, v := range k.Columns {
			add(v, row)
		}
		s.row = xxh3.Hash(text)
		return s
	}
}

// shape is a digest of the columns' names: when they change, so does the hash of every row.
func shape(rows connectors.Rows) string {
	if rows.Names == nil {
		return ""
	}
	return fmt.Sprintf("%016x", xxh3.HashString(joinNames(rows.Names)))
}
