// Package config reads definitions and server settings strictly.
package config

import (
	"strings"
	"time"
)

// Definitions is one document: the objects that it names.
type Definitions struct {
	Connections map[string]Connection
	Datasets    map[string]Dataset
	Views       map[string]View
}

// Text is a name or an expression, with the line that it stands on.
type Text struct {
	Value string
	Line  int
}

// Connection says how to reach a source.
type Connection struct {
	Line int
	Type string // files
	Path string // a folder inside the server's --files; may be empty
}

// The ways in which an arrival updates a dataset.
const (
	UpdateAdd     = "add"
	UpdateReplace = "replace"
)

// Dataset holds rows as they arrived.
type Dataset struct {
	Line    int
	Update  string // empty for the default; see UpdateMethod
	Columns []Column
	Webhook *Webhook
	Source  *Source
}

// UpdateMethod is Update, or its default: a source that names one file replaces, and all else adds.
func (d Dataset) UpdateMethod() string {
	switch {
	case d.Update != "":
		return d.Update
	case d.Source != nil && !d.Source.IsPattern():
		return UpdateReplace
	}
	return UpdateAdd
}

// Column is a declared column.
type Column struct {
	Line int
	Name string
	Type string // text, number, boolean, date, timestamp or json; empty lets the values decide
}

// Webhook gives a dataset a URL to post to.
type Webhook struct {
	BatchWindow Duration // zero for the default; see Window
}

// Window is how long requests share a batch.
func (w Webhook) Window() time.Duration {
	if w.BatchWindow == 0 {
		return time.Minute
	}
	return time.Duration(w.BatchWindow)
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

// Source names the local files that a dataset reads.
type Source struct {
	Connection Text // may be empty: the server's --files folder
	Path       Text // a file, a glob, or a pattern with <yyyy>, <mm>, <dd>, <hh>, <mi>
}
