package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// tiers says how many files below each fullness may gather before they are merged. A row is
// rewritten once in each tier at most, and a file that is half full stays as it is.
var tiers = []struct {
	below float64
	files int
}{{1.0 / 128, 16}, {1.0 / 16, 8}, {1.0 / 2, 8}}

// mostMerged bounds the files that one merge has open.
const mostMerged = 256

func (f *File) fullness() float64 { return max(float64(f.Rows)/fileRows, float64(f.Bytes)/fileBytes) }

// crowded returns files that should become one, in the order of their keys, or nil.
func crowded(files []*File) []*File {
	least := 0.0
	for _, tier := range tiers {
		var members []*File
		for _, f := range files {
			if full := f.fullness(); full >= least && full < tier.below {
				members = append(members, f)
			}
		}
		if least = tier.below; len(members) < tier.files {
			continue
		}
		slices.SortFunc(members, byFirstKey)
		n := 0
		for total := 0.0; n < min(len(members), mostMerged) && total+members[n].fullness() <= 1; n++ {
			total += members[n].fullness()
		}
		return members[:n]
	}
	return nil
}

func byFirstKey(a, b *File) int {
	if a.IDs != nil {
		return cmp.Compare(a.IDs[0][0], b.IDs[0][0])
	}
	return bytes.Compare(a.Min, b.Min)
}

// fileLists are the lists within which files are merged.
var fileLists = []struct {
	of    func(*State) []*File
	moves func(*Entry) *Moves
	// ownColumns says that each file keeps the types that it had.
	ownColumns bool
}{
	{func(s *State) []*File { return s.Files }, func(e *Entry) *Moves { return &e.Moves }, false},
	{func(s *State) []*File { return s.Beaten }, func(e *Entry) *Moves { return &e.Dataset.Beaten }, false},
	{func(s *State) []*File { return s.Suspended }, func(e *Entry) *Moves { return &e.Dataset.Suspended }, true},
}

// Crowded reports whether Compact has anything to do.
func (t *Table) Crowded() bool {
	head := t.Head()
	return crowded(head.Files) != nil || crowded(head.Beaten) != nil || crowded(head.Suspended) != nil
}

// errOvertaken says that some of the files were replaced while they were being merged.
var errOvertaken = errors.New("the files changed while they were merged")

// Compact merges some small files into one, and reports whether it did. No row changes. Writers go
// on meanwhile; if they replace one of the files, it starts again and makes them wait.
func (t *Table) Compact(ctx context.Context) (bool, error) {
	defer t.Hold()()
	for list := range fileLists {
		merged, err := t.compact(ctx, list, false)
		if errors.Is(err, errOvertaken) {
			t.Writing.Lock()
			merged, err = t.compact(ctx, list, true)
			t.Writing.Unlock()
		}
		if errors.Is(err, errOvertaken) {
			return true, nil // by another process
		}
		if merged || err != nil {
			return merged, err
		}
	}
	return false, nil
}

func (t *Table) compact(ctx context.Context, at int, locked bool) (_ bool, err error) {
	list, base := fileLists[at], t.Head()
	files, layout := crowded(list.of(base)), base.Layout
	if list.ownColumns {
		files, layout, err = t.mostAlike(ctx, files)
	}
	if err != nil || len(files) < 2 {
		return false, err
	}
	merged, err := t.join(ctx, layout, files)
	if errors.Is(err, ErrTooOld) {
		return false, errOvertaken
	} else if err != nil {
		return false, fmt.Errorf("compact %s: %w", t.ID, err)
	}
	if !locked {
		t.Writing.Lock()
		defer t.Writing.Unlock()
	}
	for {
		head := t.Head()
		if head.LaidOut != base.LaidOut || len(Missing(files, list.of(head))) > 0 {
			t.Discard(ctx, []*File{merged})
			return false, errOvertaken
		}
		e := head.upkeep(&Entry{})
		*list.moves(e) = Moves{Add: []*File{merged}, Remove: Names(files)}
		if err := t.Commit(ctx, head, e); !errors.Is(err, ErrConflict) {
			return err == nil, err
		}
	}
}

// mostAlike returns the largest set of the files that have the same columns, and those.
func (t *Table) mostAlike(ctx context.Context, files []*File) (alike []*File, layout Layout, _ error) {
	sets := map[string][]*File{}
	for _, f := range files {
		columns, err := t.FileColumns(ctx, f)
		if err != nil {
			return nil, layout, err
		}
		key := fmt.Sprintf("%#v", columns)
		if sets[key] = append(sets[key], f); len(sets[key]) > len(alike) {
			alike, layout.Columns = sets[key], columns
		}
	}
	return alike, layout, nil
}
