package table

import (
	"time"

	"sluice/internal/wire"
)

// The states of a batch.
const (
	Active        = "active"
	Suspended     = "suspended"
	PendingDelete = "pending_delete" // a retention policy waits for approval to take it out
	Pending       = "pending"        // held: it was accepted but could not land
)

// Batch is one arrival.
type Batch struct {
	ID       int64     `json:"id"`
	Name     string    `json:"name"`
	Date     time.Time `json:"date"`
	Grown    time.Time `json:"grown,omitzero"` // when rows last joined it, if any came later
	Source   string    `json:"source"`
	State    string    `json:"state"`
	IDs      Ranges    `json:"ids,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	Held     *Held     `json:"held,omitempty"`
	// Declined says that a person has refused a retention policy's request to take it out.
	Declined bool `json:"declined,omitempty"`
	// Sender is the send_to step that wrote the batch. Mirror says that the step keeps the batch equal
	// to its output, and Frozen that it has archived it.
	Sender string `json:"sender,omitempty"`
	Mirror bool   `json:"mirror,omitempty"`
	Frozen bool   `json:"frozen,omitempty"`
	// Reading is how a file was read, and Original names the objects that keep it as it came, in order.
	Reading  *wire.Reading `json:"reading,omitempty"`
	Original []string      `json:"original,omitempty"`
}

// Counts reports whether the batch's rows are in the dataset.
func (b *Batch) Counts() bool { return b.State == Active || b.State == PendingDelete }

// IDsOf returns the row ids of batches.
func IDsOf(batches []*Batch) Ranges {
	var ids Ranges
	for _, b := range batches {
		ids = append(ids, b.IDs...)
	}
	return ids.joined()
}

// Held is why a batch is pending. What it came as is in the batch's Original.
type Held struct {
	Stream string `json:"stream,omitempty"` // the inbox message, and the request's place in it
	Seq    uint64 `json:"seq"`
	Index  int    `json:"index"`
	Reason string `json:"reason"`
	// Suggested maps each heading that the dataset lacks to the column that it may mean, or to itself.
	Suggested map[string]string `json:"suggested,omitempty"`
	// Format is that of a request which is not JSON, and Headers has the names and values that it keeps.
	Format  string      `json:"format,omitempty"`
	Headers [][2]string `json:"headers,omitempty"`
}
