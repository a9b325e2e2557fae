package table

import (
	"maps"
	"slices"
	"time"
)

// State is a table at one version. It never changes. Its JSON is a snapshot, and part of the store's format.
type State struct {
	Version int64 `json:"version"`
	Layout  `json:"layout"`
	// LaidOut is the version that set the layout.
	LaidOut int64 `json:"laid_out"`
	// Reshaped is the latest version whose layout did not extend the one before. Changes cannot
	// be followed across it.
	Reshaped int64 `json:"reshaped,omitempty"`
	// Changed is the latest version that changed rows.
	Changed int64 `json:"changed"`
	// Lost is the latest version that removed rows, and Deleted the latest that deleted a batch.
	Deleted int64         `json:"deleted,omitempty"`
	Lost    int64         `json:"lost,omitempty"`
	Files   []*File       `json:"files"`
	Rows    int64         `json:"rows"`
	Cutoff  time.Time     `json:"cutoff,omitzero"` // see Entry
	History []historyPage `json:"history,omitempty"`

	Progress   `json:"progress,omitzero"`
	Batches    Batches           `json:"batches,omitempty"`
	Suspended  []*File           `json:"suspended,omitempty"`
	Beaten     []*File           `json:"beaten,omitempty"` // the rows that lost a merge
	Read       map[string]string `json:"read,omitempty"`
	Remembered *Remembered       `json:"remembered,omitempty"`
	Watermark  *Watermark        `json:"watermark,omitempty"`
	Deliveries []*deliveryPage   `json:"deliveries,omitempty"`
	// Edits has the original of each edited cell.
	Edits map[Cell]*string `json:"-"`

	View *ViewEntry `json:"view,omitempty"`
	// Ran is the version that set View, and Caused the latest that had a Cause.
	Ran    int64 `json:"ran,omitempty"`
	Caused int64 `json:"caused,omitempty"`
}

// AllFiles returns the files of all the table's rows, whether they count or not.
func (s *State) AllFiles() []*File { return slices.Concat(s.Files, s.Beaten, s.Suspended) }

// SameSince reports whether no row or column has changed after a version.
func (s *State) SameSince(version int64) bool { return max(s.Changed, s.LaidOut) <= version }

// after returns the state that entries lead to.
func (s *State) after(entries ...*Entry) *State {
	if len(entries) == 0 {
		return s
	}
	next := *s
	if slices.ContainsFunc(entries, func(e *Entry) bool { return e.Dataset != nil && e.Dataset.Read != nil }) {
		next.Read = map[string]string{}
		maps.Copy(next.Read, s.Read)
	}
	if slices.ContainsFunc(entries, func(e *Entry) bool { return e.Dataset != nil && len(e.Dataset.Edited)+len(e.Dataset.Restored) > 0 }) {
		next.Edits = map[Cell]*string{}
		maps.Copy(next.Edits, s.Edits)
	}
	for _, e := range entries {
		next.apply(e)
	}
	return &next
}

func (s *State) apply(e *Entry) {
	s.Version, s.Rows = e.Version, e.Rows
	if e.Layout != nil {
		if !e.Layout.Extends(s.Layout) {
			s.Reshaped = e.Version
		}
		s.Layout, s.LaidOut = *e.Layout, e.Version
	}
	if !e.Change.Empty() {
		s.Changed = e.Version
	}
	if len(e.Change.Removed) > 0 {
		s.Lost = e.Version
	}
	if e.Cutoff.After(s.Cutoff) {
		s.Cutoff = e.Cutoff
	}
	if e.View != nil {
		if s.View, s.Ran = e.View, e.Version; e.View.Cause != (Cause{}) {
			s.Caused = e.Version
		}
	}
	s.record(e)
	shown := setOf(Names(e.Change.files()))
	s.Files = e.applied(s.Files, shown)
	if d := e.Dataset; d != nil {
		s.Batches = s.Batches.with(e.Version, d.Deleted, d.Batches)
		if len(d.Deleted) > 0 {
			s.Deleted = e.Version
		}
		if !d.Suspended.empty() {
			s.Suspended = d.Suspended.applied(s.Suspended, shown)
		}
		s.Beaten = d.Beaten.applied(s.Beaten, shown)
		s.remember(e, d.Delivered)
		s.progress(d)
	}
}

func (s *State) progress(d *DatasetEntry) {
	s.Progress = d.Progress
	if d.Remember != nil {
		s.Remembered = d.Remember
	}
	if d.Watermark != nil {
		s.Watermark = d.Watermark
	}
	if d.Unread {
		clear(s.Read)
	}
	maps.Copy(s.Read, d.Read)
	for _, cell := range d.Restored {
		delete(s.Edits, cell)
	}
	for _, edit := range d.Edited {
		s.Edits[edit.Cell] = edit.Original
	}
}

func (m Moves) empty() bool { return len(m.Add)+len(m.Remove) == 0 }

// applied returns a new list, in which the files that a change shows are marked.
func (m Moves) applied(files []*File, shown map[string]bool) []*File {
	files = append(without(slices.Clone(files), m.Remove), m.Add...)
	for i, f := range files {
		if !f.InChange && shown[f.Name] {
			files[i] = new(*f)
			files[i].InChange = true
		}
	}
	return files
}

func (c Change) files() []*File { return slices.Concat(c.Removed, c.Added) }

func without(files []*File, names []string) []*File {
	if len(names) == 0 {
		return files
	}
	gone := setOf(names)
	return slices.DeleteFunc(files, func(f *File) bool { return gone[f.Name] })
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
