package mysql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/connectortest"
	"sluice/connectors/mysql"
	"sluice/internal/column"
	"sluice/internal/testenv"
)

type server struct {
	testenv.Database
	db     *sql.DB
	tables atomic.Int32
}

func TestMariaDB(t *testing.T) {
	s := &server{Database: testenv.MariaDB(t)}
	var err error
	if s.db, err = sql.Open("mysql", s.dsn()+"?multiStatements=true&time_zone=%27%2B00%3A00%27&sql_mode=%27ALLOW_INVALID_DATES%27"); err != nil {
		t.Fatal(err)
	}
	defer s.db.Close()
	t.Run("contract", s.contract)
	t.Run("every type", s.everyType)
	t.Run("wrapped queries", s.wrappedQueries)
	t.Run("keys use their index", s.keys)
	t.Run("zero dates as keys", s.zeroKeys)
	t.Run("identity", s.identity)
	t.Run("writes are refused", s.writes)
	t.Run("failure midway", s.failureMidway)
	t.Run("a query is stopped", s.stopped)
}

func (s *server) dsn() string {
	return fmt.Sprintf("%s:%s@tcp(%s)/test", s.User, s.Password, s.Address)
}
func (s *server) url() string {
	return fmt.Sprintf("mysql://%s:%s@%s/test", s.User, s.Password, s.Address)
}

func (s *server) exec(t *testing.T, format string, args ...any) {
	t.Helper()
	if _, err := s.db.Exec(fmt.Sprintf(format, args...)); err != nil {
		t.Fatal(err)
	}
}

func (s *server) number(t *testing.T, query string) (n int) {
	t.Helper()
	if err := s.db.QueryRow(query).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func (s *server) define(sluice *connectortest.Server, query, others string) {
	sluice.T.Helper()
	sluice.Define("connections: {c: {type: mysql, url: %q}}\ndatasets: {d: {source: {connection: c, query: %q, %s}}}", s.url(), query, others)
}

func (s *server) client(t *testing.T, query string) connectors.RowReader {
	return mysql.Open(t, s.url()+"?ssl-mode=DISABLED", query, 0)
}

// read returns the first column as text, and the last frame.
func (s *server) read(t *testing.T, query, key string, from *connectors.Bound) (values []string, last connectors.Rows, err error) {
	err = s.client(t, query).Read(t.Context(), connectors.Request{Key: key, From: from, Emit: func(rows connectors.Rows) error {
		for i := range rows.Len {
			values = append(values, string(rows.Columns[0].AppendText(nil, i)))
		}
		last = rows
		return nil
	}})
	return values, last, err
}

type table struct {
	*server
	t    *testing.T
	name string
}

func (b table) Settings(edit int) string {
	return fmt.Sprintf(`query: "select * from %s where %d = %[2]d"`, b.name, edit)
}

func (b table) Delete(id int64) { b.exec(b.t, "delete from %s where id = %d", b.name, id) }

func (b table) Put(rows ...connectortest.Row) {
	var values []string
	for _, r := range rows {
		at := "null"
		if !r.At.IsZero() {
			at = r.At.Format("'2006-01-02 15:04:05.000000'")
		}
		values = append(values, fmt.Sprintf("(%d, '%s', %s, '%s', '%s')", r.ID, r.Day, at, r.Code, r.Note))
	}
	b.exec(b.t, "replace into %s values %s", b.name, strings.Join(values, ","))
}

func (s *server) contract(t *testing.T) {
	s.exec(t, "grant select on test.* to reader identified by 'p@ss/word'")
	connectortest.Rows(t, connectortest.Fixture{
		Connection:  fmt.Sprintf("{type: mysql, url: %q}", s.url()),
		Rotated:     fmt.Sprintf(`{type: mysql, url: "reader@tcp(%s)/test?parseTime=true", password: p@ss/word}`, s.Address),
		Wrong:       fmt.Sprintf(`{type: mysql, url: "sluice:%s@tcp(%s)/test"}`, connectortest.Secret, s.Address),
		Unreachable: fmt.Sprintf(`{type: mysql, url: "mysql://sluice:%s@%s/test"}`, connectortest.Secret, testenv.ClosedPort(t)),
		Lists:       true,
		NewSource: func(t *testing.T) connectortest.Source {
			name := fmt.Sprint("t", s.tables.Add(1))
			s.exec(t, "create table %s (id bigint primary key, day date, at datetime(6), code varchar(9), note text)", name)
			return table{s, t, name}
		},
	})
}

func (s *server) everyType(t *testing.T) {
	nines := strings.Repeat("9", 35)
	cases := [][3]string{
		{"tinyint(1)", "3", "3"}, {"tinyint unsigned", "255", "255"}, {"smallint", "-32768", "-32768"}, {"mediumint", "-8388608", "-8388608"},
		{"int unsigned", "4294967295", "4294967295"}, {"bigint", "-9223372036854775808", "-9223372036854775808"},
		{"bigint unsigned", "18446744073709551615", "18446744073709551615"},
		{"decimal(6,2)", "-1234.50", "-1234.5"}, {"decimal(8,2) zerofill", "1.25", "1.25"}, {"decimal(18,0)", "100", "100"},
		{"decimal(38,3)", nines + ".999", nines + ".999"}, {"decimal(65,30)", "12345678901.5", "12345678901.5"},
		{"decimal(65,30)", nines + "." + nines[:30], `"` + nines + "." + nines[:30] + `"`}, {"decimal(65,0)", "1" + strings.Repeat("0", 60), `"1` + strings.Repeat("0", 60) + `"`},
		{"float", "0.1", "0.1"}, {"float", "1234567.5", "1234567.5"}, {"double", "0.30000000000000004", "0.30000000000000004"}, {"double", "1e-300", "1e-300"},
		{"bit(1)", "1", "1"}, {"bit(12)", "2748", "2748"}, {"bit(64)", "18446744073709551615", "18446744073709551615"}, {"year", "2155", "2155"},
		{"date", "'9999-12-31'", `"9999-12-31"`}, {"date", "'0001-01-01'", `"0001-01-01"`},
		{"date", "'0000-00-00'", "null"}, {"date", "'2020-02-31'", "null"}, {"datetime", "'2020-00-00 01:00:00'", "null"},
		{"datetime(6)", "'9999-12-31 23:59:59.999999'", `"9999-12-31T23:59:59.999999Z"`}, {"datetime", "'1969-12-31'", `"1969-12-31T00:00:00Z"`},
		{"timestamp(3) null", "'2020-05-01 12:00:00.125'", `"2020-05-01T12:00:00.125Z"`},
		{"time", "'-838:59:59'", `"-838:59:59"`}, {"time(6)", "'01:02:03.000004'", `"01:02:03.000004"`},
		{"enum('a','b')", "'b'", `"b"`}, {"set('a','b')", "'b,a'", `"a,b"`}, {"json", `'{"a": 1}'`, `"{\"a\": 1}"`},
		{"char(5)", "'00725'", `"00725"`}, {"varchar(9)", "''", `""`}, {"text charset latin1", "'é€'", `"é€"`}, {"longtext charset utf8mb4 collate utf8mb4_bin", "'😀'", `"😀"`},
		{"binary(3)", "x'00ff'", `"\\x00ff00"`}, {"varbinary(3)", "''", `"\\x"`}, {"longblob", "x'c328'", `"\\xc328"`},
		{"point", "point(1, 2)", `"\\x000000000101000000000000000000f03f0000000000000040"`},
		{"uuid", "'6f9619ff-8b86-d011-b42d-00c04fc964ff'", `"6f9619ff-8b86-d011-b42d-00c04fc964ff"`}, {"inet6", "'::1'", `"::1"`},
	}
	var columns, values []string
	for i, c := range cases {
		columns, values = append(columns, fmt.Sprintf("c%d %s", i, c[0])), append(values, c[1])
	}
	s.exec(t, "create table types (%s); insert into types values (%s); insert into types values ()", strings.Join(columns, ","), strings.Join(values, ","))
	sluice := connectortest.Start(t)
	s.define(sluice, "select *, null as nothing from types", "")
	warnings, rows := sluice.Pull("d")[0].Warnings, sluice.All("d")
	for i, c := range cases {
		if name := fmt.Sprint("c", i); string(rows[0][name]) != c[2] || string(rows[1][name]) != "null" {
			t.Errorf("%s %s arrives as %s, and null as %s", c[0], c[1], rows[0][name], rows[1][name])
		}
	}
	if len(warnings) != 3 || !strings.HasPrefix(warnings[0], `1 values of "c24" were no date`) {
		t.Errorf("the warnings are %q", warnings)
	}

	s.define(sluice, "select cast(if(seq < 20000, seq, 18446744073709551615) as unsigned) a, cast(if(seq < 20000, 0.5, repeat('9', 40)) as decimal(65,2)) b from seq_1_to_20000", "")
	sluice.Pull("d")
	rows = sluice.All("d")
	if got := fmt.Sprintf("%s %s %s %s", rows[0]["a"], rows[0]["b"], rows[19999]["a"], rows[19999]["b"]); got != `1 "0.5" 18446744073709551615 "`+nines+`99999"` {
		t.Errorf("columns that widen in a later frame give %s", got)
	}
}

func (s *server) wrappedQueries(t *testing.T) {
	s.exec(t, "create table w (Id int); insert into w values (1), (2), (3), (4)")
	for query, want := range map[string]string{
		"select * from w; -- all":                                                             "2 3 4",
		"select * from w # it's all":                                                          "2 3 4",
		"select * from w where id = 1 or id = 3":                                              "3",
		"select * from w order by id limit 3":                                                 "2 3",
		"select id from w where id < 3 union select 9 order by 1;":                            "2 9",
		"with a as (select id from w where '?' <> ';') select * from a union all select null": " 2 3 4",
	} {
		got, last, err := s.read(t, query, "ID", &connectors.Bound{Kind: column.Integer, Text: "2"})
		if i := slices.Index(got, "0"); i >= 0 && last.Columns[0].IsNull(i) {
			got[i] = ""
		}
		if slices.Sort(got); err != nil || strings.Join(got, " ") != want || !last.Filtered {
			t.Errorf("%s gives %q, %v", query, got, err)
		}
	}
	if got, _, err := s.read(t, "select * from w order by id desc", "", nil); fmt.Sprint(got) != "[4 3 2 1]" {
		t.Errorf("with no key, the order is %v, %v", got, err)
	}
	for query, want := range map[string]string{
		"select id as updated from w":  `"updated"`,
		"select * from nonesuch":       "nonesuch",
		"select id, id from w":         "Duplicate column",
		"select * from w where id > ?": "has a parameter",
		"select point(1, 2) as updatd": "no order",
	} {
		if _, _, err := s.read(t, query, "updatd", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", query, err)
		}
	}
}

func (s *server) keys(t *testing.T) {
	const reads = "select sum(variable_value) from information_schema.global_status where variable_name in ('handler_read_next', 'handler_read_rnd_next')"
	number := func(text string) connectors.Bound { return connectors.Bound{Kind: column.Integer, Text: text} }
	word := func(text string) connectors.Bound { return connectors.Bound{Kind: column.Text, Text: text} }
	day := time.Date(2020, 1, 4998, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		kind, value string
		from        connectors.Bound
	}{
		{"int", "seq", number("4998")},
		{"bigint unsigned", "18446744073709540000 + seq", number("18446744073709544998")},
		{"decimal(50,2)", "seq + 0.5", number("4998")},
		{"double", "seq", number("4998")},
		{"float", "seq", number("4998")},
		{"bit(16)", "seq", number("4998")},
		{"date", "'2019-12-31' + interval seq day", connectors.Bound{Kind: column.Date, Time: day}},
		{"timestamp null", "'2019-12-31' + interval seq day", connectors.Bound{Kind: column.Timestamp, Time: day}},
		{"varchar(9)", "concat(if(seq % 2, 'É', 'é'), lpad(seq, 5, 0))", word("é04998")},
		{"time", "sec_to_time(seq)", word("01:23:18")},
		{"binary(2)", "unhex(hex(seq + 60000))", word(`\xfde6`)},
	} {
		s.exec(t, "create or replace table k (n int primary key, k %s, pad text, index (k)); insert into k select seq, %s, '' from seq_1_to_5000; analyze table k", c.kind, c.value)
		before := s.number(t, reads)
		got, _, err := s.read(t, "select * from k", "k", &c.from)
		if read := s.number(t, reads) - before; fmt.Sprint(got) != "[4998 4999 5000]" || read > 2500 {
			t.Errorf("by %s, %d rows were read to give %.60s, %v", c.kind, read, fmt.Sprint(got), err)
		}
	}
}

func (s *server) zeroKeys(t *testing.T) {
	s.exec(t, "create table z (id int, at datetime); insert into z values (1, '2020-05-01')")
	sluice := connectortest.Start(t)
	s.define(sluice, "select * from z", "key_column: at")
	sluice.Pull("d")
	s.exec(t, "insert into z values (2, '0000-00-00')")
	sluice.Pull("d")
	if sluice.Pull("d"); sluice.Describe("d").Rows != 2 {
		t.Errorf("the rows are %s", sluice.All("d"))
	}
}

func (s *server) identity(t *testing.T) {
	s.exec(t, "create table pair (a int, b int, at int, primary key (b, a))")
	for query, want := range map[string]string{
		"select * from test.`pair` p where a > 0": "[b a]",
		"select at, A, pair.b from pair":          "[b a]",
		"select at, a, 1 as b from pair":          "[]",
	} {
		if _, last, err := s.read(t, query, "at", nil); err != nil || fmt.Sprint(last.Identity) != want {
			t.Errorf("%s gives %v, %v", query, last.Identity, err)
		}
	}
}

func (s *server) writes(t *testing.T) {
	s.exec(t, "create table kept (n int); insert into kept values (1); create sequence counter")
	s.exec(t, "create function wipe() returns int begin delete from kept; return 1; end")
	for query, want := range map[string]string{
		"delete from kept":           "one SELECT",
		"select 1; delete from kept": "one SELECT",
		"select 1 /*! into @n */":    "syntax",
		"select wipe()":              "READ ONLY",
		"select nextval(counter)":    "READ ONLY",
	} {
		if _, _, err := s.read(t, query, "", nil); err == nil || !strings.Contains(err.Error(), want) || s.number(t, "select count(*) from kept") != 1 {
			t.Errorf("%s gives %v", query, err)
		}
	}
}

func (s *server) failureMidway(t *testing.T) {
	sluice := connectortest.Start(t)
	s.define(sluice, "select 1 as n", "")
	sluice.Pull("d")
	s.define(sluice, "select seq as n, (select 1 from seq_1_to_2 b where a.seq > 40000) as m from seq_1_to_50000 a", "")
	if cause := sluice.PullFails("d"); !strings.Contains(cause, "more than 1 row") || sluice.Describe("d").Rows != 1 {
		t.Errorf("the cause is %q", cause)
	}

	const query = "select seq as doomed from seq_1_to_100000000"
	killed := false
	err := s.client(t, query).Read(t.Context(), connectors.Request{Emit: func(connectors.Rows) error {
		if !killed {
			s.exec(t, "kill %d", s.number(t, "select id from information_schema.processlist where info = '"+query+"'"))
		}
		killed = true
		return nil
	}})
	if err == nil {
		t.Error("a connection that ends among the rows is no failure")
	}
}

func (s *server) stopped(t *testing.T) {
	const busy = "select count(*) as busy from seq_1_to_100000000000 where crc32(seq) = 1"
	await := func(want int) {
		for start := time.Now(); s.number(t, "select count(*) from information_schema.processlist where info like 'select count(*) as busy%'") != want; time.Sleep(10 * time.Millisecond) {
			if time.Since(start) > 20*time.Second {
				t.Fatalf("there never were %d such queries", want)
			}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, done := s.client(t, busy), make(chan error, 1)
	go func() { done <- c.Read(ctx, connectors.Request{}) }()
	await(1)
	if cancel(); !errors.Is(<-done, context.Canceled) {
		t.Error("a cancelled read gives another error")
	}
	await(0)

	c = mysql.Open(t, s.url(), busy, time.Second)
	if err := c.Read(t.Context(), connectors.Request{}); err == nil || !strings.Contains(err.Error(), "sent nothing for 1s") {
		t.Errorf("a silent server gives %v", err)
	}
	await(0)

	enough := errors.New("enough")
	c = s.client(t, "select * from seq_1_to_100000000000")
	if err := c.Read(t.Context(), connectors.Request{Emit: func(connectors.Rows) error { return enough }}); !errors.Is(err, enough) {
		t.Errorf("a preview gives %v", err)
	}
}
