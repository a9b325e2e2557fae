// Package table keeps a table in the store: a log of entries, the Parquet files that they name,
// and the change in rows that each one makes.
package table

import (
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

	Layout *Layout  `json:"layout,omitempty"` // if it changed
	Add    []*File  `json:"add,omitempty"`    // files that become live
	Remove []string `json:"remove,omitempty"` // files that stop being live
	Change Change   `json:"change,omitzero"`

	Rows int64 `json:"rows"` // in the table afterwards
	// Previous is the latest earlier version that changed rows.
	Previous int64 `json:"previous"`

	Dataset *DatasetEntry `json:"dataset,omitempty"`
	View    *ViewEntry    `json:"view,omitempty"`
}

// ActionRetention marks the entries in which a retention policy takes rows out of a dataset.
const ActionRetention = "retention"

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
	Batches  []*Batch          `json:"batches,omitempty"` // new or changed
	Deleted  []int64           `json:"deleted,omitempty"`
	Park     []*File           `json:"park,omitempty"` // files that now hold suspended rows, or rows that lost a merge
	Unpark   []string          `json:"unpark,omitempty"`
	Landed   int64             `json:"landed,omitempty"`   // the batch that took the inbox's rows
	Read     map[string]string `json:"read,omitempty"`     // source files read: path and fingerprint
	Remember *Remembered       `json:"remember,omitempty"` // if it changed
	Unread   bool              `json:"unread,omitempty"`   // all others count as not read
	Edited   []Edit            `json:"edited,omitempty"`
	Restored []Cell            `json:"restored,omitempty"` // no longer edited, or gone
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

// The states of a batch.
const (
	Active    = "active"
	Suspended = "suspended"
	Pending   = "pending" // held: it was accepted but could not land
)

// Batch is one arrival.
type Batch struct {
	ID       int64     `json:"id"`
	Name     string    `json:"name"`
	Date     time.Time `json:"date"`
	Source   string    `json:"source"`
	State    string    `json:"state"`
	IDs      Ranges    `json:"ids,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	Held     *Held     `json:"held,omitempty"`
	// Sender is the send_to step that wrote the batch, and Frozen says that it has archived it.
	Sender string `json:"sender,omitempty"`
	Frozen bool   `json:"frozen,omitempty"`
	// Reading is how a file was read, and Original names the objects that keep it as it came, in order.
	Reading  *wire.Reading `json:"reading,omitempty"`
	Original []string      `json:"original,omitempty"`
}

// Held is why a batch is pending. What it came as is in the batch's Original.
type Held struct {
	Seq    uint64 `json:"seq"` // the inbox message, and the request's place in it
	Index  int    `json:"index"`
	Reason string `json:"reason"`
	// Suggested maps each heading that the dataset lacks to the column that it may mean, or to itself.
	Suggested map[string]string `json:"suggested,omitempty"`
}

// Remembered is what a dataset's files have settled, for the next one.
type Remembered struct {
	wire.Reading
	Headings []string `json:"headings"` // of the latest, folded and sorted
}

// ViewEntry says what a view's rows were made from, and how.
type ViewEntry struct {
	Catalog    int64            `json:"catalog"`    // the version of the definitions
	Definition string           `json:"definition"` // a digest of the view's
	Plan       string           `json:"plan"`       // a digest of the columns that it reads and gives
	Inputs     map[string]int64 `json:"inputs"`     // versions, by table id
	Roots      map[string]int64 `json:"roots"`      // versions of the datasets behind the inputs
	Warnings   []string         `json:"warnings,omitempty"`
	Cause
	Run Run `json:"run"`
}

// Cause marks the runs that a send_to step acts on.
type Cause struct {
	// Arrivals counts the arrivals in the view's from dataset that made this change.
	Arrivals int `json:"arrivals,omitempty"`
	// Retention says that it was made by retention removing rows.
	Retention bool `json:"retention,omitempty"`
}

// Run is what one run of a view did.
type Run struct {
	Full        bool      `json:"full,omitempty"`
	Reason      string    `json:"reason,omitempty"` // why it was full
	RowsRead    int64     `json:"rows_read"`
	RowsWritten int64     `json:"rows_written"`
	Seconds     float64   `json:"seconds"`
	Cold        bool      `json:"cold,omitempty"` // its caches had to be worked out first
	Steps       []StepRun `json:"steps"`
}

// StepRun is what one step did in a run.
type StepRun struct {
	Step string `json:"step"`
	// Scan is why it went through an input and not only that input's change, if it did.
	Scan        string `json:"scan,omitempty"`
	RowsRead    int64  `json:"read,omitempty"`
	RowsWritten int64  `json:"written,omitempty"`
	Micros      int64  `json:"micros,omitempty"`
}
