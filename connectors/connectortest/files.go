package connectortest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/internal/wire"
)

// Folder is a place for files that starts empty.
type Folder struct {
	// These are YAML flow mappings. Each of Failing cannot work, and has Secret if it takes a secret.
	Connection string
	Failing    []string
	// Source returns a source's settings as the inside of a flow mapping. If it is nil, they are the path alone.
	Source func(path string) string

	// Put writes a file, and gives it the time if it can. Any goroutine may call it.
	Put    func(name string, content []byte, modified time.Time)
	Remove func(name string)
	// Sent, if set, returns how many bytes the server has sent so far; see Meter.
	Sent func() int64
}

// FileFixture is a server that a connector of files reads.
type FileFixture struct {
	NewFolder func(*Server) Folder
	// OneFile says that a source names one file: there is no pattern, no listing and no settle.
	OneFile bool
	// Whole says that parts of a file cannot be read alone.
	Whole bool
}

// Files runs the contract of a connector of files.
func Files(t *testing.T, fixture FileFixture) {
	groups := []map[string]func(*fileTrial){fileCases, parquetCases}
	if !fixture.OneFile {
		groups = append(groups, patternCases, parquetPatternCases)
	}
	for _, cases := range groups {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) {
				s := Start(t)
				test(&fileTrial{Server: s, Folder: fixture.NewFolder(s), fixture: fixture, clock: may})
			})
		}
	}
}

// fileTrial is one case of the contract: the dataset d, through the connection c.
type fileTrial struct {
	*Server
	Folder
	fixture FileFixture
	clock   time.Time
}

func (c *fileTrial) source(path string) string {
	if c.Source != nil {
		return c.Source(path)
	}
	return fmt.Sprintf("path: %q", path)
}

// define pauses the dataset, so that only the case pulls.
func (c *fileTrial) define(path, settings, others string) string {
	c.T.Helper()
	return c.Define("connections: {c: %s}\ndatasets: {d: {schedule: '@every 24h', paused: true, source: {connection: c, %s, %s}, %s}}",
		c.Connection, c.source(path), settings, others)
}

// write gives each file a time of its own, long ago.
func (c *fileTrial) write(name string, content []byte) {
	c.clock = c.clock.Add(time.Minute)
	c.Put(name, content, c.clock)
}

// put writes rows such as "1a 2b" as CSV.
func (c *fileTrial) put(name, rows string) { c.write(name, csvOf(rows)) }

func csvOf(rows string) []byte {
	text := []byte("id,note\n")
	for row := range strings.FieldsSeq(rows) {
		note := strings.TrimLeft(row, "0123456789")
		text = fmt.Appendf(text, "%s,%s\n", strings.TrimSuffix(row, note), note)
	}
	return text
}

func (c *fileTrial) want(rows string) {
	c.T.Helper()
	trial{Server: c.Server}.want(rows)
}

// pull refreshes, and wants the rows in any order, and the new batches by the ends of their names, if any are given.
func (c *fileTrial) pull(rows string, names ...string) []wire.Batch {
	c.T.Helper()
	batches := c.Pull("d")
	c.want(rows)
	for i, name := range names {
		if len(batches) != len(names) || !strings.HasSuffix(batches[i].Name, name) {
			c.T.Fatalf("the pull made the batches %v, want %v", batches, names)
		}
	}
	return batches
}

func (c *fileTrial) full(rows string) {
	c.T.Helper()
	_, err := c.Refresh(c.T.Context(), "d", true)
	c.Must(err)
	c.want(rows)
}

// idle wants a pull to commit nothing.
func (c *fileTrial) idle() {
	c.T.Helper()
	before := c.Describe("d").Version
	if batches := c.Pull("d"); len(batches) > 0 || c.Describe("d").Version != before {
		c.T.Fatalf("an idle pull made the batches %v, and took the version from %d to %d", batches, before, c.Describe("d").Version)
	}
}

func (c *fileTrial) fails(causes ...string) {
	c.T.Helper()
	got := c.PullFails("d")
	for _, cause := range causes {
		if !strings.Contains(got, cause) {
			c.T.Errorf("the cause is %q, which lacks %q", got, cause)
		}
	}
}

// sends wants the server to send no more than some bytes, where that can be told.
func (c *fileTrial) sends(most int, during func()) {
	c.T.Helper()
	if c.Sent == nil {
		during()
		return
	}
	before := c.Sent()
	if during(); c.Sent()-before > int64(most) {
		c.T.Errorf("the server sent %d bytes, want at most %d", c.Sent()-before, most)
	}
}
