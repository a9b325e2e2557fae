package table

import (
	"cmp"
	"maps"
	"slices"
)

// State is a table at one version. It never changes.
type State struct {
	Version int64
	Layout
	// LaidOut is the version that set the layout.
	LaidOut int64
	// Reshaped is the latest version whose layout did not extend the one before. Changes cannot
	// be followed across it.
	Reshaped int64
	// Changed is the latest version that changed rows.
	Changed int64
	// Lost is the latest version that removed rows.
	Lost  int64
	Files []*File
	Rows  int64

	Progress
	Batches    []*Batch // by id
	Parked     []*File
	Read       map[string]string
	Remembered *Remembered
	// Edits has the original of each edited cell.
	Edits map[Cell]*string

	View *ViewEntry
}

// Batch returns the batch with that id, or nil.
func (s *State) Batch(id int64) *Batch {
	if at, found := s.findBatch(id); found {
		return s.Batches[at]
	}
	return nil
}

func (s *State) findBatch(id int64) (int, bool) {
	return slices.BinarySearchFunc(s.Batches, id, func(b *Batch, id int64) int { return cmp.Compare(b.ID, id) })
}

// after returns the state that entries lead to.
func (s *State) after(entries ...*Entry) *State {
	if len(entries) == 0 {
		return s
	}
	next := *s
	next.Files, next.Batches, next.Parked = slices.Clone(s.Files), slices.Clone(s.Batches), slices.Clone(s.Parked)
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
	s.Version, s.Rows, s.View = e.Version, e.Rows, e.View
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
	s.Files = append(without(s.Files, e.Remove), e.Add...)
	d := e.Dataset
	if d == nil {
		return
	}
	s.Progress = d.Progress
	s.Parked = append(without(s.Parked, d.Unpark), d.Park...)
	if d.Remember != nil {
		s.Remembered = d.Remember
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
	if len(d.Deleted) > 0 {
		deleted := setOf(d.Deleted)
		s.Batches = slices.DeleteFunc(s.Batches, func(b *Batch) bool { return deleted[b.ID] })
	}
	for _, b := range d.Batches {
		if at, found := s.findBatch(b.ID); found {
			s.Batches[at] = b
		} else {
			s.Batches = slices.Insert(s.Batches, at, b)
		}
	}
}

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
