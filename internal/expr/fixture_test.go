package expr

import (
	"strings"
	"testing"

	"sluice/internal/column"
)

const nullText = "NULL"

type fixtureColumn struct {
	name   string
	typ    column.Type
	values []string
}

// vectorOf reads values as a declared column would, except that empty text is not null.
func vectorOf(t testing.TB, typ column.Type, values ...string) *column.Vector {
	t.Helper()
	text := column.New(textType)
	for _, value := range values {
		if value == nullText {
			text.AppendNull()
		} else {
			text.AppendBytes([]byte(value))
		}
	}
	if typ == nullType {
		return column.AllNull(typ, len(values))
	}
	v, misfit := column.Convert(text, typ)
	if v == nil {
		t.Fatalf("%q is not a %s", values[misfit], typ)
	}
	return v
}

func tableOf(t testing.TB, columns ...fixtureColumn) (column.Schema, column.Frame) {
	t.Helper()
	var schema column.Schema
	frame := column.Frame{Len: len(columns[0].values)}
	for _, c := range columns {
		schema = append(schema, column.Field{Name: c.name, Type: c.typ})
		frame.Columns = append(frame.Columns, vectorOf(t, c.typ, c.values...))
	}
	return schema, frame
}

func split(values string) []string { return strings.Split(values, "|") }

// sample has three rows, of which the last is mostly null.
func sample(t testing.TB) (column.Schema, column.Frame) {
	return tableOf(t,
		fixtureColumn{"i", integerType, split("7|-2|NULL")},
		fixtureColumn{"big", integerType, split("9223372036854775807|1|NULL")},
		fixtureColumn{"d", column.DecimalOf(18, 2), split("19.90|-7.55|NULL")},
		fixtureColumn{"w", column.DecimalOf(38, 0), split("99999999999999999999999999999999999999|-5|NULL")},
		fixtureColumn{"f", doubleType, split("2.5|0|NULL")},
		fixtureColumn{"s", textType, split("héllo|12|NULL")},
		fixtureColumn{"b", booleanType, split("true|false|NULL")},
		fixtureColumn{"date", dateType, split("2024-01-31|1969-12-31|NULL")},
		fixtureColumn{"ts", timestampType, split("2024-07-01 22:30:00.5|1969-12-31 23:00:00|NULL")},
		fixtureColumn{"j", jsonType, split(`{"a":{"b":[1,2.50,"x\n"]},"n":null}|[true]|NULL`)},
		fixtureColumn{"none", nullType, split("NULL|NULL|NULL")},
		fixtureColumn{"issue.user.login", textType, split("ann|bo|cy")},
		fixtureColumn{"Größe in cm", integerType, split("1|2|3")},
		fixtureColumn{"interval", integerType, split("1|2|3")},
		fixtureColumn{"end", integerType, split("4|5|6")},
	)
}

func printed(v *column.Vector) []string {
	values := make([]string, v.Len)
	for i := range values {
		if values[i] = string(v.AppendText(nil, i)); v.IsNull(i) {
			values[i] = nullText
		}
	}
	return values
}

// evaluate returns the rows' values joined by bars, or the error.
func evaluate(source string, schema column.Schema, frame column.Frame) string {
	e, err := Compile(source, schema)
	if err != nil {
		return "compile: " + err.Error()
	}
	v, err := e.Eval(frame)
	if err != nil {
		return "eval: " + err.Error()
	}
	return strings.Join(printed(v), "|")
}

// expect checks lines of an expression, " => " and the sample's values.
func expect(t *testing.T, lines string) {
	t.Helper()
	schema, frame := sample(t)
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		source, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if got := evaluate(source, schema, frame); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}
