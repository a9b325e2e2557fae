package wire

import "encoding/json"

// Explanation answers GET /v1/views/V/explain.
type Explanation struct {
	View    string `json:"view"`
	Version int64  `json:"version"`
	LastRun *Run   `json:"last_run"` // null before the first
	// Steps has the reading of each input, the steps, and the writing of the view's files.
	Steps []StepRun `json:"steps"`
}

// StepRun says what one step did in a view's latest run.
type StepRun struct {
	Step        string  `json:"step"` // such as "read orders", "step 2 (join)" or "write"
	Mode        string  `json:"mode"` // incremental or full
	Reason      string  `json:"reason"`
	RowsRead    int64   `json:"rows_read"`
	RowsWritten int64   `json:"rows_written"`
	Seconds     float64 `json:"seconds"`
}

// Verification answers POST /v1/views/V/verify.
type Verification struct {
	Equal   bool  `json:"equal"`
	Version int64 `json:"version"`
	Rows    int64 `json:"rows"`
	// Missing counts the rows that only the rebuild has, and Extra those that only the view has.
	Missing     int64        `json:"missing"`
	Extra       int64        `json:"extra"`
	Differences []Difference `json:"differences"` // the first of them
}

// Difference is a row that a view and its rebuild do not share.
type Difference struct {
	Op  string          `json:"op"` // missing or extra
	Row json.RawMessage `json:"row"`
}

// Preview answers POST /v1/views/V/preview.
type Preview struct {
	Columns  []Column          `json:"columns"`
	Rows     []json.RawMessage `json:"rows"`
	Sampled  bool              `json:"sampled"` // only the first rows of the view's from table were read
	Warnings []string          `json:"warnings"`
}
