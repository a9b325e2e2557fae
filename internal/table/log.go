package table

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"sluice/internal/store"
)

var (
	// ErrConflict says that another writer committed first. The work must be redone from the new head.
	ErrConflict = errors.New("another commit came first")
	// ErrDeleted refuses a commit to a table that has been deleted.
	ErrDeleted = errors.New("the table has been deleted")
	// errSlept is unavailability because, like that, it leaves open whether the entry counted.
	errSlept = fmt.Errorf("%w: the log was trimmed past this process", store.ErrUnavailable)
)

const logFolder = "_sluice_log/"

// trust is how long an entry has to exist before it is trimmed, and so how long a process may take
// the absence of the next entry to mean that there never was one. After that it must look at the
// floor, or it could commit into the gap that trimming leaves.
const trust = 500 * time.Millisecond

// within goes by both clocks: the monotonic one stops while a machine sleeps.
func within(d time.Duration, since time.Time) bool {
	now := time.Now()
	return now.Sub(since) < d && now.Round(0).Sub(since) < d
}

func (t *Table) confirmedHead() (*State, time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Head(), t.confirmed
}

// Refresh reads what other processes have committed, and returns the head.
func (t *Table) Refresh(ctx context.Context) (*State, error) {
	if err := t.Open(ctx); err != nil {
		return nil, err
	}
	return t.refresh(ctx)
}

func (t *Table) refresh(ctx context.Context) (*State, error) {
	for {
		base, confirmed := t.confirmedHead()
		began, ended := time.Now(), false
		var entries []*Entry
		for e, err := range t.walk(ctx, base.Version, base.Version+2*snapshotEvery, t.readEntry) {
			if errors.Is(err, errBadEntry) {
				defer t.noteEntry(base.Version + int64(len(entries)) + 1)
			}
			if ended = errors.Is(err, store.ErrNotFound) || errors.Is(err, errBadEntry); err != nil && !ended {
				return nil, err
			} else if !ended {
				entries = append(entries, e)
			}
		}
		if !ended || !within(trust, confirmed) || t.Damage() != nil {
			found, err := t.marks(ctx)
			if err != nil {
				return nil, err
			}
			if found.floor().version > base.Version || found.newest().version > base.Version+int64(len(entries)) {
				if again, err := t.jump(ctx, found); err != nil {
					return nil, err
				} else if again || t.Head().Version > base.Version {
					continue
				} else if found.floor().version > base.Version {
					t.noteEntry(found.newest().version)
					return t.Head(), nil
				}
			}
		}
		if !ended {
			began = time.Time{}
		}
		if t.advance(began, entries...); ended {
			return t.Head(), nil
		}
	}
}

// jump moves the head to the newest snapshot that is whole. It reports whether there is reason to look again.
func (t *Table) jump(ctx context.Context, found marks) (bool, error) {
	for _, m := range slices.Backward(found) {
		if m.version <= t.Head().Version || m.version < found.floor().version {
			break
		}
		s, err := t.load(ctx, m)
		if errors.Is(err, ErrTooOld) {
			return true, nil
		} else if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
			return false, cmp.Or(err, ctx.Err())
		} else if err != nil {
			continue
		}
		t.move(func() bool {
			if s.Version <= t.Head().Version {
				return false
			}
			t.head.Store(s)
			t.recent = nil
			return true
		})
		return true, nil
	}
	return false, nil
}

// Commit writes e as the version after base, unless that exists. The files that it names must be
// in the store already. After store.ErrUnavailable or the end of ctx, the entry may or may not have
// been written; the next Commit from the same base finds out, as a conflict.
func (t *Table) Commit(ctx context.Context, base *State, e *Entry) error {
	t.committing.RLock()
	defer t.committing.RUnlock()
	head, confirmed := t.confirmedHead()
	if t.deleted {
		return ErrDeleted
	} else if head.Version != base.Version {
		return ErrConflict
	} else if err := t.Damage(); err != nil {
		return err
	}
	began := time.Now()
	e.Version, e.Time, e.Nonce = base.Version+1, began.UTC().Truncate(time.Microsecond), rand.Text()
	e.Rows, e.Previous = base.Rows+CountRows(e.Change.Added)-CountRows(e.Change.Removed), base.Changed
	if e.By == "" {
		e.By = Actor(ctx)
	}
	if e.Layout != nil && e.Layout.Equal(base.Layout) {
		e.Layout = nil
	} else if e.Layout != nil {
		e.Was = &FormerLayout{base.Layout, base.LaidOut}
	}
	if err := e.checkCutoff(base); err != nil {
		return err
	}
	e.bury(base)
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	err = t.store.Create(ctx, t.Key(entryName(e.Version)), store.Seal(data))
	if err == nil && !within(trust, confirmed) {
		if _, err = t.marks(ctx); err == nil && t.Floor() > base.Version {
			t.wrote.Store(true)
			_, _ = t.Refresh(ctx) // if this fails, the next commit ends here again
			err = errSlept
		}
	} else if errors.Is(err, store.ErrExists) {
		if _, err = t.Refresh(ctx); err == nil {
			return ErrConflict
		}
	}
	if err != nil {
		return fmt.Errorf("commit version %d of %s: %w", e.Version, t.ID, err)
	}
	t.advance(began, e)
	return nil
}

// Delete refuses all further commits, if retire succeeds. That is given the last version.
func (t *Table) Delete(ctx context.Context, retire func(version int64) error) error {
	t.committing.Lock()
	defer t.committing.Unlock()
	head, err := t.Refresh(ctx)
	if err == nil && t.Damage() != nil {
		var listed []string
		if listed, err = t.list(ctx, logFolder); err == nil {
			_, err = t.refreshAfter(ctx, listed)
		}
	}
	if err == nil {
		t.mu.Lock()
		last := max(head.Version, t.reaches)
		t.mu.Unlock()
		err = retire(last)
	}
	t.deleted = t.deleted || err == nil
	return err
}

// advance moves the head over those of the consecutive entries that it has not passed yet.
func (t *Table) advance(confirmed time.Time, entries ...*Entry) {
	t.move(func() bool {
		if confirmed.After(t.confirmed) {
			t.confirmed = confirmed
		}
		for len(entries) > 0 && entries[0].Version <= t.Head().Version {
			entries = entries[1:]
		}
		t.head.Store(t.Head().after(entries...))
		t.recent = append(t.recent, entries[max(0, len(entries)-recentEntries):]...)
		t.recent = t.recent[max(0, len(t.recent)-recentEntries):]
		return len(entries) > 0
	})
}

// move calls try under the lock, and tells those who watch if it gave the table a new head.
func (t *Table) move(try func() bool) {
	t.mu.Lock()
	moved := try()
	if moved {
		close(t.signal)
		t.signal = make(chan struct{})
	}
	t.mu.Unlock()
	if moved {
		t.changed()
	}
}

func (t *Table) readEntry(ctx context.Context, version int64) (*Entry, error) {
	e := new(Entry)
	data, err := t.store.Get(ctx, t.Key(entryName(version)))
	if err == nil && !store.Intact(data) {
		err = errBadEntry
	} else if err == nil {
		err = json.Unmarshal(data, e)
	}
	if err != nil {
		return nil, fmt.Errorf("read version %d of %s: %w", version, t.ID, err)
	}
	return e, nil
}

func entryName(version int64) string { return fmt.Sprintf("%s%020d.json", logFolder, version) }

// NoVersion is above every version.
const NoVersion = math.MaxInt64
