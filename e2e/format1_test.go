package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

const (
	format1     = "testdata/format1"
	format1Held = "id,customer,total,extra\n6,1,1000,x\n"
)

// keepAll lets nothing age out for 50 years.
var keepAll = []string{"--keep-changes", "438000h", "--grace", "438000h"}

// keptStore is what a fixture must give. It has shapes of its own, so that the API's can grow.
type keptStore struct {
	Hook, Token string
	Definitions json.RawMessage
	Tables      map[string]keptTable
}

type keptTable struct {
	Columns, Rows []string
	Batches       []keptBatch
}

type keptBatch struct {
	ID, Rows                  int64
	Name, Date, Source, State string
}

func (s server) keptTables() map[string]keptTable {
	s.t.Helper()
	all := map[string]keptTable{}
	for _, table := range decode[wire.Tables](s.t, string(s.get("/v1/tables").Body)).Tables {
		equal(s.t, table.Name+" "+table.Error, table.Status, "ready")
		var kept keptTable
		for _, c := range table.Columns {
			kept.Columns = append(kept.Columns, c.Name+":"+c.Type)
		}
		rows := "/v1/tables/" + table.Name + "/rows?format=csv"
		if table.Kind == "dataset" {
			rows += "&ids=true"
			for _, b := range s.batches(table.Name) {
				kept.Batches = append(kept.Batches, keptBatch{b.ID, b.RowCount, b.Name, b.Date.Format(time.RFC3339Nano), b.Source, b.State})
			}
		}
		kept.Rows = strings.Split(strings.TrimSpace(string(s.get(rows).Body)), "\n")
		all[table.Name] = kept
	}
	return all
}

// putSourceFile gives a file the time that the fixture remembers.
func putSourceFile(t *testing.T, folder, name, content string) {
	modified := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	check(t, os.Chtimes(writeFile(t, filepath.Join(folder, name), content), modified, modified))
}

func parquetOfIDs(t *testing.T, ids ...int64) string {
	rows := make([]struct {
		ID int64 `parquet:"id"`
	}, len(ids))
	for i, id := range ids {
		rows[i].ID = id
	}
	var file strings.Builder
	check(t, parquet.Write(&file, rows))
	return file.String()
}

// format1Options also returns what the subscription posts.
func format1Options(t *testing.T, data, files string, args ...string) (testserver.Options, <-chan string) {
	pages := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		pages <- string(body)
	}))
	t.Cleanup(receiver.Close)
	return testserver.Options{Dir: data, Args: append([]string{"--files", files}, args...), Env: []string{"SLUICE_SECRET_RECEIVER=" + receiver.URL}}, pages
}

// awaitDeltaLog waits until the Delta log has caught up with a table.
func (s server) awaitDeltaLog(name string) {
	s.t.Helper()
	eventually(s.t, func() string {
		table := s.table(name)
		return unless(deltaPosition(s.t, table.Location) == table.Version, "the Delta log of %s is behind", name)
	})
}

// TestFormat1StillOpens runs on a store in which nothing has expired, and on one in which all has
// that can. So the fixture's real age does not matter.
func TestFormat1StillOpens(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"kept": keepAll, "expired": hasty} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, data, files := decode[keptStore](t, readFile(t, format1+"/expected.json")), t.TempDir(), t.TempDir()
			check(t, os.CopyFS(filepath.Join(data, "store"), os.DirFS(format1+"/store")))
			putSourceFile(t, files, "drop-1.csv", "id\n1\n")
			putSourceFile(t, files, "keyed.parquet", parquetOfIDs(t, 1, 2, 3))
			deleted, err := filepath.Glob(filepath.Join(data, "store/tables/deleted*/*.parquet"))
			check(t, err)
			equal(t, "files of the deleted table", len(deleted), 1)
			options, pages := format1Options(t, data, files, args...)
			s := start(t, options)
			if s.wait(); name == "expired" {
				s.awaitTrim("orders", "customers", "sales", "by_region")
				s.awaitGone(deleted...)
			}
			s.awaitRun("ticks")
			equal(t, "definitions", decode[any](t, string(s.get("/v1/definitions").Body)), decode[any](t, string(want.Definitions)))
			equal(t, "tables", s.keptTables(), want.Tables)
			s.run("check")
			s.run("verify")
			s.goOnFromFormat1(want, pages, files)
			s.run("check")
			s.run("verify")
		})
	}
}

func (s server) goOnFromFormat1(want keptStore, pages <-chan string, files string) {
	t := s.t
	post := func(id, body string) string {
		return s.fate(receiptIn(t, s.ask(http.MethodPost, s.URL+want.Hook, body, idempotencyKey, id))).State
	}
	// Old ids are forgotten only when a new one lands, so these come first.
	equal(t, "an id in a page", post("in-a-page", `{"id":4}`), "duplicate")
	equal(t, "an id in the log", post("in-the-log", `{"id":5}`), "duplicate")
	post("new", `{"id":7,"customer":1,"total":0.01}`)
	s.wantCSV("by_region", "region,revenue", "North,20", "South,8", ",2")
	contains(t, receive(t, pages), `"snapshot":false`, `"op":"remove"`, "19.99")

	s.change("orders", "unsuspend", 2)
	s.wantCSV("by_region", "region,revenue", "North,120", "South,8", ",2")
	for _, view := range []string{"sales", "by_region"} {
		equal(t, "run of "+view, s.table(view).LastRun.Mode, "incremental")
	}

	held, err := s.HeldBatches(t.Context(), "orders")
	check(t, err)
	equal(t, "held batches", len(held), 1)
	equal(t, "original", s.run("batches", "original", "orders", encode(t, held[0].ID)), format1Held)
	s.run("held", "release", "orders", encode(t, held[0].ID), "--ignore", "extra")
	s.run("cell", "restore", "orders", "2", "total")
	s.change("customers", "suspend", 2) // which brings back the rows that it had replaced
	s.wantCSV("by_region", "region,revenue", "East,6", "North,1120", "West,2")
	equal(t, "sent rows", s.sortedLines("report"), s.sortedLines("by_region"))
	s.awaitDeltaLog("by_region")

	s.change("ticks", "delete", 1) // its row is in a compacted file
	equal(t, "rows of ticks", s.table("ticks").Rows, crowd-1)

	putSourceFile(t, files, "drop-2.csv", "id\n2\n")
	putSourceFile(t, files, "keyed.parquet", parquetOfIDs(t, 1, 2, 3, 4))
	s.run("refresh", "drops")
	s.run("refresh", "keyed")
	s.wantCSV("drops", "id", "1", "2")
	s.wantCSV("keyed", "id", "1", "2", "3", "4")
	equal(t, "the first file's batch", s.keptTables()["drops"].Batches[0], want.Tables["drops"].Batches[0])

	equal(t, "the old token", s.as(want.Token, http.MethodGet, "/v1/tables/by_region/rows", "").Status, http.StatusOK)
	equal(t, "the old token on another table", s.as(want.Token, http.MethodGet, "/v1/tables/orders/rows", "").Status, http.StatusForbidden)
}
