// Package table keeps a table in the store: a log of entries, the Parquet files that they name,
// and the change in rows that each one makes.
package table

import (
	"slices"
	"time"

	"sluice/internal/column"
	"sluice/internal/wire"
)

// Entry is one commit. Entry N is the table's version N. Its JSON is part of the store's format.
type Entry struct {
	Version int64     `json:"version"`
	Time    time.Time `json:"time"`
	Nonce   string    `json:"nonce"` // lets a writer recognise its own entry after an unclear answer
	Action  string    `json:"action"`
	// By and Note are for the history, which outlives deleted rows: they must hold no value from a row.
	By   string `json:"by,omitempty"`
	Note string `json:"note,omitempty"`

	Layout *Layout       `json:"layout,omitempty"` // if it changed
	Was    *FormerLayout `json:"was,omitempty"`    // and what it was then
	Moves                // of the live files
	Change Change        `json:"change,omitzero"`
	// Dropped and Expiring are the objects that nothing will name again. Those that no change names
	// are dropped, and go after the grace period. A writer may list in Dropped whatever it wrote on the way.
	Dropped  []string `json:"dropped,omitempty"`
	Expiring []string `json:"expiring,omitempty"`
	// Cutoff says that no object made before it may be added from now on.
	Cutoff time.Time `json:"cutoff,omitzero"`

	Rows int64 `json:"rows"` // in the table afterwards
	// Previous is the latest earlier version that changed rows.
	Previous int64 `json:"previous"`

	Dataset *DatasetEntry `json:"dataset,omitempty"`
	View    *ViewEntry    `json:"view,omitempty"`
	// Events is what happened without a commit to the table concerned. Only the activity log has any.
	Events []Event `json:"events,omitempty"`
}

// The actions that mean more than a word in the history.
const (
	ActionArrival = "arrival"
	ActionSend    = "send"
	ActionRun     = "run"
	// ActionRetention is a retention policy's doing, or a person's approval of it.
	ActionRetention = "retention"
	// ActionUpkeep changes no row, column or batch.
	ActionUpkeep = "upkeep"
)

// Moves is the files that join one of a table's lists, and those that leave it.
type Moves struct {
	Add    []*File  `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// MovesBetween returns what turns one list into another.
func MovesBetween(before, after []*File) Moves {
	if slices.Equal(before, after) {
		return Moves{}
	}
	return Moves{Add: Missing(after, before), Remove: Names(Missing(before, after))}
}

// FormerLayout is a layout and the version that had set it.
type FormerLayout struct {
	Layout
	Version int64 `json:"version"`
}

// Layout is what a table's files hold.
type Layout struct {
	Columns column.Schema `json:"columns"`
	// Key has the types of a view's row key. A dataset has none: its key is the row id, which the
	// log gives for each file.
	Key []column.Type `json:"key,omitempty"`
	// Declared has the folded names of the columns whose type the user chose.
	Declared []string `json:"declared,omitempty"`
	// Ignored has the folded headings that a mapping switched off.
	Ignored []string `json:"ignored,omitempty"`
	// Info has the folded names of the columns that describe a row's batch. No arrival fills them.
	Info []string `json:"info,omitempty"`
	// Listed has the folded names of the columns that the definition declares. Chosen has those that
	// were added or retyped by hand, which are in Declared too.
	Listed []string `json:"listed,omitempty"`
	Chosen []string `json:"chosen,omitempty"`
	// Conformed is a digest of the settings that the columns were last made to match.
	Conformed string `json:"conformed,omitempty"`
}

// Change names the files that hold the rows which a commit removed and added. They need not be
// live. A row that is altered appears in both, under one key.
type Change struct {
	Removed []*File `json:"removed,omitempty"`
	Added   []*File `json:"added,omitempty"`
}

// Empty reports whether no row changed.
func (c Change) Empty() bool { return len(c.Removed)+len(c.Added) == 0 }

// DatasetEntry is what a commit does to a dataset's batches, with where its inbox stands afterwards.
type DatasetEntry struct {
	Progress
	Batches   []*Batch          `json:"batches,omitempty"` // new or changed
	Deleted   []int64           `json:"deleted,omitempty"`
	Suspended Moves             `json:"suspended,omitzero"`
	Beaten    Moves             `json:"beaten,omitzero"`
	Grew      int64             `json:"grew,omitempty"`     // the batch that only got more rows
	Landed    int64             `json:"landed,omitempty"`   // the batch that took the inbox's rows
	Read      map[string]string `json:"read,omitempty"`     // source files read: path and fingerprint
	Remember  *Remembered       `json:"remember,omitempty"` // if it changed
	Unread    bool              `json:"unread,omitempty"`   // all others count as not read
	Edited    []Edit            `json:"edited,omitempty"`
	Watermark *Watermark        `json:"watermark,omitempty"` // if it moved
	// Refused is why a pull's rows could not land.
	Refused string `json:"refused,omitempty"`
	// Delivered has the requests' delivery ids, one after another. Duplicates has the inbox sequence
	// and the index of each request that was left out because its id was known.
	Delivered  []byte      `json:"delivered,omitempty"`
	Duplicates [][2]uint64 `json:"duplicates,omitempty"`
	Restored   []Cell      `json:"restored,omitempty"` // no longer edited, or gone
}

// Progress is how far a dataset has come. Each of its entries has it whole.
type Progress struct {
	LastRow   int64 `json:"last_row"`
	LastBatch int64 `json:"last_batch"`
	// Inbox is the last sequence consumed, for each stream identity: a new stream counts from 1 again.
	Inbox map[string]uint64 `json:"inbox,omitempty"`
	// Sent is the last version taken from each send_to step, by the id of that step's own table.
	Sent map[string]int64 `json:"sent,omitempty"`
	// Merge is the rule that the latest arrival came under, if it was a merge.
	Merge *MergeRule `json:"merge,omitempty"`
}

// MergeRule picks the one row of each key that is live.
type MergeRule struct {
	Key        []string `json:"key"`
	Version    string   `json:"version,omitempty"`
	DeleteWhen string   `json:"delete_when,omitempty"`
}

// Cell is a row id and a column's folded name.
type Cell struct {
	Row    int64  `json:"row"`
	Column string `json:"column"`
}

// Edit is a cell that was edited, and the text of the value that it came with.
type Edit struct {
	Cell
	Original *string `json:"original"`
}

// Remembered is what a dataset's files have settled, for the next one.
type Remembered struct {
	wire.Reading
	Headings []string `json:"headings"` // of the latest, folded and sorted
}
