package table

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"sluice/internal/store"
	"sluice/internal/worker"
)

// snapshotEvery bounds the entries that are read to open a table.
const snapshotEvery = 256

const (
	snapshotFolder = "_sluice_snapshots/"
	batchFolder    = "_sluice_batches/"
	historyFolder  = "_sluice_history/"
)

// pageID names a page of batches, history or delivery ids as it was from one version on. Every process
// works out the same pages from the log, so any may store them.
type pageID struct {
	Number  int64 `json:"number"`
	Version int64 `json:"version"`
}

func (id pageID) name(folder string) string {
	return fmt.Sprintf("%s%d-%d.json.zst", folder, id.Number, id.Version)
}

// A mark is a snapshot's place in the log. The floor is the one up to which the log is trimmed.
type mark struct {
	version int64
	floor   bool
}

func (m mark) name() string {
	kind := "snapshot"
	if m.floor {
		kind = "floor"
	}
	return fmt.Sprintf("%s%020d.%s.json.zst", snapshotFolder, m.version, kind)
}

// marks ascend. The first is the table's start, which has no object.
type marks []mark

// marks lists the snapshots. A listing that overlaps a trim can miss both the old floor and the new.
func (t *Table) marks(ctx context.Context) (found marks, err error) {
	for range 3 {
		known := t.Floor()
		if found, err = t.listMarks(ctx); err != nil || found.floor().version >= known {
			return found, err
		}
	}
	return found, fmt.Errorf("the snapshot %s is missing", t.Key(mark{t.Floor(), true}.name()))
}

func (t *Table) listMarks(ctx context.Context) (marks, error) {
	keys, err := t.store.List(ctx, t.Key(snapshotFolder))
	found := marks{{t.start, true}}
	for _, key := range keys {
		number, kind, _ := strings.Cut(key[len(t.Key(snapshotFolder)):], ".")
		version, _ := strconv.ParseInt(number, 10, 64)
		if m := (mark{version, strings.HasPrefix(kind, "floor")}); t.Key(m.name()) == key {
			found = append(found, m)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.floor, t.snapshotted = max(t.floor, found.floor().version), max(t.snapshotted, found.newest().version)
	return found, err
}

func (ms marks) newest() mark { return ms[len(ms)-1] }

func (ms marks) floor() mark {
	return slices.DeleteFunc(slices.Clone(ms), func(m mark) bool { return !m.floor }).newest()
}

// upTo returns the newest mark at or before a version.
func (ms marks) upTo(version int64) mark {
	return slices.DeleteFunc(slices.Clone(ms), func(m mark) bool { return m.version > max(version, ms[0].version) }).newest()
}

// snapshot is a State as it is stored.
type snapshot struct {
	*State
	Edited []Edit `json:"edited,omitempty"`
}

// Snapshot stores the head, if enough has been committed since the last time.
func (t *Table) Snapshot(ctx context.Context) error {
	t.mu.Lock()
	s, stored := t.Head(), t.snapshotted
	t.mu.Unlock()
	if s.Version-stored < snapshotEvery {
		return nil
	}
	if err := t.putSnapshot(ctx, s, stored, false); err != nil {
		return err
	}
	t.lighten(s.Version)
	return nil
}

// Shed is Snapshot for a process that leaves the storing to another.
func (t *Table) Shed(ctx context.Context) error {
	t.mu.Lock()
	due := t.Head().Version-t.shed >= snapshotEvery
	if due {
		t.shed = t.Head().Version
	}
	t.mu.Unlock()
	if !due {
		return nil
	}
	found, err := t.marks(ctx)
	if err == nil {
		t.lighten(found.newest().version)
	}
	return err
}

// lighten lets go of the pages that a snapshot has stored.
func (t *Table) lighten(stored int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.snapshotted = max(t.snapshotted, stored)
	head := *t.Head()
	head.History = slices.Clone(head.History)
	for i := 0; i < len(head.History)-1 && head.History[i].Version <= stored; i++ {
		head.History[i].events = nil
	}
	head.Deliveries = slices.Clone(head.Deliveries)
	for i := 0; i < len(head.Deliveries)-1 && head.Deliveries[i].Version <= stored; i++ {
		head.Deliveries[i] = new(*head.Deliveries[i])
		head.Deliveries[i].ids = nil
	}
	t.head.Store(&head)
}

// putSnapshot stores a state, and those of its pages that are newer than a snapshot which exists.
func (t *Table) putSnapshot(ctx context.Context, s *State, stored int64, floor bool) error {
	var puts []func() error
	for _, p := range s.Batches {
		if p.Version > stored {
			puts = append(puts, func() error { return t.putPacked(ctx, p.name(batchFolder), p.batches) })
		}
	}
	for _, p := range s.History {
		if p.Version > stored {
			puts = append(puts, func() error { return t.putPacked(ctx, p.name(historyFolder), p.events) })
		}
	}
	for _, p := range s.Deliveries {
		if p.Version > stored {
			puts = append(puts, func() error { return t.putPacked(ctx, p.name(deliveryFolder), p.ids) })
		}
	}
	if err := worker.All(puts...); err != nil {
		return err
	}
	whole := snapshot{State: s}
	for cell, original := range s.Edits {
		whole.Edited = append(whole.Edited, Edit{cell, original})
	}
	return t.putPacked(ctx, mark{s.Version, floor}.name(), whole)
}

// load reads the state at a mark. It gives ErrTooOld if that has been cleared away meanwhile.
func (t *Table) load(ctx context.Context, m mark) (*State, error) {
	if m.version == t.start {
		return &State{Version: t.start, Changed: t.start}, nil
	}
	whole := snapshot{State: &State{Edits: map[Cell]*string{}}}
	err := t.getPacked(ctx, m.name(), &whole)
	s, known := whole.State, t.Head().Batches
	for _, edit := range whole.Edited {
		s.Edits[edit.Cell] = edit.Original
	}
	if last := len(s.History) - 1; err == nil && last >= 0 {
		err = t.getPacked(ctx, s.History[last].name(historyFolder), &s.History[last].events)
	}
	if last := len(s.Deliveries) - 1; err == nil && last >= 0 {
		err = t.loadDeliveries(ctx, s.Deliveries[last])
	}
	if err == nil {
		err = worker.Together(s.Batches, func(p *batchPage) error {
			if at, found := known.findPage(p.Number * pageBatches); found && known[at].pageID == p.pageID {
				*p = *known[at]
				return nil
			}
			err := t.getPacked(ctx, p.name(batchFolder), &p.batches)
			p.set(p.batches)
			return err
		})
	}
	if errors.Is(err, store.ErrNotFound) {
		if now, failed := t.marks(ctx); failed != nil {
			return nil, failed
		} else if !slices.Contains(now, m) {
			return nil, ErrTooOld
		}
	}
	return s, err
}

var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return decoder
	})
)

func (t *Table) putPacked(ctx context.Context, name string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = t.store.Put(ctx, t.Key(name), packer().EncodeAll(data, nil))
	}
	return err
}

func (t *Table) getPacked(ctx context.Context, name string, value any) error {
	data, err := t.store.Get(ctx, t.Key(name))
	if err != nil {
		return err
	}
	if data, err = unpacker().DecodeAll(data, nil); err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return fmt.Errorf("read %s: it is damaged: %w", t.Key(name), err)
	}
	return nil
}
