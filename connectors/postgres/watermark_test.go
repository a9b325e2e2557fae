package postgres_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sluice/internal/testenv"
)

// wantIDs wants each id from 1 to last once.
func (s sluice) wantIDs(dataset string, last int) {
	s.T.Helper()
	counts := make([]int, last+1)
	for id := range strings.FieldsSeq(s.values(dataset, "id")) {
		n, err := strconv.Atoi(id)
		check(s.T, err)
		counts[n]++
	}
	for id := 1; id <= last; id++ {
		if counts[id] != 1 {
			s.T.Fatalf("%s has the id %d %d times", dataset, id, counts[id])
		}
	}
}

func (s sluice) idle(dataset string) {
	s.T.Helper()
	equal(s.T, "batches of an idle pull of "+dataset, len(s.Pull(dataset)), 0)
}

func TestHalfAMillionRowsOnOneDay(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Run("CREATE TABLE t AS SELECT id, date '2020-05-01' AS day FROM generate_series(1, 500000) id")
	s := startSluice(t, "postgres", db)
	s.source("d", "select * from t", "day")
	s.Pull("d")
	db.Run("INSERT INTO t VALUES (500001, '2020-05-01')")
	equal(t, "new rows", s.Pull("d")[0].RowCount, 1)
	s.idle("d")
	s.wantIDs("d", 500001)
}

func TestTransactionThatCommitsLate(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		db.Run("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY (START 41) PRIMARY KEY, at timestamptz DEFAULT now())")
		slow, s := db.Server.Connect(t, db.Name), startSluice(t, kind, db)
		s.source("id", "select * from t", "id")
		s.source("at", "select * from t", "at")
		pull := func(want string) {
			for _, name := range []string{"id", "at"} {
				s.Pull(name)
				equal(t, "by "+name, s.values(name, "id"), want)
			}
		}
		slow.Run("BEGIN; INSERT INTO t DEFAULT VALUES")
		db.Run("INSERT INTO t DEFAULT VALUES")
		pull("42")
		slow.Run("COMMIT")
		pull("42 41")
		pull("42 41")
	})
}

// Each key is pulled after it is inserted, and must come once.
func TestAwkwardKeys(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		db.Run("CREATE TYPE stage AS ENUM ('one', 'two', 'three'); CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE DOMAIN staged AS stage")
		s := startSluice(t, kind, db)
		for i, c := range [][]string{
			{"smallint", "-32768", "-32767", "32767"},
			{"positive", "1", "2"},
			{"bigint", "-9223372036854775808", "9223372036854775806", "9223372036854775807"},
			{"numeric", "1", "1.5", "1e30", "1000000000000000000000000000001", "1e50", "1" + strings.Repeat("0", 49) + "1", "NaN"},
			{"numeric(38,0)", strings.Repeat("9", 37) + "8", strings.Repeat("9", 38)},
			{"real", "1.0000001e12", "1.0000001e12", "3.4028235e38", "3.4028235e38"},
			{"float8", "0.1", "1e300", "1e300", "Infinity"},
			{"timestamp", "0001-01-01", "0001-01-01 00:00:01", "2020-05-01 00:00:00.5000004", "2020-05-01 00:00:00.5000008", "infinity", "2020-05-02"},
			{"date", "0001-01-01", "0001-01-01", "9999-12-31", "2020-05-01"},
			{`text COLLATE "und-x-icu"`, "a", "B", "c", "it's"},
			{"stage", "one", "two", "three"},
			{"staged", "one", "two", "three"},
		} {
			if c[0] == "staged" && kind == "redshift" {
				continue // it has neither domains nor enums
			}
			name, lookback := fmt.Sprint("t", i), ""
			if strings.HasPrefix(c[0], "stage") || strings.HasPrefix(c[0], "text") {
				lookback = ", lookback: 0"
			}
			db.Run(fmt.Sprintf("CREATE TABLE %s (id serial PRIMARY KEY, k %s)", name, c[0]))
			s.source(name, "select * from "+name, "k"+lookback)
			for n, key := range c[1:] {
				db.Run(fmt.Sprintf("INSERT INTO %s (k) VALUES ($$%s$$)", name, key))
				s.Pull(name)
				s.idle(name)
				s.wantIDs(name, n+1)
			}
		}
	})
}

// The local store writes each object in its temporary folder first, so it fails while that is a file.
func TestStoreFailsAfterAThirdOfTheRows(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Run(`CREATE TABLE t AS SELECT id FROM generate_series(1, 300) id; SELECT pg_advisory_lock(1)`)
	s := startSluice(t, "postgres", db)
	s.source("d", `select id, repeat('x', 100000) as filler, case when id = 101 then pg_advisory_xact_lock(1)::text end as gate from t`, "id")
	failed := make(chan error, 1)
	go func() {
		_, err := s.Refresh(t.Context(), "d", false)
		failed <- err
	}()
	eventually(t, db, "SELECT count(*) = 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
	found, _ := filepath.Glob(filepath.Join(s.Settings.Data, "*", ".tmp"))
	if len(found) != 1 {
		t.Fatalf("the store's temporary folders are %q", found)
	}
	check(t, os.RemoveAll(found[0]))
	check(t, os.WriteFile(found[0], nil, 0o600))
	db.Run("SELECT pg_advisory_unlock(1)")
	if <-failed == nil {
		t.Fatal("the pull did not fail")
	}
	equal(t, "rows after the failure", s.Describe("d").Rows, 0)
	check(t, os.Remove(found[0]))
	check(t, os.Mkdir(found[0], 0o700))
	s.Pull("d")
	s.idle("d")
	s.wantIDs("d", 300)
}

func TestReplaceFailsMidway(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		db.Run("CREATE TABLE t AS SELECT id, 1 AS n FROM generate_series(1, 3) id")
		s := startSluice(t, kind, db)
		s.source("d", "select id, 1 / n, case when n < 0 then pg_terminate_backend(pg_backend_pid()) end from t", "")
		s.Pull("d")
		db.Run("INSERT INTO t SELECT id, 1 FROM generate_series(4, 100000) id")
		for n, cause := range map[int]string{0: "division by zero", -1: "terminating connection"} {
			db.Run(fmt.Sprintf("DELETE FROM t WHERE id = 0; INSERT INTO t VALUES (0, %d)", n))
			if got := s.PullFails("d"); !strings.Contains(got, cause) {
				t.Errorf("the cause is %q", got)
			}
			equal(t, "rows", s.values("d", "id"), "1 2 3")
		}
		db.Run("TRUNCATE t")
		s.Pull("d")
		equal(t, "rows of an empty source", s.values("d", "id"), "")
	})
}
