package connectortest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice/internal/wire"
)

// Row is a row of a source with the columns id, day (a date), at (a timestamp), code (text) and note.
type Row struct {
	ID   int64
	Day  string    // 2020-05-01
	At   time.Time // null if zero
	Code string
	Note string
}

// Source is a source of Rows that starts empty.
type Source interface {
	// Settings returns the source's settings as the inside of a YAML flow mapping, such as `query: "select …"`.
	// Each edit is written differently, and gives the same rows.
	Settings(edit int) string
	// Put inserts rows, or replaces those with the same id.
	Put(rows ...Row)
	Delete(id int64)
}

// Fixture is a server that a connector of rows reads.
type Fixture struct {
	// These are YAML flow mappings. Rotated has other credentials that work, Wrong has Secret in
	// place of right ones, and Unreachable has Secret and a closed port on loopback.
	Connection, Rotated, Wrong, Unreachable string
	// NewSource may be called by parallel tests.
	NewSource func(t *testing.T) Source
	// Lists says that listing the connection shows each source.
	Lists bool
}

// Secret is the wrong password, which no answer or log may have.
const Secret = "hunter2-Zx81"

// trial is one case of the contract: the dataset d, through the connection c.
type trial struct {
	*Server
	Source
	fixture Fixture
}

func (c trial) define(key, others string, edit int) string {
	c.T.Helper()
	if key != "" {
		key = ", key_column: " + key
	}
	return c.Define("connections: {c: %s}\ndatasets: {d: {source: {connection: c, %s%s}, %s}}", c.fixture.Connection, c.Source.Settings(edit), key, others)
}

var may = time.Date(2020, 5, 1, 12, 0, 0, 0, time.UTC)

// row has keys that rise with its id, but for the day.
func row(id int64, note string) Row {
	return Row{id, "2020-05-01", may.Add(time.Duration(id) * time.Second), fmt.Sprintf("c%05d", id), note}
}

// pull refreshes, and wants the rows in any order, as "1a 2b".
func (c trial) pull(want string) []wire.Batch {
	c.T.Helper()
	batches := c.Pull("d")
	c.want(want)
	return batches
}

func (c trial) want(want string) {
	c.T.Helper()
	var got []string
	for _, r := range c.All("d") {
		got = append(got, strings.Trim(string(r["id"]), `"`)+strings.Trim(string(r["note"]), `"`))
	}
	slices.SortFunc(got, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	if strings.Join(got, " ") != want {
		c.T.Fatalf("the dataset has %.300s, want %.300s", strings.Join(got, " "), want)
	}
}

func (c trial) idle() {
	c.T.Helper()
	before := c.Describe("d")
	if batches := c.Pull("d"); len(batches) > 0 || c.Describe("d").Rows != before.Rows {
		c.T.Fatalf("an idle pull made the batches %v", batches)
	}
}

// Rows runs the contract of a connector of rows with a key column.
func Rows(t *testing.T, fixture Fixture) {
	for name, test := range rowCases {
		t.Run(name, func(t *testing.T) { test(trial{Start(t), fixture.NewSource(t), fixture}) })
	}
	for _, key := range []string{"id", "day", "at", "code"} {
		for name, test := range keyCases {
			t.Run(name+" by "+key, func(t *testing.T) { test(trial{Start(t), fixture.NewSource(t), fixture}, key) })
		}
	}
}

var keyCases = map[string]func(c trial, key string){
	"late rows, ties and a restart": func(c trial, key string) {
		c.define(key, "", 0)
		c.idle()
		c.Put(row(42, "a"), row(99, "a"))
		c.pull("42a 99a")
		c.Put(row(41, "b"), row(100, "b"))
		c.Restart()
		c.pull("41b 42a 99a 100b")
		c.idle()
	},
	"an update or a deleted batch does not come again": func(c trial, key string) {
		c.define(key, "", 0)
		c.Put(row(1, "a"), row(2, "a"))
		first := c.pull("1a 2a")
		c.Put(row(1, "b"), row(3, "b"))
		c.Delete(2)
		c.pull("1a 2a 3b")
		_, err := c.ChangeBatches(c.T.Context(), "d", "delete", []int64{first[0].ID})
		c.Must(err)
		c.pull("3b")
	},
	"a merge takes an update": func(c trial, key string) {
		c.define(key, "update: merge, primary_key: [id]", 0)
		c.Put(row(1, "a"), row(2, "a"))
		c.pull("1a 2a")
		for _, note := range []string{"b", "a"} {
			c.Put(row(1, note))
			c.pull("1" + note + " 2a")
		}
		c.idle()
	},
	"a row at a time, far beyond the lookback": func(c trial, key string) {
		c.define(key, "", 0)
		var want []string
		for step := range int64(3) {
			var rows []Row
			for id := 1 + 1500*step; id <= 1500*(step+1); id++ {
				r := row(id, "")
				r.Day, r.Note = may.AddDate(0, 0, int(id/400)).Format(time.DateOnly), "a"
				rows, want = append(rows, r), append(want, strconv.FormatInt(id, 10)+"a")
			}
			c.Put(rows...)
			c.pull(strings.Join(want, " "))
		}
		c.idle()
	},
}

var rowCases = map[string]func(c trial){
	"a null key": func(c trial) {
		c.define("at", "", 0)
		c.Put(row(1, "a"))
		c.pull("1a")
		c.Put(Row{ID: 2, Day: "2020-05-01", Code: "x", Note: "a"})
		c.pull("1a 2a")
		c.idle()
	},
	"a row in the future": func(c trial) {
		c.define("at", "", 0)
		future := row(2, "a")
		future.At = time.Date(2091, 1, 1, 0, 0, 0, 0, time.UTC)
		c.Put(row(1, "a"), future)
		c.pull("1a 2a")
		c.Put(row(5000, "a"))
		c.pull("1a 2a 5000a")
		c.idle()
	},
	"no lookback still finds ties": func(c trial) {
		c.define("at, lookback: 0", "", 0)
		tie := row(10, "a")
		c.Put(tie)
		c.pull("10a")
		tie.ID = 11
		c.Put(tie, row(1, "late"))
		c.pull("10a 11a")
		c.define("at, lookback: 1h", "", 0)
		c.idle()
	},
	"edits": func(c trial) {
		c.define("id", "", 0)
		c.Put(row(1, "a"), row(5000, "a"))
		c.pull("1a 5000a")
		if warnings := c.Define("connections: {c: %s}", c.fixture.Rotated); warnings != "" {
			c.T.Errorf("new credentials give the warning %q", warnings)
		}
		c.idle()
		if warnings := c.define("id", "", 1); !strings.Contains(warnings, "--full") {
			c.T.Errorf("an edited source gives the warning %q", warnings)
		}
		c.Put(row(5001, "b"))
		c.pull("1a 5000a 5001b")
		c.define("at", "", 1)
		c.Put(row(5002, "c"))
		c.pull("1a 5000a 5001b 5002c")
		c.idle()
		c.Put(row(1, "d"))
		_, err := c.Refresh(c.T.Context(), "d", true)
		c.Must(err)
		c.want("1d 5000a 5001b 5002c")
		c.idle()
	},
	"a primary key that is set, renamed or an alias": func(c trial) {
		c.define("day", "", 0)
		c.Put(row(1, "a"), row(2, "a"))
		c.pull("1a 2a")
		for i, others := range []string{"primary_key: [CODE]", "primary_key: [ref], columns: [{name: ref, aliases: [code]}]", ""} {
			c.define("day", others, 0)
			c.Put(row(1, strconv.Itoa(i)))
			c.idle()
		}
		c.Put(row(3, "a"))
		c.pull("1a 2a 3a")
	},
	"replace": func(c trial) {
		c.define("", "", 0)
		c.Put(row(1, "a"))
		c.pull("1a")
		c.Put(row(1, "b"))
		c.pull("1b")
		c.define("id", "", 0)
		c.pull("1b")
		c.define("", "", 0)
		c.Delete(1)
		c.pull("")
	},
	"add without a key": func(c trial) {
		if warnings := c.define("", "update: add", 0); !strings.Contains(warnings, "key_column") {
			c.T.Errorf("the warning is %q", warnings)
		}
		c.Put(row(1, "a"))
		c.pull("1a")
		c.pull("1a 1a")
	},
	"newest": func(c trial) {
		c.define("id", "update: newest", 0)
		c.Put(row(1, "a"))
		c.pull("1a")
		c.Put(row(2, "a"))
		c.pull("2a")
		c.pull("")
	},
	"a key column that is not there": func(c trial) {
		c.define("nonesuch", "", 0)
		c.Put(row(1, "a"))
		if cause := c.PullFails("d"); !strings.Contains(cause, "nonesuch") {
			c.T.Errorf("the cause is %q", cause)
		}
	},
	"test, list and preview": func(c trial) {
		ctx := c.T.Context()
		c.define("", "", 0)
		c.Put(row(1, "a"), row(2, "a"), row(3, "a"))
		c.Must(c.TestConnection(ctx, "c"))
		listed, err := c.ListConnection(ctx, "c")
		if c.Must(err); c.fixture.Lists && len(listed) == 0 {
			c.T.Error("nothing is listed")
		}
		preview, err := c.PreviewSource(ctx, "c", []byte("{"+c.Source.Settings(0)+"}"), 2)
		if c.Must(err); len(preview.Rows) != 2 || len(preview.Columns) < 5 || c.Describe("d").Version != 0 {
			c.T.Errorf("the preview is %s under %v", preview.Rows, preview.Columns)
		}
	},
	"failures": func(c trial) {
		c.define("", "", 0)
		c.Put(row(1, "a"))
		c.pull("1a")
		c.WantFailures(c.fixture.Wrong, c.fixture.Unreachable)
		c.want("1a")
		c.define("", "", 0)
		if c.pull("1a"); c.Describe("d").Error != "" {
			c.T.Error("the error stays after a pull that worked")
		}
	},
}

// WantFailures gives the connection c each of some definitions that have Secret, and wants the
// dataset d to fail without showing that.
func (s *Server) WantFailures(connections ...string) {
	s.T.Helper()
	for _, connection := range connections {
		s.Define("connections: {c: %s}", connection)
		tested := s.TestConnection(s.T.Context(), "c")
		definitions, err := s.Definitions(s.T.Context())
		s.Must(err)
		if shown := fmt.Sprintln(s.PullFails("d"), s.Describe("d"), tested, string(definitions), s.Log()); tested == nil || strings.Contains(shown, Secret) {
			s.T.Errorf("with %s, this is shown: %s", connection, shown)
		}
	}
}
