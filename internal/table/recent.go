package table

import (
	"slices"
	"time"
)

// recentEntries is how many entries stay in memory for those who follow the log.
const recentEntries = 128

// Recent returns the entries after a version, or nil unless all are in memory.
func (t *Table) Recent(after int64) []*Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.recent) == 0 || t.recent[0].Version > after+1 || after >= t.Head().Version {
		return nil
	}
	return slices.Clip(t.recent[after+1-t.recent[0].Version:])
}

// Adopt moves the head over consecutive entries that another process has seen in the log, if they follow it.
func (t *Table) Adopt(entries []*Entry) {
	if t.Opened() && len(entries) > 0 && entries[0].Version <= t.Head().Version+1 {
		t.advance(time.Time{}, entries...)
	}
}

// dropRecent lets go of the entries that have reached an age, but for the last.
func (t *Table) dropRecent(age time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	old := 0
	for old < len(t.recent)-1 && time.Since(t.recent[old].Time) >= age {
		old++
	}
	if old > 0 {
		t.recent = slices.Clone(t.recent[old:])
	}
}
