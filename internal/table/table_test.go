package table

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/internal/column"
	"sluice/internal/parquet"
	"sluice/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTable(t *testing.T) *Table {
	return must(NewTables(must(store.OpenFolder(t.Context(), t.TempDir())), Keep{}).Get(t.Context(), "t"))
}

func reopen(t *testing.T, tb *Table) *Table {
	return must(NewTables(tb.store, Keep{}).Get(t.Context(), tb.ID))
}

// model is a view's rows: a value for each key.
type model map[string]int64

var view = Layout{Columns: column.Schema{{Name: "n", Type: column.Of(column.Integer)}}, Key: []column.Type{column.Of(column.Text)}}

func (m model) frame() column.Frame {
	values, keys := column.New(view.Columns[0].Type), column.New(view.Key[0])
	for _, key := range slices.Sorted(maps.Keys(m)) {
		keys.AppendBytes([]byte(key))
		values.AppendInt(m[key])
	}
	return column.Frame{Len: len(m), Columns: []*column.Vector{values}, Key: []*column.Vector{keys}}
}

// merged reads files, whose keys must ascend.
func merged(t *testing.T, m *Merged) model {
	defer m.Close()
	rows, last := model{}, ""
	for {
		f, err := m.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return rows
		}
		check(t, err)
		for i := range f.Len {
			key := string(f.Key[0].Bytes(i))
			if key <= last {
				t.Fatalf("%s came after %s", key, last)
			}
			rows[key], last = f.Columns[0].Ints[i], key
		}
	}
}

func TestRivalWritersAndOldVersions(t *testing.T) {
	ctx, a := t.Context(), newTable(t)
	b := reopen(t, a)
	for version := range int64(recentEntries + 5) {
		files := []*File{{Name: fmt.Sprint(version + 1), Rows: 2}}
		stale, moved := b.Watch()
		check(t, a.Commit(ctx, a.Head(), &Entry{Layout: &view, Add: files, Remove: Names(stale.Files), Change: Change{Added: files}}))
		if err := b.Commit(ctx, stale, &Entry{}); !errors.Is(err, ErrConflict) || b.Head().Version != version+1 {
			t.Fatalf("the loser got %v and is at %d", err, b.Head().Version)
		}
		<-moved
		a, b = b, a
	}
	for _, tb := range []*Table{a, reopen(t, a)} {
		for _, version := range []int64{100, 1, 2, recentEntries + 5} {
			s := must(tb.At(ctx, version))
			if s.Rows != 2*version || !s.Equal(view) || !slices.Equal(Names(s.Files), []string{fmt.Sprint(version)}) {
				t.Errorf("version %d is %+v", version, s)
			}
		}
	}
}

func TestMergeOverlappingFiles(t *testing.T) {
	even := &Filter{Columns: []int{0}, Match: func(columns []*column.Vector, n int) []int32 {
		return slices.DeleteFunc(column.Sequence(n), func(i int32) bool { return columns[0].Ints[i]%2 != 0 })
	}}
	for _, prefix := range []string{"", strings.Repeat("k", 70)} {
		tb, r, all := newTable(t), rand.New(rand.NewPCG(1, 1)), model{}
		parts := []model{{}, {}, {}, {}, {}}
		for i := range 6000 {
			key, part := fmt.Sprintf("%s%05d", prefix, i), i/1500
			if i > 3000 {
				part = r.IntN(5)
			}
			all[key], parts[part][key] = int64(i), int64(i)
		}
		var files []*File
		for _, part := range parts {
			files = append(files, must(tb.WriteRows(t.Context(), view, part.frame()))...)
		}
		for _, filter := range []*Filter{nil, even} {
			for _, from := range []int64{0, 1499, 4321, 5999} {
				after := column.AppendKey(nil, model{fmt.Sprintf("%s%05d", prefix, from): 0}.frame().Key, 0)
				want := maps.Clone(all)
				maps.DeleteFunc(want, func(_ string, n int64) bool { return n <= from || filter != nil && n%2 != 0 })
				if got := merged(t, tb.Merge(files, Selection{Layout: view, Filter: filter}, after)); !maps.Equal(got, want) {
					t.Errorf("after %d: got %d rows, want %d", from, len(got), len(want))
				}
			}
		}
	}
}

func TestHistoriesAgreeWithAMap(t *testing.T) {
	for seed, c := range []struct{ keys, steps int }{{6, 40}, {40, 30}, {3 * groupRows, 5}} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ctx, tb, r := t.Context(), newTable(t), rand.New(rand.NewPCG(uint64(seed), 0))
			history := []model{{}}
			for step := range c.steps {
				before, base := history[step], tb.Head()
				next, removed, added := maps.Clone(before), model{}, model{}
				for range r.IntN(c.keys) + c.keys/2*(1-step%2) {
					key := fmt.Sprint(r.IntN(c.keys))
					if old, ok := before[key]; ok {
						removed[key] = old
					}
					delete(next, key)
					if delete(added, key); r.IntN(4) > 0 {
						next[key] = r.Int64N(3)
						added[key] = next[key]
					}
				}
				var e *Entry
				if step%4 == 0 {
					e = must(tb.Replace(ctx, base, view, must(tb.WriteRows(ctx, view, next.frame()))))
				} else {
					u := tb.NewUpdate(ctx, base)
					check(t, errors.Join(u.Write(removed.frame(), true), u.Write(added.frame(), false)))
					e = must(u.Finish(ctx))
				}
				check(t, tb.Commit(ctx, base, e))
				history = append(history, next)
				if got := merged(t, tb.Merge(tb.Head().Files, Selection{Layout: view}, nil)); !maps.Equal(got, next) || e.Rows != int64(len(next)) {
					t.Fatalf("step %d: got %d rows, counted %d, want %d", step, len(got), e.Rows, len(next))
				}
				from := r.IntN(step + 1)
				if !maps.Equal(follow(t, tb, history[from], int64(from), e.Version), next) {
					t.Fatalf("the changes from %d to %d lead elsewhere", from, e.Version)
				}
			}
		})
	}
}

// follow applies the net change, which may remove only rows that were there and add each key once.
func follow(t *testing.T, tb *Table, start model, after, through int64) model {
	rows, added := maps.Clone(start), model{}
	check(t, must(tb.Changes(t.Context(), after, through)).Read(t.Context(), Selection{Layout: view}, func(f column.Frame, removed bool) error {
		for i := range f.Len {
			key, value := string(f.Key[0].Bytes(i)), f.Columns[0].Ints[i]
			if old, ok := rows[key]; removed && ok && old == value {
				delete(rows, key)
			} else if _, twice := added[key]; removed || twice {
				return fmt.Errorf("unexpected row %s=%d, removed: %v", key, value, removed)
			} else {
				added[key] = value
			}
		}
		return nil
	}))
	kept := len(rows)
	if maps.Copy(rows, added); len(rows) != kept+len(added) {
		t.Error("a key was added without its old row being removed")
	}
	return rows
}

func TestRemovingAcrossFullFiles(t *testing.T) {
	ctx, tb := t.Context(), newTable(t)
	layout := Layout{Key: []column.Type{column.Of(column.Integer)}}
	keyed := func(keys ...int64) column.Frame {
		return column.Frame{Len: len(keys), Key: []*column.Vector{column.FromInts(layout.Key[0], keys)}}
	}
	keys := Ranges{{0, 2*fileRows - 1}}.list(0, 2*fileRows)
	check(t, tb.Commit(ctx, tb.Head(), must(tb.Replace(ctx, tb.Head(), layout, must(tb.WriteRows(ctx, layout, keyed(keys...)))))))
	stored := must(tb.store.List(ctx, ""))
	u := tb.NewUpdate(ctx, tb.Head())
	check(t, u.Write(keyed(5, -1), true))
	if _, err := u.Finish(ctx); !errors.Is(err, ErrMissingRows) || !slices.Equal(must(tb.store.List(ctx, "")), stored) {
		t.Errorf("removing an absent row gave %v and left %v", err, must(tb.store.List(ctx, "")))
	}
	u = tb.NewUpdate(ctx, tb.Head())
	check(t, u.Write(keyed(fileRows-1, fileRows), true))
	check(t, tb.Commit(ctx, tb.Head(), must(u.Finish(ctx))))
	var got []int64
	check(t, tb.Everything(tb.Head()).Read(ctx, Selection{Layout: layout}, func(f column.Frame, _ bool) error {
		got = append(got, f.Key[0].Ints...)
		return nil
	}))
	if !slices.Equal(got, slices.Delete(keys, fileRows-1, fileRows+1)) || len(tb.Head().Files) != 2 {
		t.Errorf("got %d rows in %d files", len(got), len(tb.Head().Files))
	}
}

func TestRetype(t *testing.T) {
	ctx, tb := t.Context(), newTable(t)
	as := func(typ column.Type) Layout { return Layout{Columns: column.Schema{{Name: "n", Type: typ}}} }
	integer := column.Of(column.Integer)
	p := tb.NewPacker(ctx, as(integer))
	for _, n := range []int64{7, 8, 9, 1e18} {
		check(t, p.Add(parquet.EncodeGroup(1, []*column.Vector{column.FromInts(integer, []int64{n})}), nil, nil))
		p.Cut()
	}
	files := must(p.Finish())
	stored := must(tb.store.List(ctx, ""))
	var misfit *MisfitError
	if _, err := tb.Retype(ctx, files, as(column.DecimalOf(18, 2))); !errors.As(err, &misfit) || misfit.Value.Ints[0] != 1e18 {
		t.Errorf("got %v", err)
	}
	if !slices.Equal(must(tb.Retype(ctx, files, as(integer))), files) || !slices.Equal(must(tb.store.List(ctx, "")), stored) {
		t.Error("a failed or needless change wrote files")
	}
	wide := as(column.DecimalOf(38, 2))
	files = must(tb.Retype(ctx, files, wide))
	var got []byte
	check(t, tb.Scan(ctx, files, Selection{Layout: wide, NoKey: true}, func(f column.Frame) error {
		got = append(f.Columns[0].AppendText(got, 0), ' ')
		return nil
	}))
	if string(got) != "7 8 9 1000000000000000000 " || !slices.Equal(must(tb.FileColumns(ctx, files[0])), wide.Columns) {
		t.Errorf("got %s", got)
	}
}
