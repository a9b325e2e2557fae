package delta

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"sluice/internal/column"
	"sluice/internal/store"
	"sluice/internal/table"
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

var layout = table.Layout{Columns: column.Schema{{Name: "n", Type: column.Of(column.Integer)}}, Key: []column.Type{column.Of(column.Integer)}}

type fixture struct {
	*testing.T
	table *table.Table
}

func newFixture(t *testing.T) fixture {
	return fixture{t, must(table.NewTables(must(store.OpenFolder(t.Context(), t.TempDir())), table.Keep{}).Get(t.Context(), "t"))}
}

func (x fixture) follower() *Follower { return newFollower("t", x.table, table.Keep{}, zap.NewNop()) }

// replace leaves the table with one new file, and has the followers pass.
func (x fixture) replace(action string, followers ...*Follower) {
	head := x.table.Head()
	values := []*column.Vector{column.FromInts(layout.Key[0], []int64{head.Version})}
	files := must(x.table.WriteRows(x.Context(), layout, column.Frame{Len: 1, Columns: values, Key: values}))
	e := &table.Entry{Action: action, Layout: &layout, Moves: table.MovesBetween(head.Files, files)}
	if action != table.ActionUpkeep {
		e.Change = table.Change{Removed: head.Files, Added: files}
	}
	check(x.T, x.table.Commit(x.Context(), head, e))
	for _, f := range followers {
		check(x.T, f.pass(x.Context()))
	}
}

// wantCurrent replays the log afresh, and returns it.
func (x fixture) wantCurrent() *deltaLog {
	x.Helper()
	l, head := &x.follower().log, x.table.Head()
	check(x.T, l.look(x.Context()))
	s := must(l.replay(x.Context()))
	if s.txn.Version != head.Version || len(s.files) != 1 || s.files[head.Files[0].Name] == nil {
		x.Fatalf("at version %d, the log shows %d with %v", head.Version, s.txn.Version, s.files)
	}
	return l
}

func TestRivalsWriteEachVersionOnce(t *testing.T) {
	x := newFixture(t)
	a, b := x.follower(), x.follower()
	for range 3 {
		x.replace(table.ActionRun, a, b)
		x.replace(table.ActionRun, b, a)
	}
	if l := x.wantCurrent(); l.version() != 5 {
		t.Errorf("six versions made the entries %v", l.entries)
	}
}

func TestOnlyUpkeepIsNoDataChange(t *testing.T) {
	x := newFixture(t)
	f := x.follower()
	x.replace(table.ActionRun, f)
	for action, want := range map[string]string{table.ActionUpkeep: `"dataChange":false`, table.ActionRun: `"dataChange":true`} {
		x.replace(action, f)
		if text := string(must(f.log.read(t.Context(), f.log.version())).encode()); strings.Count(text, want) != 2 {
			t.Errorf("%s wrote %s", action, text)
		}
	}
}

// stalling calls before ahead of its first Create.
type stalling struct {
	store.Store
	before func()
}

func (s *stalling) Create(ctx context.Context, key string, data []byte) error {
	if before := s.before; before != nil {
		s.before = nil
		before()
	}
	return s.Store.Create(ctx, key, data)
}

func TestASleeperLeavesNothingInTheClearedLog(t *testing.T) {
	t.Parallel()
	x := newFixture(t)
	sleeper, other := x.follower(), x.follower()
	x.replace(table.ActionRun, sleeper)
	sleeper.log.store = &stalling{sleeper.log.store, func() {
		check(t, other.pass(t.Context()))
		x.replace(table.ActionRun, other)
		time.Sleep(other.keep.Grace)
		check(t, other.pass(t.Context()))
		if !slices.Equal(other.log.entries, []int64{2}) {
			t.Errorf("clearing left %v", other.log.entries)
		}
	}}
	x.replace(table.ActionRun, sleeper)
	if l := x.wantCurrent(); !slices.Equal(l.entries, []int64{2}) {
		t.Errorf("the log has the entries %v", l.entries)
	}
	x.replace(table.ActionRun, sleeper)
	x.wantCurrent()
}

type counting struct {
	store.Store
	calls []string
}

func (c *counting) Get(ctx context.Context, key string) ([]byte, error) {
	c.calls = append(c.calls, key)
	return c.Store.Get(ctx, key)
}

func (c *counting) List(ctx context.Context, prefix string) ([]string, error) {
	c.calls = append(c.calls, prefix)
	return c.Store.List(ctx, prefix)
}

func TestStartingReadsNoCheckpointAndIdlingNothing(t *testing.T) {
	x := newFixture(t)
	f := x.follower()
	x.replace(table.ActionRun, f)
	x.replace(table.ActionRun, f)
	if len(x.wantCurrent().checkpoints) == 0 {
		t.Fatal("a removal brought no checkpoint")
	}
	f, reads := x.follower(), &counting{Store: x.table.Store()}
	f.log.store, f.keep.Grace = reads, time.Hour
	check(t, f.pass(t.Context()))
	if f.Position() != 2 || strings.Contains(strings.Join(reads.calls, " "), checkpointSuffix) {
		t.Errorf("it is at %d after reading %v", f.Position(), reads.calls)
	}
	reads.calls = nil
	if check(t, f.pass(t.Context())); len(reads.calls) > 0 {
		t.Errorf("an idle pass read %v", reads.calls)
	}
}

func TestADamagedLogIsMended(t *testing.T) {
	for _, suffix := range []string{entrySuffix, checkpointSuffix} {
		x := newFixture(t)
		f := x.follower()
		x.replace(table.ActionRun, f)
		x.replace(table.ActionRun, f)
		check(t, x.table.Store().Put(t.Context(), f.log.key(1, suffix), []byte("torn")))
		x.replace(table.ActionRun, x.follower())
		x.wantCurrent()
	}
}

func TestBoundsNeverCutIntoTheValues(t *testing.T) {
	doubles := column.New(column.Of(column.Double))
	doubles.AppendFloat(-0.1)
	doubles.AppendFloat(math.Inf(1))
	times := func(ends ...int64) *column.Vector { return column.FromInts(column.Of(column.Timestamp), ends) }
	for want, v := range map[string]*column.Vector{
		`"1969-12-31T23:59:59.999Z" "1970-01-01T00:00:00.002Z"`: times(-1, 1001),
		`"1970-01-01T00:00:00.001Z" "1970-01-01T00:00:00.002Z"`: times(1999, 2000),
		`"1970-01-01T00:00:00.000Z" `:                           times(0, 253402300799999999),
		`-0.1 `:                                                 doubles,
	} {
		if got := string(bound(v, 0)) + " " + string(bound(v, 1)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
