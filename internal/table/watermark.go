package table

import "sluice/internal/column"

// SeenFolder has the hashes of the rows that a watermark's lookback covers.
const SeenFolder = "_sluice_seen/"

// Watermark is how far a dataset's source has been read. It is committed with the rows.
type Watermark struct {
	// Serial counts the watermarks, so that of two pulls from the same one only the first lands.
	Serial int64 `json:"serial"`
	// Query is a digest of the settings that chose the rows.
	Query string `json:"query,omitempty"`
	// Whole says that the pull read all of the source, and took the place of the one before.
	Whole bool `json:"whole,omitempty"`
	// Cursor is the position of a source that has positions of its own.
	Cursor string `json:"cursor,omitempty"`

	Key  string      `json:"key,omitempty"`
	Kind column.Kind `json:"kind,omitempty"` // Integer for all numbers, Date, Timestamp or Text; Null before any value
	// Value is the highest key so far, as the source spelled it, that did not lie in the future.
	Value string `json:"value,omitempty"`
	// From is the lowest key that the next pull reads; empty for all. Seen names the object that
	// has the rows from there on which need not land again.
	From string `json:"from,omitempty"`
	Seen string `json:"seen,omitempty"`
	// Identity has the names, parted by NUL, of the source's columns that told those rows apart.
	// Shape is a digest of the names of all its columns.
	Identity string `json:"identity,omitempty"`
	Shape    string `json:"shape,omitempty"`
}

func (w *Watermark) objects() []string {
	if w == nil || w.Seen == "" {
		return nil
	}
	return []string{w.Seen}
}
