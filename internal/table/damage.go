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
		return fmt.Errorf("%s is missing or damaged; restore it from a backup, or delete the table", t.store.Location(t.Key(entryName(next))))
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

// probe finds a gap of one entry without a listing, before anything is committed.
func (t *Table) probe(ctx context.Context) error {
	name := entryName(t.Head().Version + 2)
	_, err := t.store.Get(ctx, t.Key(name))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err == nil {
		_, err = t.refreshAfter(ctx, []string{name})
	}
	return err
}
