package postgres_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/internal/column"
	"sluice/internal/testenv"
)

func TestWrappedQueries(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		db.Run("CREATE TABLE t AS SELECT i AS id FROM generate_series(1, 4) i")
		for query, want := range map[string][2]string{
			"select * from t;":                                                      {"1 2 3 4", "3 4"},
			"-- first; \n select * from t -- last":                                  {"1 2 3 4", "3 4"},
			"select * from t /* a /* b; */ */ ; ; -- it's done\n":                   {"1 2 3 4", "3 4"},
			"select * from t where id = 1 or id = 4":                                {"1 4", "4"},
			"select * from t order by id desc limit 3":                              {"4 3 2", "4 3"},
			"select * from t where id < 2 union select 9 order by 1":                {"1 9", "9"},
			"with source as (select id + 1 as id from t) select * from source":      {"2 3 4 5", "3 4 5"},
			"(select id, -id as id, 0 as c1 from t where id in (2, 3))":             {"2|-2|0 3|-3|0", "3|-3|0"},
			`select 3 as "ID", ';''--%s' as "a;""b", E'\';', $x$;$$$x$ as a$b$ ;--`: {"3|;'--%s|';|;$$", "3|;'--%s|';|;$$"},
			"select nullif(id, 1) as id from t":                                     {" 2 3 4", " 3 4"},
		} {
			for i, from := range []*connectors.Bound{nil, {Kind: column.Integer, Text: "3"}} {
				got, err := frames(t.Context(), newClient(kind, db.URL, query), connectors.Request{Key: "id", From: from})
				equal(t, fmt.Sprint(query, " from ", from, ", with the error ", err), strings.Join(lines(got), " "), want[i])
			}
		}
		wide, err := frames(t.Context(), newClient(kind, db.URL, "select 1"+strings.Repeat(", 2", 200)), connectors.Request{})
		check(t, err)
		equal(t, "a wide row", lines(wide), []string{"1" + strings.Repeat("|2", 200)})
		s := startSluice(t, kind, db)
		s.source("d", "select 1 as n, 2 as n", "")
		s.Pull("d")
		equal(t, "columns of one name", s.values("d", "n")+s.values("d", "n_2"), "12")
		_, err = frames(t.Context(), newClient(kind, db.URL, "select 1 as updated_at"), connectors.Request{Key: "updatd_at"})
		wantError(t, err, `"updated_at"`)
	})
}

func TestWritesAreRefused(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		db.Run(`CREATE TABLE t AS SELECT 1 AS id; CREATE SEQUENCE s;
			CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING id'`)
		for query, cause := range map[string]string{
			"delete from t returning id":                             "must be a SELECT",
			" -- nothing":                                            "must be a SELECT",
			"select 1; commit; delete from t":                        "one statement",
			"with d as (delete from t returning id) select * from d": "data-modifying",
			"select * into other from t":                             "no columns",
			"select wipe()":                                          "read-only",
			"select nextval('s')":                                    "read-only",
			"select set_config('transaction_read_only', 'off', true), wipe()": "before any query",
			"select 1) a, (select 2": "syntax error",
			"select 1 /* open":       "unterminated",
			"select $1::int":         "no parameters",
			// Redshift's backslash hides this semicolon from Sluice, but not from this server.
			`select '\'; delete from t; --'`: map[string]string{"postgres": "one statement", "redshift": "multiple commands"}[kind],
		} {
			_, err := frames(t.Context(), newClient(kind, db.URL, query), connectors.Request{})
			wantError(t, err, cause)
		}
		equal(t, "the source", db.Run("SELECT count(*), nextval('s'), to_regclass('other') FROM t"), []string{"1|1|"})
		_, err := startSluice(t, kind, db).Apply(t.Context(), []byte("datasets: {d: {source: {connection: c, query: truncate t}}}"), false)
		wantError(t, err, "must be a SELECT")
	})
}

func TestBoundsUseTheIndex(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Run(`CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE DOMAIN code AS varchar(6) CHECK (length(VALUE) = 6)`)
	whole := func(text string) connectors.Bound { return connectors.Bound{Kind: column.Integer, Text: text} }
	text := func(text string) connectors.Bound { return connectors.Bound{Kind: column.Text, Text: text} }
	last := connectors.Bound{Kind: column.Timestamp, Time: time.Unix(19999, 0).UTC()}
	for i, c := range []struct {
		key  string
		from connectors.Bound
	}{
		{"(i - 30000)::smallint", whole("-10001")},
		{"i::bigint", whole("19999")},
		{"i::positive", whole("19999")},
		{"i::float8", whole("19999")},
		{"i::numeric(12,2)", whole("19999")},
		{"1e45 + i", whole("1" + strings.Repeat("0", 40) + "19999")},
		{"to_timestamp(i)", last},
		{"to_timestamp(i)::timestamp", last},
		{"date '1970-01-01' + i", connectors.Bound{Kind: column.Date, Time: time.Unix(19999*86400, 0).UTC()}},
		{"lpad(i::text, 6, '0')", text("019999")},
		{"lpad(i::text, 6, '0')::char(8)", text("019999")},
		{"lpad(i::text, 6, '0')::code", text("019999")},
		{"lpad(i::text, 32, '0')::uuid", text("00000000-0000-0000-0000-000000019999")},
		{"time '00:00' + i * interval '1 second'", text("05:33:19")},
		{"inet '10.0.0.0' + i", text("10.0.78.31")},
	} {
		// late fails if it is asked about an early row, as it is in a scan of the whole table.
		db.Run(fmt.Sprintf(`CREATE TABLE t%d AS SELECT i, %s AS k FROM generate_series(20000, 1, -1) i;
			INSERT INTO t%[1]d VALUES (20001, NULL); CREATE INDEX ON t%[1]d (k); ANALYZE t%[1]d`, i, c.key))
		db.Run(`CREATE OR REPLACE FUNCTION late(i int) RETURNS boolean STABLE COST 0.0001 LANGUAGE plpgsql
			AS 'BEGIN ASSERT i > 19000, ''the table was scanned''; RETURN true; END'`)
		for _, kind := range []string{"postgres", "redshift"} {
			got, err := frames(t.Context(), newClient(kind, db.URL, fmt.Sprintf("select * from t%d where late(i)", i)), connectors.Request{Key: "K", From: &c.from})
			if err != nil {
				t.Fatal(kind, c.key, err)
			}
			rows := got[0].Columns[0].Ints
			if c.from.Kind != column.Text {
				slices.Sort(rows)
			}
			equal(t, kind+" "+c.key, rows, []int64{19999, 20000, 20001})
		}
	}
	_, err := frames(t.Context(), newClient("postgres", db.URL, "select i, k + 0 as k from t1 where late(i)"), connectors.Request{Key: "k", From: new(whole("19999"))})
	wantError(t, err, "the table was scanned")
}

func TestIdentityIsThePrimaryKey(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Run("CREATE TABLE a (x int, k int, y int, PRIMARY KEY (y, x)); CREATE TABLE b (z int PRIMARY KEY)")
	for query, want := range map[string][]string{
		"select * from a":                           {"y", "x"},
		"select k, x as other, y, 1 as one from a":  {"y", "other"},
		"select k, x from a":                        nil,
		"select k, 1 as x, x, y from a":             nil,
		"select * from a, b":                        nil,
		"select * from a union all select * from a": nil,
	} {
		got, err := frames(t.Context(), newClient("postgres", db.URL, query), connectors.Request{Key: "k"})
		check(t, err)
		equal(t, query, got[0].Identity, want)
	}
}

func TestListedQueriesRun(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		db.Run(`CREATE SCHEMA "My Shop"; CREATE TABLE "My Shop"."a""b" AS SELECT 1 AS n; CREATE VIEW "order" AS SELECT 2 AS n`)
		listed, err := startSluice(t, kind, db).ListConnection(t.Context(), "c")
		check(t, err)
		var found []string
		for _, table := range listed {
			got, err := frames(t.Context(), newClient(kind, db.URL, table.Source["query"]), connectors.Request{})
			check(t, err)
			found = append(append(found, table.Name), lines(got)...)
		}
		equal(t, "tables", found, []string{`My Shop.a"b`, "1", "public.order", "2"})
	})
}
