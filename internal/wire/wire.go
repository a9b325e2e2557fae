// Package wire holds the JSON shapes of the HTTP API, for the server and its clients.
package wire

import "time"

// Table describes a dataset or a view at one version.
type Table struct {
	Name     string        `json:"name"`
	Kind     string        `json:"kind"`
	Version  int64         `json:"version"`
	Status   string        `json:"status"`
	Error    string        `json:"error,omitempty"`
	Warnings []string      `json:"warnings"`
	Rows     int64         `json:"rows"`
	Columns  []Column      `json:"columns"`
	Location string        `json:"location"`
	Files    []string      `json:"files"`
	Webhook  *Webhook      `json:"webhook,omitempty"`
	Source   *SourceStatus `json:"source,omitempty"`
	LastRun  *Run          `json:"last_run,omitempty"`
	// Read is what a dataset's files have settled; the next is read so unless it is plainly otherwise.
	Read        *Reading `json:"read,omitempty"`
	EditedCells int      `json:"edited_cells,omitempty"`
	Retention   string   `json:"retention,omitempty"` // the policy in one line
}

// Tables answers GET /v1/tables, by name.
type Tables struct {
	Tables []Table `json:"tables"`
}

// Column is a column's name and the type that users see.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Webhook says where a dataset's senders post.
type Webhook struct {
	URL string `json:"url"`
	// OldURL is set for as long as it works after a rotation.
	OldURL   string    `json:"old_url,omitempty"`
	OldUntil time.Time `json:"old_until,omitzero"`
}

// Run says what a view's latest run did.
type Run struct {
	Mode        string  `json:"mode"` // incremental or full
	Reason      string  `json:"reason,omitempty"`
	RowsRead    int64   `json:"rows_read"`
	RowsWritten int64   `json:"rows_written"`
	Seconds     float64 `json:"seconds"`
}

// Batch is one arrival in a dataset.
type Batch struct {
	ID       int64     `json:"id"`
	Name     string    `json:"name"`
	Date     time.Time `json:"date"`
	RowCount int64     `json:"row_count"`
	Source   string    `json:"source"`
	State    string    `json:"state"`
	Warnings []string  `json:"warnings"`
	Read     *Reading  `json:"read,omitempty"`
	// Reason is why it is held, and Mapping suggests a column for each heading that the dataset lacks.
	Reason  string            `json:"reason,omitempty"`
	Mapping map[string]string `json:"mapping,omitempty"`
}

// Batches is a page of batches, or those that a call changed. Next is null on the last page.
type Batches struct {
	Batches []Batch `json:"batches"`
	Next    *string `json:"next"`
}

// BatchIDs is the body of suspend, unsuspend and delete.
type BatchIDs struct {
	IDs []int64 `json:"ids"`
}

// Receipt says what became of a webhook request.
type Receipt struct {
	State   string `json:"state"`
	Batch   int64  `json:"batch,omitempty"`
	Version int64  `json:"version,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Applied answers POST /v1/apply. Objects that stay as they were are not listed.
type Applied struct {
	Changes  []Change `json:"changes"`
	Warnings []string `json:"warnings"`
}

// Change is one object that is created, updated or deleted.
type Change struct {
	Action string `json:"action"` // create, update or delete
	Kind   string `json:"kind"`   // connection, dataset, view, subscription or export
	Name   string `json:"name"`
}

// Problem is an error answer (RFC 9457).
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (p *Problem) Error() string { return p.Detail }
