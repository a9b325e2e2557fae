package table

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/internal/store"
	"sluice/internal/worker"
)

// The folders of objects that are not Parquet files.
const (
	OriginalsFolder = "_sluice_originals/"
	InboxFolder     = "_sluice_inbox/"
)

// ErrSwept refuses a commit that names an object which may have been taken for an orphan.
var ErrSwept = errors.New("its files waited too long to be committed, and have been swept away")

// newName returns a name for an object that was never used, and that tells when it was made.
func (t *Table) newName(ending string) string {
	t.wrote.Store(true)
	return fmt.Sprintf("%013d-%s%s", time.Now().UnixMilli(), strings.ToLower(rand.Text()[:16]), ending)
}

// madeAt reads the time in a name that newName gave.
func madeAt(name string) (time.Time, bool) {
	number, rest, _ := strings.Cut(path.Base(name), "-")
	millis, err := strconv.ParseInt(number, 10, 64)
	return time.UnixMilli(millis), err == nil && len(number) == 13 && len(rest) > 16
}

// Swept reports whether an object that no commit has named was made before the cutoff.
func (s *State) Swept(name string) bool {
	made, _ := madeAt(name)
	return made.Before(s.Cutoff)
}

// PutObject stores bytes in a folder of the table's, under a new name that ends in their checksum.
func (t *Table) PutObject(ctx context.Context, folder string, data []byte) (name string, err error) {
	name = folder + t.newName("."+store.Checksum(data))
	return name, t.store.Put(ctx, t.Key(name), data)
}

// GetObject reads what PutObject stored.
func (t *Table) GetObject(ctx context.Context, name string) ([]byte, error) {
	data, err := t.store.Get(ctx, t.Key(name))
	if err == nil && !strings.HasSuffix(name, store.Checksum(data)) {
		return nil, fmt.Errorf("read %s: the object is damaged: it fails its checksum", t.Key(name))
	}
	return data, err
}

// objects returns the names of all that the state needs from PutObject.
func (s *State) objects() []string {
	names := s.Watermark.objects()
	for b := range s.Batches.All() {
		names = append(names, b.Original...)
	}
	return names
}

// moves returns what an entry does to all the lists of files together.
func (e *Entry) moves() Moves {
	d := e.Dataset
	if d == nil {
		return e.Moves
	}
	return Moves{slices.Concat(e.Add, d.Beaten.Add, d.Suspended.Add), slices.Concat(e.Remove, d.Beaten.Remove, d.Suspended.Remove)}
}

func (e *Entry) checkCutoff(base *State) error {
	if base.Cutoff.IsZero() {
		return nil
	}
	names := Names(slices.Concat(e.moves().Add, e.Change.files()))
	if e.Dataset != nil {
		names = append(names, e.Dataset.Watermark.objects()...)
		for _, b := range e.Dataset.Batches {
			if old := base.Batch(b.ID); old == nil || !slices.Equal(old.Original, b.Original) {
				names = append(names, b.Original...)
			}
		}
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return !base.Swept(name) }); len(names) == 0 {
		return nil
	}
	known := setOf(append(Names(base.AllFiles()), base.Watermark.objects()...))
	if slices.ContainsFunc(names, func(name string) bool { return !known[name] }) {
		return ErrSwept
	}
	return nil
}

// bury lists the objects that the entry is the last to name.
func (e *Entry) bury(base *State) {
	moves := e.moves()
	left := setOf(moves.Remove)
	inChange := map[string]bool{} // for each candidate
	for _, name := range slices.Concat(e.Dropped, moves.Remove) {
		inChange[name] = false
	}
	for _, f := range e.Change.files() {
		inChange[f.Name] = true
	}
	for _, f := range moves.Add {
		delete(inChange, f.Name)
	}
	if len(inChange) > 0 {
		for _, f := range base.AllFiles() {
			if _, candidate := inChange[f.Name]; candidate && !left[f.Name] {
				delete(inChange, f.Name)
			} else if candidate && f.InChange {
				inChange[f.Name] = true
			}
		}
	}
	e.Dropped, e.Expiring = nil, nil
	for _, name := range slices.Sorted(maps.Keys(inChange)) {
		if inChange[name] {
			e.Expiring = append(e.Expiring, name)
		} else {
			e.Dropped = append(e.Dropped, name)
		}
	}
	if e.Dataset != nil {
		if w := e.Dataset.Watermark; w != nil && !slices.Equal(w.objects(), base.Watermark.objects()) {
			e.Dropped = append(e.Dropped, base.Watermark.objects()...)
		}
		for _, id := range e.Dataset.Deleted {
			e.Dropped = append(e.Dropped, base.Batch(id).Original...)
		}
	}
}

func (t *Table) deleteAll(ctx context.Context, names []string) error {
	return worker.Together(names, func(name string) error { return t.store.Delete(ctx, t.Key(name)) })
}

// list returns the names of the objects in one of the table's folders, or in all.
func (t *Table) list(ctx context.Context, folder string) ([]string, error) {
	names, err := t.store.List(ctx, t.Key(folder))
	for i, key := range names {
		names[i] = key[len(t.Key("")):]
	}
	return names, err
}
