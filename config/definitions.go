// Package config reads definitions and server settings strictly.
package config

import (
	"strings"
	"time"
)

// Definitions is one document: the objects that it names.
type Definitions struct {
	Connections   map[string]Connection
	Datasets      map[string]Dataset
	Views         map[string]View
	Subscriptions map[string]Subscription
	Exports       map[string]Export
}

// Text is a name or an expression, with the line that it stands on.
type Text struct {
	Value string
	Line  int
}

// Connection says how to reach a source.
type Connection struct {
	Line    int
	Type    Text
	Options Options
}

// The ways in which an arrival updates a dataset.
const (
	UpdateAdd     = "add"
	UpdateReplace = "replace"
	UpdateNewest  = "newest"
	UpdateMerge   = "merge"
)

// What happens to an arrival whose columns do not match.
const (
	Add     = "add"
	Hold    = "hold"
	ToText  = "text"
	ToEmpty = "empty"
	Reject  = "reject"
)

// Dataset holds rows as they arrived.
type Dataset struct {
	Line   int
	Update string // empty for the default; see UpdateMethod
	// These three are for merge, which requires PrimaryKey.
	PrimaryKey    []Text
	VersionColumn Text
	DeleteWhen    Text

	Columns           []Column
	RequireAllColumns bool
	OnNewColumns      string // empty, Add or Hold
	OnTypeChange      string // empty, ToText, ToEmpty or Reject
	OnNewLayout       string // empty, Add or Hold
	Read              Read
	BatchInfo         []string // of id, date, source, name, row_count
	CellEditing       bool

	Webhook *Webhook
	Source  *Source

	Schedule  Schedule // of refreshes from Source
	Retention *Retention
}

// UpdateMethod is Update, or its default: a source that is read whole each time replaces, and all else adds.
func (d Dataset) UpdateMethod() string {
	switch {
	case d.Update != "":
		return d.Update
	case d.Source != nil && !d.Source.Incremental():
		return UpdateReplace
	}
	return UpdateAdd
}

// Column is a declared column.
type Column struct {
	Line    int
	Name    string
	Type    string   // text, number, boolean, date, timestamp or json; empty lets the values decide
	Aliases []string // other headings that feed it
	Ignore  bool     // the dataset has no such column, and arrivals' values for it are left out
}

// Read is how a dataset's files are read. What is not set is worked out from each file.
type Read struct {
	Delimiter   string // one ASCII character
	SkipRows    int
	Header      *bool
	Encoding    string   // a name that htmlindex.Get knows
	Decimal     string   // "." or ","
	DateFormats []string // such as DD/MM/YYYY; see DateLayout
	NullValues  []string
	Sheet       string
	Recipe      []RecipeStep
}

// RecipeStep has exactly one of its fields set, besides Line. Rows are numbered as in the file, from 1.
type RecipeStep struct {
	Line int
	// HeaderRows is the header's row, or its two rows. The rows above it are dropped.
	HeaderRows   []int
	DropRows     [][2]int // first and last
	DropLast     int      // rows that are not empty
	DropMatching *Match
	FillDown     []string // columns
}

// Match picks the rows in which a column, or any if that is empty, matches a regular expression.
type Match struct {
	Column  string
	Pattern string
}

// Duration is a length of time, written like 500ms, 30s or 2h.
type Duration time.Duration

// String leaves out trailing zero units: 2h, not 2h0m0s.
func (d Duration) String() string {
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// Source is what a dataset pulls.
type Source struct {
	Line       int
	Connection Text // may be empty: the server's --files folder
	Path       Text // a file, a glob, or a pattern with <yyyy>, <mm>, <dd>, <hh>, <mi>
	KeyColumn  Text
	Lookback   Lookback
	Options    Options
}

// Lookback is how far behind the watermark late rows are still found: a time, or a count of ids.
type Lookback struct {
	Text  // empty for the default
	Time  time.Duration
	Count int64
}
