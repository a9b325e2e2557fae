package table

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/internal/store"
	"sluice/internal/wire"
	"sluice/internal/worker"
)

// checker gathers what Check finds.
type checker struct {
	*Table
	// writing is when the oldest work began that was under way at the start.
	writing time.Time

	mu   sync.Mutex
	out  wire.TableCheck
	seen map[string]bool
}

// Check reads every object that the table needs from the store itself, past any cache, and lists
// those that are missing or damaged, and the orphans.
func (t *Table) Check(ctx context.Context) (wire.TableCheck, error) {
	c := &checker{Table: t, seen: map[string]bool{}, out: wire.TableCheck{Faults: []wire.Fault{}, Orphans: []string{}}}
	t.eraser.mu.Lock() // so that no trim is half done
	release := t.HoldFrom(t.Floor())
	t.eraser.mu.Unlock()
	defer release()
	t.mu.Lock()
	c.writing = t.leased().since.Truncate(time.Millisecond)
	t.mu.Unlock()
	listed, err := t.list(ctx, "")
	if err != nil {
		return c.out, err
	}
	head, err := t.refreshAfter(ctx, listed)
	if err != nil {
		return c.out, err
	}
	c.out.Version = head.Version
	err = c.files(ctx, head.AllFiles(), time.Time{})
	if err == nil {
		err = c.objects(ctx, head)
	}
	if err == nil {
		err = c.log(ctx, head, listed)
	}
	slices.SortFunc(c.out.Faults, func(a, b wire.Fault) int { return strings.Compare(a.Object, b.Object) })
	return c.out, err
}

// note counts an object that was read, or its fault. It returns the errors that say nothing about it.
func (c *checker) note(ctx context.Context, name string, size int, err error) error {
	if ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) {
		return errors.Join(err, ctx.Err())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out.Objects, c.out.Bytes = c.out.Objects+1, c.out.Bytes+int64(size)
	if err != nil {
		c.out.Faults = append(c.out.Faults, wire.Fault{Object: c.store.Location(c.Key(name)), Problem: problemOf(err)})
	}
	return nil
}

func problemOf(err error) string {
	if errors.Is(err, store.ErrNotFound) {
		return "it is missing"
	}
	return err.Error()
}

func (c *checker) batchesIn(f *File) (ids []int64) {
	for b := range c.Head().Batches.All() {
		if some, _ := b.IDs.Holds(f); some {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// files checks those that it has not seen. One may be missing once its expiry, if any, has passed.
func (c *checker) files(ctx context.Context, files []*File, expiry time.Time) error {
	files = slices.DeleteFunc(files, func(f *File) bool {
		seen := c.seen[f.Name]
		c.seen[f.Name] = true
		return seen
	})
	for few := range slices.Chunk(files, 4) {
		err := worker.Together(few, func(f *File) error {
			data, err := c.store.Get(ctx, c.Key(f.Name))
			if err == nil {
				err = f.verify(data)
			} else if errors.Is(err, store.ErrNotFound) && !expiry.IsZero() && time.Now().After(expiry) {
				return nil
			}
			if err != nil && expiry.IsZero() && f.IDs != nil && !errors.Is(err, store.ErrUnavailable) {
				err = fmt.Errorf("%s; it holds rows of the batches %v", problemOf(err), c.batchesIn(f))
			}
			return c.note(ctx, f.Name, len(data), err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *File) verify(data []byte) error {
	if int64(len(data)) != f.Bytes {
		return fmt.Errorf("the file is damaged: it has %d bytes, not %d", len(data), f.Bytes)
	}
	if store.Checksum(data) != f.Sum {
		return errors.New("the file is damaged: it fails its checksum")
	}
	return nil
}

func (c *checker) objects(ctx context.Context, head *State) error {
	for _, name := range head.objects() {
		data, err := c.GetObject(ctx, name)
		if c.seen[name] = true; c.note(ctx, name, len(data), err) != nil {
			return err
		}
	}
	return nil
}

// log checks the snapshots, the entries and their changes, and takes what is left of a listing for orphans.
func (c *checker) log(ctx context.Context, head *State, listed []string) error {
	found, err := c.marks(ctx)
	if err != nil {
		return err
	}
	for _, m := range slices.Compact(marks{found.floor(), found.newest()}) {
		if err := c.snapshot(ctx, m); err != nil {
			return err
		}
	}
	buried := map[string]bool{}
	read := func(ctx context.Context, version int64) (*Entry, error) {
		e, err := c.readEntry(ctx, version)
		if errors.Is(err, store.ErrNotFound) {
			if _, err := c.marks(ctx); err != nil || version <= c.Floor() {
				return nil, err
			}
		}
		return e, c.note(ctx, entryName(version), 0, err)
	}
	for e, err := range c.walk(ctx, found.floor().version, head.Version, read) {
		if e != nil {
			maps.Copy(buried, setOf(slices.Concat(e.Dropped, e.Expiring)))
			err = c.files(ctx, e.Change.files(), e.Time.Add(c.keep.Changes))
		}
		if err != nil {
			return err
		}
	}
	if err := c.Damage(); err != nil {
		return c.note(ctx, entryName(head.Version+1), 0, err) // what later entries name is no orphan
	}
	c.orphans(slices.DeleteFunc(listed, func(name string) bool { return c.seen[name] || buried[name] }))
	return nil
}

func (c *checker) snapshot(ctx context.Context, m mark) error {
	s, err := c.load(ctx, m)
	if m.version == c.start || errors.Is(err, ErrTooOld) {
		return nil
	}
	if err != nil {
		return c.note(ctx, m.name(), 0, err)
	}
	return worker.Together(s.pages(), func(name string) error {
		var page json.RawMessage
		err := c.getPacked(ctx, name, &page)
		if errors.Is(err, store.ErrNotFound) {
			if now, err := c.marks(ctx); err != nil || !slices.Contains(now, m) {
				return err // another process has moved the floor
			}
		}
		return c.note(ctx, name, 0, err)
	})
}

// orphans leaves out Sluice's own records and what is still being written, and has the rest swept soon.
func (c *checker) orphans(names []string) {
	for _, name := range names {
		made, _ := madeAt(name)
		if isData(name) && made.Before(c.writing) || !isData(name) && !strings.HasPrefix(name, "_") {
			c.out.Orphans = append(c.out.Orphans, c.store.Location(c.Key(name)))
		}
	}
	if len(c.out.Orphans) > 0 {
		c.eraser.mu.Lock()
		defer c.eraser.mu.Unlock()
		c.eraser.Swept, c.eraser.SweptVersion, c.eraser.sweepAt, c.eraser.sweptAt = time.Time{}, 0, time.Time{}, time.Time{}
	}
}
