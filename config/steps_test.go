package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

var storedSteps = []struct{ step, want string }{
	{
		"join: {with: u, allow_empty: true, max_rows: 9, keys: [{left: a}, {left: t, above: 2.0, unit: day}, " +
			"{left: n, right: m, below: 00.50}, {left: t, between: [s, e]}]}",
		`{"with":"u","type":"left","keys":["a",{"left":"t","right":"t","below":0,"above":2,"unit":"days"},` +
			`{"left":"n","right":"m","below":0.50,"above":0},{"left":"t","between":["s","e"]}],"allow_empty":true,"max_rows":9}`,
	},
	{"lookup: {with: u, keys: id, value: v, type: date}", `{"with":"u","keys":["id"],"value":"v","into":"v","type":"date"}`},
	{"union: {with: u, common_only: true}", `{"with":["self","u"],"by":"name","common_only":true}`},
	{"union: {with: [u, self], map: {z: [a, null], a: ['null', b]}}", `{"with":["u","self"],"by":"manual","map":{"z":["a",null],"a":["null","b"]}}`},
	{"send_to: d", `{"dataset":"d","update":"replace"}`},
	{"send_to: {dataset: d, columns: {a: b}, at_end: true}", `{"dataset":"d","update":"replace","columns":{"a":"b"},"at_end":true}`},
	{
		"send_to: {dataset: d, update: archive, keys: a, columns: [a], where: a > 1, include_hidden: true}",
		`{"dataset":"d","update":"archive","keys":["a"],"columns":{"a":"a"},"where":"a > 1","include_hidden":true}`,
	},
	{"dedupe:", `{}`},
	{"dedupe: [a, b]", `{"keys":["a","b"]}`},
	{"dedupe: {keep: last, order_by: t DESC}", `{"keep":"last","order_by":["t desc"]}`},
	{"sort: [Unit Price ASC Nulls First, desc, a desc nulls last, a desc asc]", `["Unit Price nulls first","desc","a desc","a desc asc"]`},
	{"limit: 0", `0`},
	{"window: {partition_by: a, order_by: b, columns: {r: rank()}}", `{"partition_by":["a"],"order_by":["b"],"columns":{"r":"rank()"}}`},
	{"explode: a", `{"column":"a","into":"a"}`},
	{"explode: {column: a, into: b, type: text, position: n, keep_empty: true}", `{"column":"a","into":"b","type":"text","position":"n","keep_empty":true}`},
	{"unpivot: [a, b]", `{"columns":["a","b"],"name":"name","value":"value"}`},
	{"pivot: {by: a, column: y, values: [2025, 2026], value: sum(x)}", `{"by":["a"],"column":"y","values":["2025","2026"],"value":"sum(x)"}`},
	{"check: a > 0", `{"expr":"a > 0","on_fail":"fail"}`},
}

func TestStepsAreStoredInFull(t *testing.T) {
	for _, test := range storedSteps {
		kind, _, _ := strings.Cut(test.step, ":")
		want := fmt.Sprintf(`{"views":{"v":{"from":"t","steps":[{%q:%s}]}}}`, kind, test.want)
		if got := mustMarshal(t, mustParse(t, withStep(test.step))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

const viewWithSettings = `views:
  v:
    from: t
    auto_sync: false
    hidden: [a]
    time_limit: 20m
    steps:
      - lookup: {with: u, keys: id, value: v}
      - union: {with: [w, self, x]}
      - send_to: {dataset: d, where: e1}
      - window: {order_by: Unit Price desc nulls first, columns: {a: e2, b: e3}}
      - pivot: {column: c, values: p, value: e4}
      - check: e5
      - set: {a: e6}
      - filter: e7
      - aggregate: {columns: {a: e8}}
`

func TestViewDescribesItself(t *testing.T) {
	v := mustParse(t, viewWithSettings).Views["v"]
	if !v.Paused || !slices.Equal(v.Hidden, []Text{{"a", 5}}) || v.RunLimit() != 20*time.Minute || (View{}).RunLimit() != 5*time.Minute {
		t.Errorf("got %+v", v)
	}
	if got := v.Inputs(); !slices.Equal(got, []Text{{"t", 3}, {"u", 8}, {"w", 9}, {"x", 9}}) {
		t.Errorf("inputs are %v", got)
	}
	if got := v.Steps[3].Window.OrderBy; !reflect.DeepEqual(got, []Order{{Text{"Unit Price", 11}, true, true}}) {
		t.Errorf("the order is %#v", got)
	}
	var expressions []Text
	for _, step := range v.Steps {
		expressions = append(expressions, step.Expressions()...)
	}
	if got := fmt.Sprint(expressions); got != "[{e1 10} {e2 11} {e3 11} {e4 12} {e5 13} {e6 14} {e7 15} {e8 16}]" {
		t.Errorf("expressions are %s", got)
	}
}

func TestPivotValuesAreLimited(t *testing.T) {
	values := make([]string, maxPivotValues+1)
	for i := range values {
		values[i] = fmt.Sprint(i)
	}
	got := faultsOf(t, withStep("pivot: {column: c, value: count(*), values: ["+strings.Join(values, ",")+"]}")).Error()
	if want := inStep + "pivot: values: there are 1001, and a pivot takes at most 1000"; got != want {
		t.Errorf("got %s", got)
	}
}
