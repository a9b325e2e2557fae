package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sluice/internal/testenv"
	"sluice/internal/wire"
)

// mirrored is a server with the connection pg.
type mirrored struct {
	server
	db testenv.PostgresDatabase
}

func serveMirrored(t *testing.T, definitions string, args ...string) mirrored {
	t.Helper()
	db := testenv.Postgres(t)
	return mirrored{serve(t, fmt.Sprintf("connections: {pg: {type: postgres, url: %q}}\n", db.URL)+definitions, args...), db}
}

func (s server) exportCall(name, action string) {
	s.t.Helper()
	answer := s.do(http.MethodPost, "/v1/exports/"+name+"/"+action, "")
	equal(s.t, "status of "+string(answer.Body), answer.Status, http.StatusOK)
}

func (s server) exportStatus(name string) wire.Delivery {
	s.t.Helper()
	return decode[wire.Delivery](s.t, string(s.get("/v1/exports/"+name).Body))
}

func (s server) wantExportToFail(name string, details ...string) {
	s.t.Helper()
	wantProblem(s.t, s.do(http.MethodPost, "/v1/exports/"+name+"/run", ""), http.StatusBadGateway, details...)
	contains(s.t, s.exportStatus(name).Error, details...)
}

// wantMirror waits until a table of the database has a table's columns, and its rows as PostgreSQL reads them from JSON.
func (m mirrored) wantMirror(name, into string) {
	m.t.Helper()
	m.wait()
	columns := []string{"_sluice_key"}
	for _, c := range m.table(name).Columns {
		columns = append(columns, c.Name)
	}
	slices.Sort(columns)
	rows := strings.ReplaceAll(strings.TrimSpace(readFile(m.t, m.export(name, "ndjson"))), "\n", ",")
	eventually(m.t, func() string {
		names, err := m.db.Try(`SELECT attname FROM pg_attribute WHERE attrelid = '` + into + `'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY 1`)
		got, _ := m.db.Try(`SELECT to_jsonb(t) - '_sluice_key' FROM ` + into + ` t ORDER BY 1`)
		want, failed := m.db.Try(`SELECT to_jsonb(t) - '_sluice_key' FROM jsonb_populate_recordset(NULL::` + into + `, $j$[` + rows + `]$j$) t ORDER BY 1`)
		return unless(err == nil && failed == nil && slices.Equal(names, columns) && slices.Equal(got, want),
			"%s has %v %.300s, want %v %.300s (%v, %v); exports: %s", into, names, fmt.Sprint(got), columns, fmt.Sprint(want), err, failed, m.get("/v1/exports").Body)
	})
}

func (m mirrored) wantQuery(query string, want ...string) {
	m.t.Helper()
	equal(m.t, query, m.db.Run(query), want)
}

func TestMirrorFollowsEachKindOfChange(t *testing.T) {
	t.Parallel()
	m := serveMirrored(t, `
datasets: {d: {}, people: {update: merge, primary_key: [id]}}
views: {v: {from: d, steps: [{aggregate: {by: [note], columns: {rows: count(*), most: max(id)}}}], hidden: [most]}}
exports:
  d: {table: d, connection: pg, into: d}
  v: {table: v, connection: pg, into: public.My View}
  people: {table: people, connection: pg, into: people}`)
	same := func() {
		t.Helper()
		m.wantMirror("d", "d")
		m.wantMirror("v", `"My View"`)
	}
	first := m.upload("d", "a.ndjson", `{"id":1,"n":5,"note":"a\tb\\N\r\n\\.","ok":true,"day":"2026-03-04","at":"2026-03-04T05:06:07.000008Z","tags":[1,"\\"],"f":1e-300,"later":null}`)
	same()
	m.wantQuery(`SELECT string_agg(atttypid::regtype::text, ',' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'd'::regclass AND attnum > 0`,
		"numeric,numeric,text,boolean,date,timestamp with time zone,jsonb,double precision,text,bytea")
	m.db.Run(`CREATE INDEX mine ON d (n); CREATE VIEW ids AS SELECT id FROM d; GRANT SELECT ON d TO PUBLIC`)
	untouched := m.db.Run("SELECT xmin FROM d WHERE id = 1")

	var long strings.Builder // a key that no index entry holds
	for i := range 4000 {
		fmt.Fprint(&long, i*i*7919%10007)
	}
	second := m.upload("d", "b.ndjson", `{"id":2,"n":12345678901234567890.123456789,"note":"`+long.String()+`","extra":""}`)
	same()
	m.wantQuery("SELECT xmin FROM d WHERE id = 1", untouched...)
	for _, step := range []func(){
		func() { m.upload("d", "c.ndjson", `{"id":3,"later":7,"day":"2026-03-04T01:00:00Z"}`) },
		func() { m.change("d", "suspend", second.ID) },
		func() { m.change("d", "unsuspend", second.ID) },
		func() { m.change("d", "delete", first.ID) },
		func() { m.patchColumns("d", `{"rename":{"n":"amount"}}`) },
		func() { m.upload("d", "d.ndjson", `{"id":4,"amount":"many"}`) },
		func() { m.patchColumns("d", `{"add":[{"name":"blank","type":"date"}]}`) },
		func() { m.patchColumns("d", `{"remove":["ok"]}`) },
		func() { m.apply(`views: {v: {from: d, steps: [{filter: id > 2}, {select: [id, amount]}]}}`) },
	} {
		step()
		same()
	}
	m.wantQuery(`SELECT count(*), pg_get_indexdef('mine'::regclass, 1, true), has_table_privilege('public', 'd', 'SELECT') FROM ids`, "3|amount|t")

	m.upload("people", "a.csv", "id,score\n1,1\n2,2\n")
	m.wantMirror("people", "people")
	newer := m.upload("people", "b.csv", "id,score\n2,1e-300\n3,3\n")
	m.wantMirror("people", "people")
	m.change("people", "suspend", newer.ID)
	m.wantMirror("people", "people")
}

const mirrorOfD = "datasets: {d: {}}\nexports: {x: {table: d, connection: pg, into: d}}"

func TestMirrorIsRebuiltAfterDamage(t *testing.T) {
	t.Parallel()
	m := serveMirrored(t, mirrorOfD)
	first := m.upload("d", "a.csv", "id,a\n1,x\n2,y\n")
	m.upload("d", "b.csv", "id,a\n3,x\n4,y\n")
	for _, damage := range []string{"DROP TABLE d", "TRUNCATE d", "DELETE FROM d", "ALTER TABLE d DROP a", "DROP TABLE d; CREATE TABLE d (a text)"} {
		m.exportCall("x", "run")
		m.db.Run(damage)
		m.exportCall("x", "run")
		m.wantMirror("d", "d")
	}
	m.db.Run("DELETE FROM d WHERE id IN (1, 3)")
	m.change("d", "delete", first.ID)
	m.wantMirror("d", "d")
	m.db.Run("TRUNCATE d")
	check(t, m.Restart())
	m.wantMirror("d", "d")
	m.db.Run("UPDATE d SET a = 'wrong'")
	m.exportCall("x", "replay")
	m.wantMirror("d", "d")
}

func TestMirrorReadersSeeWholeVersions(t *testing.T) {
	t.Parallel()
	m := serveMirrored(t, strings.Replace(mirrorOfD, "d: {}", "d: {update: replace}", 1))
	const rows = 30000
	for round := range 3 {
		m.upload("d", "a.csv", "round,pad\n"+strings.Repeat(fmt.Sprintf("%d,%s\n", round, strings.Repeat("x", 200)), rows))
		if round != 1 {
			m.exportCall("x", map[int]string{0: "run", 2: "replay"}[round])
		}
		eventually(t, func() string {
			done := m.exportStatus("x").Status == "ready"
			m.wantQuery("SELECT count(*), count(DISTINCT round) FROM d", fmt.Sprint(rows, "|1"))
			return unless(done, "still running")
		})
		m.wantQuery("SELECT DISTINCT round FROM d", fmt.Sprint(round))
	}
}

func TestMirrorTakesOnlyWhatIsItsOwn(t *testing.T) {
	t.Parallel()
	m := serveMirrored(t, "datasets: {d: {}}")
	m.upload("d", "a.csv", "id\n1\n")
	m.db.Run("CREATE TABLE full_up AS SELECT 7::numeric id; CREATE TABLE unfit (id text); CREATE VIEW seen AS SELECT 1")
	for into, why := range map[string]string{"full_up": "Sluice did not make it", "unfit": "does not fit", "seen": "not a plain table", "no.d": `schema "no" does not exist`} {
		m.apply("exports: {x: {table: d, connection: pg, into: " + into + "}}")
		m.wantExportToFail("x", why)
	}
	m.wantQuery("SELECT * FROM full_up", "7")
	m.apply(mirrorOfD)
	m.wantMirror("d", "d")
	m.apply("exports: {rival: {table: d, connection: pg, into: public.d}}")
	m.wantExportToFail("rival", `belongs to the export "x"`)

	other := serve(t, fmt.Sprintf("connections: {pg: {type: postgres, url: %q}}\n", m.db.URL)+mirrorOfD)
	other.upload("d", "a.csv", "id\n9\n")
	other.wantExportToFail("x", "of another Sluice")

	for _, path := range []string{"/v1/exports/rival", "/v1/exports/x", "/v1/tables/d"} {
		equal(t, path, m.do(http.MethodDelete, path, "").Status, http.StatusOK)
	}
	m.apply(mirrorOfD)
	m.upload("d", "a.csv", "name\nanew\n")
	m.wantMirror("d", "d")
}

func TestMirrorSaysWhatPostgresCannotHold(t *testing.T) {
	t.Parallel()
	m := serveMirrored(t, "datasets: {d: {}}")
	long := strings.Repeat("é", 40)
	var wide []string
	for i := range 1600 {
		wide = append(wide, fmt.Sprintf(`"c%d":1`, i))
	}
	define := func(name, row string) {
		m.apply(fmt.Sprintf("datasets: {%s: {}}\nexports: {%[1]s: {table: %[1]s, connection: pg, into: %[1]s}}", name))
		m.upload(name, "a.ndjson", "{"+row+"}")
	}
	for name, c := range map[string][2]string{
		"alike":   {`"` + long + `1":1,"` + long + `2":2`, "alike in the 63 bytes"},
		"nul":     {`"a":"x\u0000"`, `column "a" has a NUL`},
		"nuljson": {`"a":["\u0000"]`, `column "a"`},
		"wide":    {strings.Join(wide, ","), "has 1600 columns"},
	} {
		define(name, c[0])
		m.wantExportToFail(name, c[1])
		m.wantQuery("SELECT to_regclass('"+name+"') IS NULL", "t")
	}
	define("cut", `"`+long+`":1`)
	m.exportCall("cut", "run")
	m.db.Run("CREATE VIEW mine AS SELECT " + long + " FROM cut")
	m.upload("cut", "b.csv", long+"\nword\n")
	m.wantExportToFail("cut", "view mine depends on", "drop that")
	m.wantQuery("SELECT * FROM mine", "1")
	m.db.Run("DROP VIEW mine")
	m.exportCall("cut", "run")
	m.wantQuery("SELECT "+long+" FROM cut ORDER BY 1", "1", "word")
}

func TestMirrorCatchesUpAfterAnOutage(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"short": nil, "past keep-changes": {"--keep-changes", "1s", "--grace", "1s"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := serveMirrored(t, mirrorOfD, args...)
			first := m.upload("d", "a.csv", "id\n1\n")
			m.wantMirror("d", "d")
			reached, admin := m.table("d").Version, testenv.Postgres(t)
			admin.Run("ALTER DATABASE " + m.db.Name + " ALLOW_CONNECTIONS false")
			m.upload("d", "b.csv", "id\n2\n")
			m.change("d", "delete", first.ID)
			m.wantExportToFail("x", "not currently accepting connections")
			if args != nil {
				eventually(t, func() string {
					return unless(m.do(http.MethodGet, fmt.Sprint("/v1/tables/d/changes?from=", reached), "").Status == http.StatusGone, "the changes are still kept")
				})
			}
			admin.Run("ALTER DATABASE " + m.db.Name + " ALLOW_CONNECTIONS true")
			m.wantMirror("d", "d")
			eventually(t, func() string { return unless(m.exportStatus("x").Status == "ready", "not ready") })
		})
	}
}
