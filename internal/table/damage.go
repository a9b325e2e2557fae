package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var errBadEntry = errors.New("the entry is damaged: it fails its checksum")

// Damage returns why the head is not the table's newest version, or nil. Until the entry is put back
// nothing is committed or swept: that would bury the later ones.
func (t *Table) Damage() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if next := t.Head().Version + 1; next <= t.reaches {
		what := t.store.Location(t.Key(entryName(next)))
		if next <= t.floor {
			what = t.store.Location(t.Key(mark{t.floor, true}.name())) + ", or one of its pages,"
		} else if next == t.start+1 {
			what += ", or the snapshot that took its place,"
		}
		return fmt.Errorf("%s is missing or damaged; restore it from a backup, or delete the table", what)
	}
	return nil
}

// noteEntry records that an entry was there before the latest Refresh began.
func (t *Table) noteEntry(version int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reaches = max(t.reaches, version)
}

// refreshAfter is Refresh after a listing, against which it checks the log for a gap.
func (t *Table) refreshAfter(ctx context.Context, listed []string) (*State, error) {
	head, err := t.refresh(ctx)
	for _, name := range slices.Backward(listed) {
		if version, bad := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(name, logFolder), ".json"), 10, 64); bad == nil && name == entryName(version) && err == nil {
			t.noteEntry(version)
			break
		}
	}
	return head, err
}

// FileError says that a file cannot be read.
type FileError struct {
	Table, File string
	Cause       error
}

func (e *FileError) Error() string { return fmt.Sprintf("read %s of %s: %v", e.File, e.Table, e.Cause) }
func (e *FileError) Unwrap() error { return e.Cause }
