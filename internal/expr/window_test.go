package expr

import (
	"slices"
	"strings"
	"testing"
)

func TestWindowCalls(t *testing.T) {
	schema, frame := sample(t)
	for source, want := range map[string]string{
		"row_number()":   "row_number integer",
		"cume_dist()":    "cume_dist double",
		"ntile(2 + 2)":   `ntile integer "" 4`,
		"lag(s)":         `lag text of héllo|12|NULL "" 1`,
		"lead(i, 2, f)":  `lead double of 7|-2|NULL else 2.5|0|NULL "" 2`,
		"first_value(b)": "first boolean of true|false|NULL",
	} {
		calls, _, _, err := CompileWindows([]string{source}, schema)
		if err != nil || Check(source) != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := describe(t, calls[0], frame); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestWindowOutputsSeeColumnsThenCalls(t *testing.T) {
	schema, frame := sample(t)
	_, outputs, _, err := CompileWindows([]string{"i - lag(i)"}, schema)
	if err != nil {
		t.Fatal(err)
	}
	frame.Columns = append(frame.Columns, vectorOf(t, integerType, "NULL", "7", "-2"))
	if v, err := outputs[0].Eval(frame); err != nil || !slices.Equal(printed(v), split("NULL|-9|NULL")) {
		t.Errorf("got %v, %v", v, err)
	}
}

func TestWindowMistakes(t *testing.T) {
	schema, _ := sample(t)
	for source, want := range map[string]string{
		"rank() over (order by i)": "partition_by and order_by",
		"rank(i)":                  "rank takes no arguments, not 1",
		"rank() filter (b)":        "rank does not take FILTER",
		"ntile(0)":                 "1 or more",
		"lag(i, i)":                "must be a constant",
		"lag(i, -1)":               "0 or more",
		"lag(i, 1, s)":             "cannot mix number with text",
		"sum(lag(i))":              "use two steps",
		"first(i order by f)":      "use the step's order_by",
		"arg_max(i, f)":            "arg_max does not work in a window step",
	} {
		_, _, failed, err := CompileWindows([]string{"i", source}, schema)
		if failed != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: source %d failed with %v, want %s", source, failed, err, want)
		}
	}
}
