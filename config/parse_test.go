package config

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

const fullDocument = `connections:
  drop: {type: files}
datasets:
  orders:
    update: replace
    columns: [{name: id, type: number}, {name: note}]
    webhook: {verify: none, batch_window: 90s}
  customers:
    source: {connection: drop, path: "c-<yyyy>.csv"}
views:
  sales:
    from: orders
    steps:
      - filter: status <> 'returned'
      - join: {with: customers, keys: [day, {left: customer_id, right: id}], columns: [], prefix: c_}
      - set: {z: 1.50, a: z * 2}
      - rename: {a: b}
      - drop: z
      - select: [b, day]
      - aggregate: {by: day, columns: {n: count(*)}}
`

func mustParse(t *testing.T, document string) Definitions {
	t.Helper()
	defs, err := Parse([]byte(document))
	if err != nil {
		t.Fatalf("parse:\n%v", err)
	}
	return defs
}

func mustMarshal(t *testing.T, defs Definitions) string {
	t.Helper()
	data, err := defs.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// withStep is a document whose only step stands on line 5.
func withStep(step string) string {
	return "views:\n  v:\n    from: t\n    steps:\n      - " + step + "\n"
}

func TestParseKeepsValuesAndLines(t *testing.T) {
	want := Definitions{
		Connections: map[string]Connection{"drop": {Line: 2, Type: Text{"files", 2}, Options: Options{line: 2}}},
		Datasets: map[string]Dataset{
			"orders": {
				Line: 4, Update: UpdateReplace,
				Columns: []Column{{Line: 6, Name: "id", Type: "number"}, {Line: 6, Name: "note"}},
				Webhook: &Webhook{BatchWindow: Duration(90 * time.Second), Replaces: true},
			},
			"customers": {Line: 8, Source: &Source{Line: 9, Connection: Text{"drop", 9}, Path: Text{"c-<yyyy>.csv", 9}, Options: Options{line: 9}}},
		},
		Views: map[string]View{"sales": {Line: 11, From: Text{"orders", 12}, Steps: []Step{
			{Line: 14, Filter: &Text{"status <> 'returned'", 14}},
			{Line: 15, Join: &Join{
				With: Text{"customers", 15}, Type: JoinLeft, Columns: []Text{}, Prefix: "c_",
				Keys: []Key{{Left: Text{"day", 15}, Right: Text{"day", 15}}, {Left: Text{"customer_id", 15}, Right: Text{"id", 15}}},
			}},
			{Line: 16, Set: []Pair{{Text{"z", 16}, Text{"1.50", 16}}, {Text{"a", 16}, Text{"z * 2", 16}}}},
			{Line: 17, Rename: []Pair{{Text{"a", 17}, Text{"b", 17}}}},
			{Line: 18, Drop: []Text{{"z", 18}}},
			{Line: 19, Select: []Text{{"b", 19}, {"day", 19}}},
			{Line: 20, Aggregate: &Aggregate{[]Text{{"day", 20}}, []Pair{{Text{"n", 20}, Text{"count(*)", 20}}}}},
		}}},
	}
	got := mustParse(t, fullDocument)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	var kinds []string
	for _, step := range got.Views["sales"].Steps {
		kinds = append(kinds, step.Kind())
	}
	if got := strings.Join(kinds, " "); got != "filter join set rename drop select aggregate" {
		t.Errorf("kinds are %s", got)
	}
	if got := got.Views["sales"].Inputs(); !reflect.DeepEqual(got, []Text{{"orders", 12}, {"customers", 15}}) {
		t.Errorf("inputs are %v", got)
	}
}

var accepted = []struct{ name, document, want string }{
	{"blank objects", "datasets:\n  a: {}\n  b:\n  c:\n    webhook:\nviews:\n", `{"datasets":{"a":{},"b":{},"c":{"webhook":{}}}}`},
	{"no steps", "views: {v: {from: 2024, steps: []}}", `{"views":{"v":{"from":"2024"}}}`},
	{"document marks", "\ufeff---\ndatasets: {a: {}}\n---\n", `{"datasets":{"a":{}}}`},
	{"durations", "datasets: {a: {webhook: {batch_window: 120m}}}", `{"datasets":{"a":{"webhook":{"batch_window":"2h"}}}}`},
	{
		"scalars as written", withStep("set: {on: null, 2024: true, n: 0x10, d: 2026-01-02, r: 'round(x, 2)'}"),
		`{"views":{"v":{"from":"t","steps":[{"set":{"on":"null","2024":"true","n":"0x10","d":"2026-01-02","r":"round(x, 2)"}}]}}}`,
	},
	{
		"one key and all columns", withStep("join: {with: u, keys: id}"),
		`{"views":{"v":{"from":"t","steps":[{"join":{"with":"u","type":"left","keys":["id"]}}]}}}`,
	},
	{
		"aliases and merges", "views:\n  a: &a {from: t, steps: [set: &s {x: 1, y: x}]}\n  b: {<<: *a, from: u}\n" +
			"  c: {from: t, steps: [set: {<<: *s, z: 3, x: 2}]}",
		`{"views":{"a":{"from":"t","steps":[{"set":{"x":"1","y":"x"}}]},"b":{"from":"u","steps":[{"set":{"x":"1","y":"x"}}]},` +
			`"c":{"from":"t","steps":[{"set":{"x":"2","y":"x","z":"3"}}]}}}`,
	},
	{
		"JSON with tabs and escapes",
		"{\n\t\"views\": {\n\t\t\"v\": {\"from\": \"t\", \"steps\": [{\"set\": {\"<<\": 1.50, \"\\ud83d\\ude00\": \"a\\/b\\u0000\\n\"}}]}\n\t}\n}",
		`{"views":{"v":{"from":"t","steps":[{"set":{"<<":"1.50","😀":"a/b\u0000\n"}}]}}}`,
	},
}

func TestParseAccepts(t *testing.T) {
	for _, test := range accepted {
		t.Run(test.name, func(t *testing.T) {
			if got := mustMarshal(t, mustParse(t, test.document)); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestSourceDefaults(t *testing.T) {
	for _, test := range []struct{ path, glob, update string }{
		{"./a//b.csv", "a/b.csv", UpdateReplace},
		{"a/*.csv", "a/*.csv", UpdateAdd},
		{"<yyyy>/<mi>.csv", "[0-9][0-9][0-9][0-9]/[0-9][0-9].csv", UpdateAdd},
	} {
		d := Dataset{Source: &Source{Path: Text{Value: test.path}}}
		if d.Source.Glob() != test.glob || d.UpdateMethod() != test.update {
			t.Errorf("%s: glob %s, update %s", test.path, d.Source.Glob(), d.UpdateMethod())
		}
	}
	if got := (Dataset{}).UpdateMethod(); got != UpdateAdd {
		t.Errorf("the default update is %s", got)
	}
	if got := (Webhook{}).Window(); got != time.Minute {
		t.Errorf("the default window is %s", got)
	}
}
