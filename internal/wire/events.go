package wire

import (
	"encoding/json"
	"time"
)

// Event is a CloudEvent about a table.
type Event[Data any] struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            string    `json:"type"`
	Subject         string    `json:"subject"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Data            Data      `json:"data"`
}

// Updated is the data of an event that announces changed rows.
type Updated struct {
	Table           string `json:"table"`
	Version         int64  `json:"version"`
	PreviousVersion int64  `json:"previous_version"`
	Rows            int64  `json:"rows"`
	Added           int64  `json:"added"`
	Removed         int64  `json:"removed"`
	ChangesURL      string `json:"changes_url,omitempty"`
}

// Page is the data of an event that a subscription posts.
type Page struct {
	Updated
	// Snapshot says that the pages of this version take the place of all that the receiver has.
	Snapshot bool            `json:"snapshot"`
	Page     int             `json:"page"` // from 1
	Last     bool            `json:"last"`
	Columns  []Column        `json:"columns"`
	Changes  json.RawMessage `json:"changes"` // a list of {version, op, row}
}

// BatchesChanged is the data of a batch event.
type BatchesChanged struct {
	Table   string       `json:"table"`
	Version int64        `json:"version"`
	Action  string       `json:"action"`
	Count   int          `json:"count"`
	Batches []BatchState `json:"batches"` // the first of them
}

// BatchState is a batch that is new, or whose state has changed. It may be "deleted".
type BatchState struct {
	ID       int64  `json:"id"`
	State    string `json:"state"`
	Name     string `json:"name,omitempty"`
	RowCount int64  `json:"row_count,omitempty"`
}

// Failed is the data of a failed event.
type Failed struct {
	Table string `json:"table"`
	Work  string `json:"work"` // run, refresh, retention, or a subscription or export with its name
	Error string `json:"error"`
}

// Deliveries answers GET /v1/subscriptions and /v1/exports, of which one is set.
type Deliveries struct {
	Subscriptions []Delivery `json:"subscriptions,omitzero"`
	Exports       []Delivery `json:"exports,omitzero"`
}

// Delivery is how a subscription or an export stands.
type Delivery struct {
	Name   string `json:"name"`
	Table  string `json:"table"`
	Status string `json:"status"` // ready, running, failed or paused
	Error  string `json:"error,omitempty"`
	// Version is the last that was delivered whole, and TableVersion the latest that changed rows.
	Version      int64 `json:"version"`
	TableVersion int64 `json:"table_version"`
	// Lag is their difference, and LagSeconds the age of the first version in between.
	Lag          int64      `json:"lag"`
	LagSeconds   float64    `json:"lag_seconds"`
	LastDelivery *time.Time `json:"last_delivery"`
	NextRun      *time.Time `json:"next_run,omitempty"`
}

// NATS answers GET /v1/nats.
type NATS struct {
	URL    string `json:"url"`
	Token  string `json:"token"`
	Stream string `json:"stream"`
}
