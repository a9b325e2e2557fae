package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/internal/column"
)

func TestAggregatesShareCalls(t *testing.T) {
	schema, frame := sample(t)
	calls, outputs, _, err := CompileAggregates([]string{
		"round(sum(d) / count(*), 2)", `SUM(("D"))`, "upper(s) || count()", "mean(i)", "min(distinct ts)",
		"count(distinct i)", "count(*) filter (where b)", "sum(none)", "sum(f)",
	}, schema, []int{schema.Find("s")})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, call := range calls {
		got = append(got, fmt.Sprint(call.Func, " ", call.Distinct, " ", call.Arg != nil, " ", call.Type))
	}
	want := []string{
		"sum false true decimal(38,2)", "count false false integer", "avg false true double", "min false true timestamp",
		"count true true integer", "count false false integer", "sum false true null", "sum false true double",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got calls %q", got)
	}
	if v, err := calls[5].Filter.Eval(frame); err != nil || !slices.Equal(printed(v), split("true|false|NULL")) {
		t.Errorf("the filter gave %v, %v", v, err)
	}
	if position, bare := outputs[1].Column(); !bare || position != 1 {
		t.Errorf("a plain sum is column %d, bare: %v", position, bare)
	}
	groups := column.Frame{Len: 1, Columns: []*column.Vector{
		vectorOf(t, textType, "a"), vectorOf(t, calls[0].Type, "10"), vectorOf(t, integerType, "3"),
	}}
	for i, want := range split("3.33|10|A3") {
		if v, err := outputs[i].Eval(groups); err != nil || printed(v)[0] != want {
			t.Errorf("output %d: got %v, %v, want %s", i, v, err, want)
		}
	}
}

func TestAggregateMistakes(t *testing.T) {
	schema, _ := sample(t)
	for source, want := range map[string]string{
		"sum(i) + d":                        `column "d" must be listed in by`,
		"avg(s)":                            "avg needs a number, not text",
		"max(sum(i))":                       "an aggregate cannot hold another",
		"rank()":                            "use it in a window step",
		"median(s)":                         "median needs a number, a date or a timestamp, not text",
		"string_agg(s, s)":                  "the separator of string_agg must be a constant",
		"string_agg(distinct s order by i)": "with DISTINCT, string_agg can be ordered only by its argument",
		"first(i order by max(i))":          "an aggregate cannot hold another",
		"sum(i) filter (where i)":           "FILTER needs a condition",
		"sum(i order by bigg)":              `did you mean "big"?`,
		"sum(bigg)":                         `did you mean "big"?`,
	} {
		_, _, failed, err := CompileAggregates([]string{"count(*)", source}, schema, nil)
		if failed != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: source %d failed with %v, want %s", source, failed, err, want)
		}
	}
}

// describe spells a call, with its expressions' values on the frame.
func describe(t *testing.T, call Call, frame column.Frame) string {
	t.Helper()
	text := fmt.Sprint(call.Func, " ", call.Type)
	add := func(label string, e *Expr) {
		if e == nil {
			return
		}
		v, err := e.Eval(frame)
		if err != nil {
			t.Fatal(err)
		}
		text += fmt.Sprintf(" %s %s", label, strings.Join(printed(v), "|"))
	}
	add("of", call.Arg)
	add("where", call.Filter)
	add("else", call.Default)
	for _, o := range call.OrderBy {
		add(fmt.Sprintf("by(%t,%t)", o.Descending, o.NullsFirst), o.By)
	}
	if call.Separator != "" || call.Offset != 0 {
		text += fmt.Sprintf(" %q %d", call.Separator, call.Offset)
	}
	return text
}

func TestAggregateCalls(t *testing.T) {
	schema, frame := sample(t)
	for source, want := range map[string]string{
		"median(i)":                              "median double of 7|-2|NULL",
		"median(d)":                              "median decimal(38,3) of 19.9|-7.55|NULL",
		"median(date)":                           "median timestamp of 2024-01-31|1969-12-31|NULL",
		"median(none)":                           "median null of NULL|NULL|NULL",
		"stddev_samp(i)":                         "stddev double of 7|-2|NULL",
		"var_samp(i order by s)":                 "variance double of 7|-2|NULL",
		"last(i order by f desc nulls first, b)": "last integer of 7|-2|NULL by(true,true) 2.5|0|NULL by(false,false) true|false|NULL",
		"listagg(i)":                             `string_agg text of 7|-2|NULL "," 0`,
		"string_agg(distinct s, '; ' order by S)": `string_agg text of héllo|12|NULL by(false,false) héllo|12|NULL "; " 0`,
		"arg_min(i, f)":                 "first integer of 7|-2|NULL where true|true|false by(false,false) 2.5|0|NULL",
		"max_by(i, f) filter (where b)": "first integer of 7|-2|NULL where true|false|false by(true,false) 2.5|0|NULL",
	} {
		calls, _, _, err := CompileAggregates([]string{source}, schema, nil)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := describe(t, calls[0], frame); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestClausesTellCallsApart(t *testing.T) {
	schema, _ := sample(t)
	sources := split("first(i)|first(i order by f)|first(i order by f desc)|first(i) filter (b)|string_agg(s)|string_agg(s, '')")
	calls, _, _, err := CompileAggregates(slices.Repeat(sources, 2), schema, nil)
	if err != nil || len(calls) != len(sources) {
		t.Errorf("got %d calls, %v", len(calls), err)
	}
}
