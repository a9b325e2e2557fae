package sqlrows

import (
	"database/sql/driver"
	"fmt"
	"io"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/internal/column"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		syntax      Syntax
		given, want string // want is empty if it is refused
	}{
		{MySQL, " /* a */ select ';' ; -- b\n# c", "select ';'"},
		{MySQL, `select 'it\'s )', 1--1`, `select 'it\'s )', 1--1`},
		{MySQL, "select 1 /*! + 1 */", "select 1 /*! + 1 */"},
		{MySQL, "(select 1) union (select 2);;", "(select 1) union (select 2)"},
		{MySQL, "with recursive a (n) as (select 1) select * from a", "with recursive a (n) as (select 1) select * from a"},
		{TransactSQL, `;select 'c:\', [a]];] from #t /* /* */ ' */`, `select 'c:\', [a]];] from #t`},
		{MySQL, "select 1; select 2", ""},
		{MySQL, "select 1) a, (select 2", ""},
		{MySQL, "select 'a", ""},
		{MySQL, "select (1", ""},
		{MySQL, "-- nothing", ""},
		{MySQL, "with", ""},
		{TransactSQL, "select * into b from a", ""},
		{TransactSQL, "with a as (select 1 n) delete t select 1", ""},
	} {
		if q, err := c.syntax.Parse(c.given); q.Text != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q gives %q, %v", c.given, q.Text, err)
		}
	}
}

func TestSoleTable(t *testing.T) {
	for query, want := range map[string]string{
		"select * from t": "{ t [*]}",
		"select x.*, 1 + a from [s].[t]]] as x where a in (select 1)": "{s t] [*]}",
		"select a, b as id, t.c, f(d) from t order by a, b":           "{ t [a c]}",
		"select * from t, u":                     "",
		"select * from t join u on a = b":        "",
		"select * from f(1)":                     "",
		"select * from (select 1) t":             "",
		"select a from t where b group by a":     "",
		"select a from t where b union select 1": "",
		"with t as (select 1) select * from t":   "",
	} {
		q, err := TransactSQL.Parse(query)
		if table, found := q.soleTable(); err != nil || found != (want != "") || found && fmt.Sprint(table) != want {
			t.Errorf("%s gives %v, %v, %v", query, table, found, err)
		}
	}
}

// repeated is a result with one binary column.
type repeated struct {
	driver.Rows
	value []byte
	left  int
}

func (*repeated) Columns() []string                                 { return []string{"a"} }
func (*repeated) ColumnTypeDatabaseTypeName(int) string             { return "" }
func (*repeated) ColumnTypePrecisionScale(int) (_, _ int64, _ bool) { return }

func (r *repeated) Next(values []driver.Value) error {
	if values[0], r.left = r.value, r.left-1; r.left < 0 {
		return io.EOF
	}
	return nil
}

func TestFramesAreBounded(t *testing.T) {
	for size, n := range map[int]int{1: 40_000, 100_000: 100} {
		total, want := 0, `\x`+strings.Repeat("00", size)
		reading := func(Column) Reading { return Of(column.Of(column.Text), AddHex) }
		err := pour(&repeated{value: make([]byte, size), left: n}, reading, connectors.Request{}, func(rows connectors.Rows) error {
			v := rows.Columns[0]
			if total += rows.Len; rows.Len > frameRows || len(v.Data) > frameBytes+len(want) || v.Len > 0 && string(v.Bytes(v.Len-1)) != want {
				t.Errorf("a frame has %d rows in %d bytes", rows.Len, len(v.Data))
			}
			return nil
		})
		if err != nil || total != n {
			t.Errorf("%d rows of %d came: %v", total, n, err)
		}
	}
}
