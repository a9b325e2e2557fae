package expr

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"sluice/internal/column"
	"sluice/internal/testenv"
)

const failedText = "FAILED"

// edgeTable has columns of different lengths repeated side by side, so that their values meet in many ways.
func edgeTable(t testing.TB) (column.Schema, column.Frame) {
	const rows = 60
	columns := []fixtureColumn{
		{"i", integerType, split("0|1|-1|7|NULL|-15|1000|9223372036854775807|-9223372036854775807|25|9007199254740993")},
		{"k", integerType, split("0|1|2|-1|NULL|3|-3|12|-8")},
		{"d", column.DecimalOf(18, 2), split("0|19.99|-7.55|NULL|0.5|-2.5|7|1234567890123.45")},
		{"w", column.DecimalOf(38, 4), split("123456789012345678901234.5678|NULL|-0.0001|7|-99999999999999999999.9999|0|2.5")},
		{"f", doubleType, split("0|2.5|-1.5|NULL|1e300|0.1|1000|3.5|-0.004|7|1e-300|123456.789|1e18")},
		{"s", textType, split("|a|héllo wörld|NULL|  pad |a,b,,c|12|-3.5|ABC|a%c|2024-02-29|日本語|true|aaa|1e3|2024-1-5 3:04:05|it's")},
		{"u", textType, split("a|l|NULL||,|%a%|_2")},
		{"b", booleanType, split("true|false|NULL|false|true")},
		{"dt", dateType, split("2024-01-31|1969-12-31|NULL|2000-02-29|2021-01-03|1900-03-01|2024-12-30")},
		{"ts", timestampType, split("2024-03-31 01:30:00|1969-12-31 23:59:59.999999|2000-01-01 00:00:00|NULL|2023-10-29 00:59:59.25|2024-01-31 12:00:00")},
		{"j", jsonType, split(`{"a":{"b":[1,2.5,"x\né"]},"n":null,"k y":"12"}|[1,[2,3],{"a":"]"}]|NULL|"text"|-4|null|{}|{"a":true,"0":[]}`)},
	}
	for c := range columns {
		values := columns[c].values
		for i := len(values); i < rows; i++ {
			columns[c].values = append(columns[c].values, values[i%len(values)])
		}
	}
	return tableOf(t, columns...)
}

// askDuckDB returns each row's answers as text, with nullText for a null and failedText for an error.
func askDuckDB(t *testing.T, schema column.Schema, frame column.Frame, sources []string) [][]string {
	var definitions, rows, outputs []string
	for _, field := range schema {
		definitions = append(definitions, field.Name+" "+strings.Replace(field.Type.String(), "integer", "bigint", 1))
	}
	for i := range frame.Len {
		var values []string
		for _, v := range frame.Columns {
			value := "'" + strings.ReplaceAll(string(v.AppendText(nil, i)), "'", "''") + "'"
			if v.IsNull(i) {
				value = "NULL"
			}
			values = append(values, value)
		}
		rows = append(rows, "("+strings.Join(values, ",")+")")
	}
	for i, source := range sources {
		// DuckDB 1.5.1 crashes if a row fails inside a TRY whose result is text.
		const output = "CASE WHEN try((%[1]s) IS NULL) IS NULL THEN '%[2]s' ELSE coalesce((%[1]s)::text, '%[3]s') END AS c%[4]d"
		outputs = append(outputs, fmt.Sprintf(output, source, failedText, nullText, i))
	}
	answer := testenv.DuckDB(t, fmt.Sprintf(`SET disabled_optimizers = 'common_subexpressions,expression_rewriter'; SET ieee_floating_point_ops = false; SET TimeZone = 'UTC';
		CREATE TABLE t (%s); INSERT INTO t VALUES %s; SELECT %s FROM t;`,
		strings.Join(definitions, ","), strings.Join(rows, ","), strings.Join(outputs, ",\n")))
	records, err := csv.NewReader(strings.NewReader(answer)).ReadAll()
	if err != nil || len(records) != frame.Len+1 {
		t.Fatalf("read DuckDB's answer: %d records, %v", len(records), err)
	}
	return records[1:]
}

// agree compares two answers by value.
func agree(t column.Type, got, want string) bool {
	switch {
	case got == want:
		return true
	case t.IsTime():
		a, aOK := parseTimestamp([]byte(got))
		b, bOK := parseTimestamp([]byte(want))
		return aOK && bOK && a == b
	case t.IsExact():
		a, aOK := parseNumber([]byte(got))
		b, bOK := parseNumber([]byte(want))
		return aOK && bOK && compareExact(a.value, a.scale, b.value, b.scale) == 0
	case t == doubleType:
		a, aErr := strconv.ParseFloat(got, 64)
		b, bErr := strconv.ParseFloat(strings.Replace(want, "-nan", "nan", 1), 64)
		return aErr == nil && bErr == nil && (a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-13*math.Abs(b))
	}
	return false
}

// compareWithDuckDB passes over rows where DuckDB fails unless failures must match, since its
// integers and decimals overflow sooner.
func compareWithDuckDB(t *testing.T, sources []string, failuresMatch bool) {
	schema, frame := edgeTable(t)
	answers := askDuckDB(t, schema, frame, sources)
	for c, source := range sources {
		e, err := Compile(source, schema)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		for i, got := range rowByRow(t, source, e, frame) {
			if want := answers[i][c]; !agree(e.Type(), got, want) && (failuresMatch || want != failedText) {
				var inputs []string
				for _, position := range e.Columns() {
					inputs = append(inputs, schema[position].Name+"="+printed(frame.Columns[position])[i])
				}
				t.Errorf("%s with %q: got %q, DuckDB has %q", source, inputs, got, want)
				break
			}
		}
	}
}

func listedExpressions(t testing.TB) []string {
	text, err := os.ReadFile("testdata/expressions.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func TestListedExpressionsAgreeWithDuckDB(t *testing.T) {
	compareWithDuckDB(t, listedExpressions(t), true)
}

func TestRandomExpressionsAgreeWithDuckDB(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { compareWithDuckDB(t, randomExpressions(seed, 250), false) })
	}
}
