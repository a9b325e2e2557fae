package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/internal/store"
)

var errBadEntry = errors.New("the entry is damaged: it fails its checksum")

// sealed adds a checksum to an entry's JSON, as its last member.
func sealed(data []byte) []byte {
	body := slices.Clip(data[:len(data)-1])
	return fmt.Appendf(body, `,"sum":%q}`, checksum(body))
}

func intact(data []byte) bool {
	body := data[:max(0, len(data)-len(sealed([]byte("{}")))+1)]
	return string(data[len(body):]) == fmt.Sprintf(`,"sum":%q}`, checksum(body))
}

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
	head, err := t.Refresh(ctx)
	for _, name := range slices.Backward(listed) {
		if version, bad := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(name, logFolder), ".json"), 10, 64); bad == nil && name == entryName(version) && err == nil {
			t.noteEntry(version)
			break
		}
	}
	return head, err
}

// AnnouncedName is the object that has the version up to which events have been published.
const AnnouncedName = "_sluice_announced"

// read finds the head of a table that is being opened. Before anything is committed, it looks for
// signs that the log once went further: the positions of its followers, or an entry after a gap.
func (t *Table) read(ctx context.Context) error {
	var announced []byte
	var found marks
	err := together([]func() error{
		func() error { return t.loadProgress(ctx) },
		func() (err error) {
			announced, err = t.optional(ctx, AnnouncedName)
			return err
		},
		func() (err error) {
			found, err = t.marks(ctx)
			return err
		},
	}, call)
	if err == nil {
		_, err = t.jump(ctx, found)
	}
	if err == nil {
		_, err = t.Refresh(ctx)
	}
	if err != nil {
		return err
	}
	version, _ := strconv.ParseInt(string(announced), 10, 64)
	t.noteEntry(max(version, t.eraser.Dropped))
	name := entryName(t.Head().Version + 2)
	beyond, err := t.optional(ctx, name)
	if beyond != nil {
		_, err = t.refreshAfter(ctx, []string{name})
	}
	return err
}

func call(do func() error) error { return do() }

// optional returns nil for an object that is not there.
func (t *Table) optional(ctx context.Context, name string) ([]byte, error) {
	data, err := t.store.Get(ctx, t.Key(name))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return data, err
}

// FileError says that a file cannot be read.
type FileError struct {
	Table, File string
	Cause       error
}

func (e *FileError) Error() string { return fmt.Sprintf("read %s of %s: %v", e.File, e.Table, e.Cause) }
func (e *FileError) Unwrap() error { return e.Cause }
