package table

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
