package sqlserver_test

import (
	"context"
	"fmt"
	"math"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"sluice/connectors/connectortest"
	"sluice/internal/testenv"
)

func connection(password, address string) string {
	return fmt.Sprintf(`{type: sqlserver, url: "sqlserver://me:%s@%s?database=shop"}`, password, address)
}

type source struct {
	*mock
	*table
	name string
}

func (m *mock) source(fields ...field) source {
	if fields == nil {
		fields = []field{{"id", "2608"}, {"day", "28"}, {"at", "2a07"}, {"code", "a76400" + collation}, {"note", nvarchar}}
	}
	s := source{mock: m, table: &table{fields: fields, rows: map[int64][]cell{}}}
	m.locked(func() {
		s.name = fmt.Sprint("t", len(m.tables))
		m.tables[s.name] = s.table
	})
	return s
}

func (s source) Settings(edit int) string {
	return fmt.Sprintf(`query: "select * from %s where %d = %[2]d"`, s.name, edit)
}

func (s source) Delete(id int64)             { s.locked(func() { delete(s.rows, id) }) }
func (s source) set(id int64, cells ...cell) { s.locked(func() { s.rows[id] = cells }) }

func datetime2(t time.Time) cell {
	if t.IsZero() {
		return cell{wire: []byte{0}}
	}
	return cell{sized(1, clock(t), date(t)), t.Format("2006-01-02T15:04:05.0000000")}
}

func (s source) Put(rows ...connectortest.Row) {
	for _, r := range rows {
		day, _ := time.Parse(time.DateOnly, r.Day)
		s.set(r.ID, cell{sized(1, number(r.ID, 8)), fmt.Sprintf("%020d", r.ID)}, cell{sized(1, date(day)), r.Day},
			datetime2(r.At), cell{sized(2, []byte(r.Code)), r.Code}, word(r.Note))
	}
}

func (s source) sluice(t *testing.T, others string) *connectortest.Server {
	sluice := connectortest.Start(t)
	sluice.Define("connections: {c: %s}\ndatasets: {d: {source: {connection: c, %s, %s}}}", connection("right", s.address), s.Settings(0), others)
	return sluice
}

func TestContract(t *testing.T) {
	m := startMock(t)
	connectortest.Rows(t, connectortest.Fixture{
		Connection: connection("right", m.address),
		Rotated:    fmt.Sprintf(`{type: sqlserver, url: "sqlserver://me@%s?database=shop", password: right-too}`, m.address),
		Wrong:      connection(connectortest.Secret, m.address), Unreachable: connection(connectortest.Secret, testenv.ClosedPort(t)),
		NewSource: func(*testing.T) connectortest.Source { return m.source() }, Lists: true,
	})
}

func TestEveryType(t *testing.T) {
	last := time.Date(9999, 12, 31, 23, 59, 59, 999_999_900, time.UTC)
	noon := time.Date(1969, 5, 1, 12, 0, 0, 0, time.UTC)
	short := func(digits string) []byte { return sized(1, unhex(digits)) }
	cases := []struct {
		name, info string
		wire       []byte
		want       string
	}{
		{"tinyint", "2601", short("ff"), "255"},
		{"int", "38", number(-2147483648, 4), "-2147483648"},
		{"bigint", "2608", sized(1, number(math.MaxInt64, 8)), "9223372036854775807"},
		{"null", "2604", []byte{0}, "null"},
		{"bit", "6801", short("01"), "true"},
		{"decimal", "6a112604", short("00" + "ffffffff3f228a097ac4865aa84c3b4b"), "-" + strings.Repeat("9", 34) + ".9999"},
		{"numeric", "6c050502", short("01" + "05000000"), "0.05"},
		{"money", "6e08", short("00000080" + "00000000"), "-922337203685477.5808"},
		{"smallmoney", "7a", number(-12345, 4), "-1.2345"},
		{"real", "3b", number(int64(math.Float32bits(0.1)), 4), "0.1"},
		{"real or null", "6d04", sized(1, number(int64(math.Float32bits(0.1)), 4)), "0.1"},
		{"float", "6d08", sized(1, number(int64(math.Float64bits(1e-300)), 8)), "1e-300"},
		{"date", "28", short("000000"), `"0001-01-01"`},
		{"smalldatetime", "6f04", sized(1, number(1, 2), number(61, 2)), `"1900-01-02T01:01:00Z"`},
		{"datetime", "6f08", sized(1, number(-53690, 4), number(299, 4)), `"1753-01-01T00:00:00.997Z"`},
		{"datetime2", "2a07", datetime2(last).wire, `"9999-12-31T23:59:59.999999Z"`},
		{"datetimeoffset", "2b07", sized(1, clock(noon), date(noon), number(9*60, 2)), `"1969-05-01T12:00:00Z"`},
		{"time", "2907", sized(1, clock(last)), `"23:59:59.9999999"`},
		{"guid", "2410", short("ff19966f868b11d0b42d00c04fc964ff"), `"6F9619FF-8B86-D011-B42D-00C04FC964FF"`},
		{"rowversion", "ad0800", sized(2, unhex("00000000000007d1")), `"\\x00000000000007d1"`},
		{"varbinary max", "a5ffff", chunked(unhex("00ff")), `"\\x00ff"`},
		{"varchar", "a70a00" + collation, sized(2, unhex("e980")), `"é€"`},
		{"nvarchar max", "e7ffff" + collation, chunked(ucs2("😀")), `"😀"`},
		{"empty", nvarchar, sized(2), `""`},
		{"xml", "f100", chunked(ucs2("<a/>")), `"<a/>"`},
		{"variant int", "62501f0000", sized(4, unhex("3800"), number(7, 4)), `"7"`},
		{"variant text", "62501f0000", sized(4, unhex("e707"+collation+"8000"), ucs2("1.50")), `"1.50"`},
		{"variant binary", "62501f0000", sized(4, unhex("a502"+"0200"+"3132")), `"\\x3132"`},
	}
	var fields []field
	var cells []cell
	for _, c := range cases {
		fields, cells = append(fields, field{c.name, c.info}), append(cells, cell{wire: c.wire})
	}
	s := startMock(t).source(fields...)
	s.set(1, cells...)
	sluice := s.sluice(t, "")
	warnings, row := sluice.Pull("d")[0].Warnings, sluice.All("d")[0]
	for _, c := range cases {
		if got := string(row[c.name]); got != c.want {
			t.Errorf("%s arrives as %s, not %s", c.name, got, c.want)
		}
	}
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0], `1 values of "datetime2" had a seventh decimal`) {
		t.Errorf("the warnings are %q", warnings)
	}
	if !strings.Contains(s.history(), "ELSE [variant int] END AS [variant int]") {
		t.Errorf("the server is not asked to write variants out: %s", s.history())
	}
}

func wantPull(sluice *connectortest.Server, rows int64) {
	sluice.T.Helper()
	if sluice.Pull("d"); sluice.Describe("d").Rows != rows {
		sluice.T.Fatalf("there are %d rows, not %d", sluice.Describe("d").Rows, rows)
	}
}

func TestKeysWithinOneMicrosecond(t *testing.T) {
	s := startMock(t).source(field{"at", "2a07"})
	sluice := s.sluice(t, "key_column: AT, lookback: 0")
	for n := int64(1); n <= 2; n++ {
		s.set(n, datetime2(time.Date(2020, 5, 1, 12, 0, 0, 500_000_000+400*int(n), time.UTC)))
		wantPull(sluice, n)
		wantPull(sluice, n)
	}
}

func TestRowversionAsKey(t *testing.T) {
	s := startMock(t).source(field{"version", "ad0800"})
	sluice := s.sluice(t, "key_column: version, lookback: 1")
	for n, version := range []string{"00000000000000fe", "0000000000000100", "00000000000000ff", "0100000000000000"} {
		s.set(int64(n), cell{sized(2, unhex(version)), version})
		wantPull(sluice, int64(n+1))
	}
	if wantPull(sluice, 4); !strings.Contains(s.history(), "WHERE [version] >= @p1 OR [version] IS NULL ORDER BY [version]") {
		t.Errorf("the server saw %s", s.history())
	}
}

func TestWritesAreRefusedAndReadsRolledBack(t *testing.T) {
	s := startMock(t).source()
	sluice := s.sluice(t, "")
	for _, query := range []string{"delete from t0", "select * into t1 from t0", "select 1; drop table t0", "with a as (select * from t0) delete from a", "exec wipe"} {
		if _, err := sluice.PreviewSource(t.Context(), "c", fmt.Appendf(nil, "{query: %q}", query), 1); err == nil || s.history() != "" {
			t.Errorf("%s gives %v, and the server saw %s", query, err, s.history())
		}
	}
	if sluice.Pull("d"); !regexp.MustCompile(`^begin\nSELECT TOP \(0\) .*\nselect .*\nrollback$`).MatchString(s.history()) {
		t.Errorf("the server saw %s", s.history())
	}
}

func TestFailureMidway(t *testing.T) {
	s := startMock(t).source(field{"note", nvarchar})
	sluice := s.sluice(t, "timeout: 2s")
	s.set(0, word("old"))
	wantPull(sluice, 1)
	for n := range int64(20000) {
		s.set(n, word("new"))
	}
	for fault, want := range map[string]string{"error": "Divide by zero", "hang up": "connection was lost", "silence": "sent nothing for 2s"} {
		s.locked(func() { s.fault = fault })
		if cause := sluice.PullFails("d"); !strings.Contains(cause, want) || sluice.Describe("d").Rows != 1 {
			t.Errorf("%s gives %q", fault, cause)
		}
	}
}

func TestCancellingStopsTheQuery(t *testing.T) {
	s := startMock(t).source()
	s.locked(func() { s.fault = "silence" })
	sluice := s.sluice(t, "")
	await := func(end string) {
		for start := time.Now(); !strings.HasSuffix(s.history(), end); time.Sleep(5 * time.Millisecond) {
			if time.Since(start) > 20*time.Second {
				t.Fatalf("the server saw only %s", s.history())
			}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = sluice.PreviewSource(ctx, "c", []byte("{"+s.Settings(0)+"}"), 1) }()
	await("0 = 0")
	cancel()
	await("attention")
}

func TestServerThatNeverAnswers(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	sluice := connectortest.Start(t)
	sluice.Define("connections: {c: %s}", connection("right", listener.Addr().String()))
	if err := sluice.TestConnection(t.Context(), "c"); err == nil || !strings.Contains(err.Error(), "no answer in 10s") {
		t.Errorf("it gives %v", err)
	}
}
