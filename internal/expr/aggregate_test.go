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
		"count true true integer", "count false true integer", "sum false true null", "sum false true double",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got calls %q", got)
	}
	if v, err := calls[5].Arg.Eval(frame); err != nil || !slices.Equal(printed(v), split("1|NULL|NULL")) {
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
		"sum(i) + d":  `column "d" must be listed in by`,
		"avg(s)":      "avg needs a number, not text",
		"max(sum(i))": "an aggregate cannot hold another",
		"sum(bigg)":   `did you mean "big"?`,
	} {
		_, _, failed, err := CompileAggregates([]string{"count(*)", source}, schema, nil)
		if failed != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: source %d failed with %v, want %s", source, failed, err, want)
		}
	}
}
