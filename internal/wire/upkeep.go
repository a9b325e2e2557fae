package wire

import "time"

// RetentionRun answers POST /v1/datasets/D/retention/run.
type RetentionRun struct {
	Summary string     `json:"summary"` // the policy in one line
	DryRun  bool       `json:"dry_run"`
	Batches []Decision `json:"batches"` // those that the policy selects
	Kept    []Decision `json:"kept"`    // the others; only a dry run lists them
}

// Decision is what a retention policy does with one batch, and why.
type Decision struct {
	ID       int64     `json:"id"`
	Name     string    `json:"name"`
	Date     time.Time `json:"date"`
	RowCount int64     `json:"row_count"`
	Action   string    `json:"action"` // delete, suspend or keep
	Reason   string    `json:"reason"`
	// Approval says that the batch only becomes pending_delete, until a person decides.
	Approval bool `json:"approval,omitempty"`
}

// Automations answers GET /v1/datasets/D/automations, and pausing or resuming one.
type Automations struct {
	Automations []Automation `json:"automations"`
}

// Automation is something that runs on a schedule.
type Automation struct {
	Kind     string        `json:"kind"` // refresh or retention
	Summary  string        `json:"summary"`
	Schedule string        `json:"schedule"`
	Timezone string        `json:"timezone"`
	Paused   bool          `json:"paused"`
	LastRun  *ScheduledRun `json:"last_run"` // null before the first
	NextRun  *time.Time    `json:"next_run"` // null while it is paused
}

// ScheduledRun is one run of an automation.
type ScheduledRun struct {
	Started  time.Time  `json:"started"`
	Finished *time.Time `json:"finished"` // null while it runs
	Error    string     `json:"error,omitempty"`
}

// History is a page of what happened, newest first. Next is null on the last page.
type History struct {
	Events []Happening `json:"events"`
	Next   *string     `json:"next"`
}

// Happening is one line of a history. It never holds a value from a row.
type Happening struct {
	Time    time.Time `json:"time"`
	Table   string    `json:"table,omitempty"`
	Version int64     `json:"version,omitempty"`
	Action  string    `json:"action"`
	By      string    `json:"by"`
	Summary string    `json:"summary"`
	Batches []int64   `json:"batches,omitempty"` // the first of those concerned
	Added   int64     `json:"added"`
	Removed int64     `json:"removed"`
}

// Check answers POST /v1/check. Orphans do not make it fail.
type Check struct {
	OK     bool         `json:"ok"`
	Tables []TableCheck `json:"tables"`
	// Orphans are the objects outside the folder of any table. Only a check of all tables looks for them.
	Orphans []string `json:"orphans"`
}

// TableCheck is what a check found in one table's folder.
type TableCheck struct {
	Name    string   `json:"name"`
	Version int64    `json:"version"`
	Objects int      `json:"objects"` // that were read through
	Bytes   int64    `json:"bytes"`
	Faults  []Fault  `json:"faults"`
	Orphans []string `json:"orphans"` // paths or URLs of objects that the log does not name
}

// Fault is an object that is missing or damaged.
type Fault struct {
	Object  string `json:"object"` // its path or URL
	Problem string `json:"problem"`
}
