package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

const inStep = `line 5: view "v": step 1: `

// refused holds documents with one fault each, and how its message starts.
var refused = []struct{ document, want string }{
	{"# nothing\n", "the document defines nothing"},
	{"datasets: {}", "the document defines nothing"},
	{"- a", "line 1: expected a mapping, found a list"},
	{"datasets: {a: }\n---\ndatasets: {b: }", "line 2: a second YAML document"},
	{"datasets:\n\ta: {}", "line 2: invalid YAML: found character that cannot start any token; indent with spaces"},
	{"{\n\t\"datasets\": {\n\t\t\"a\": {} \"b\": {}\n\t}\n}", "line 3: invalid JSON: invalid character"},
	{"{\n\t\"datasets\": {\n\t\t\"a\": {},\n\t\t\"a\": {}\n\t}\n}", `line 4: datasets: duplicate key "a"`},
	{"datasets:\n  a:\n    schedule: */5 * * * *", "line 3: invalid YAML: did not find expected alphabetic or numeric character; quote a value"},
	{"dataset: {a: }", `line 1: unknown key "dataset"; did you mean "datasets"?`},
	{"datasets: {a b: }", `line 1: datasets: invalid name "a b"`},
	{"datasets: {" + strings.Repeat("a", 65) + ": }", `line 1: datasets: the name "aaa`},
	{"datasets: {a: }\nviews: {a: {from: b}}", `line 2: view "a": a dataset has the same name`},
	{"connections: {c: }", `line 1: connection "c": missing "type"`},
	{"datasets: {a: {update: upsert}}", `line 1: dataset "a": update: unknown value "upsert"; expected one of add, replace, newest, merge`},
	{"datasets: {a: {columns: [{name: id}, {name: ' ID'}]}}", `line 1: dataset "a": columns: column " ID" repeats "id"`},
	{"datasets: {a: {columns: [{name: x, type: numbr}]}}", `line 1: dataset "a": columns: type: unknown value "numbr"; did you mean "number"?`},
	{"datasets: {a: {webhook: false}}", `line 1: dataset "a": webhook: expected a mapping`},
	{"datasets: {a: {webhook: {batch_window: 0s}}}", `line 1: dataset "a": webhook: batch_window: expected a positive duration`},
	{"datasets: {a: {source: {path: 'a/*[.csv'}}}", `line 1: dataset "a": source: path: "a/*[.csv" is not a valid pattern`},
	{"datasets: {a: {source: {path: a/**/x}}}", `line 1: dataset "a": source: path: "a/**/x" has **`},
	{"datasets: {a: {source: {path: <YYYY>.csv}}}", `line 1: dataset "a": source: path: unknown placeholder "<YYYY>"; did you mean "<yyyy>"?`},
	{"views: {v: {}}", `line 1: view "v": missing "from"`},
	{"views: {v: {form: t}}", `line 1: view "v": unknown key "form"; did you mean "from"?`},
	{"views: {v: {from: t, steps: {filter: x}}}", `line 1: view "v": steps: expected a list`},
	{"views: &v {a: *v}", "line 1: the alias *v is inside its own anchor"},
	{strings.Repeat("[", 50) + strings.Repeat("]", 50), "line 1: the document is nested more than 32"},
	{withStep("{}"), inStep + "the step is empty"},
	{withStep("{filter: x, drop: y}"), inStep + "a step has one kind, but this has both filter and drop"},
	{withStep("filter:"), inStep + "filter: expected an expression, found nothing"},
	{withStep("filter: !paid and x"), "line 5: YAML reads a leading ! as a tag"},
	{withStep("filter: ! paid"), "line 5: YAML reads a leading ! as a tag"},
	{withStep("set: {<<: [{}]}"), inStep + "set: name at least one column"},
	{withStep("select: []"), inStep + "select: name at least one column"},
	{withStep("select: [a, ' ']"), inStep + `select: expected a column name, found " "`},
	{withStep("select: [size (w, h)]"), inStep + `select: YAML ends the value at the comma after "size (w"`},
	{withStep("set: {r: round(x, 2), s: 1}"), inStep + `set: YAML ends the value at the comma after "round(x"`},
	{withStep("{filter: x in (1, 2, 3)}"), inStep + `YAML ends the value at the comma after "x in (1"`},
	{withStep("set: {_Sluice_id: 1}"), inStep + `set: "_Sluice_id" is reserved`},
	{withStep("rename: {a: c, b: c}"), inStep + `rename: column "c" is named twice`},
	{withStep("join: {with: u}"), inStep + `join: missing "keys"`},
	{withStep("join: {keys: id}"), inStep + `join: missing "with"`},
	{withStep("join: {with: u, keys: [{right: a}]}"), inStep + `join: keys: missing "left"`},
	{withStep("join: {with: u, keys: id, max_rows: 0}"), inStep + `join: max_rows: expected a whole number, 1 or more, found "0"`},
	{withStep("join: {with: u, keys: id, allow_empty: yes}"), inStep + `join: allow_empty: expected true or false`},
	{withStep("join: {with: u, keys: {left: a, below: -1}}"), inStep + `join: keys: below: expected a plain number`},
	{withStep("join: {with: u, keys: {left: a, above: 1.5, unit: day}}"), inStep + `join: keys: above: expected a whole number of days`},
	{withStep("join: {with: u, keys: {left: a, above: 1, unit: dayz}}"), inStep + `join: keys: unit: unknown value "dayz"; did you mean "days"?`},
	{withStep("join: {with: u, keys: {left: a, between: [b]}}"), inStep + `join: keys: between: name two columns`},
	{withStep("join: {with: u, keys: {left: a, between: [b, c], below: 1}}"), inStep + `join: keys: "between" does not go with "below"`},
	{withStep("lookup: {with: u, keys: id}"), inStep + `lookup: missing "value"`},
	{withStep("union: {with: [self]}"), inStep + `union: with: a union needs two different inputs`},
	{withStep("union: {with: [u, u]}"), inStep + `union: with: "u" is named twice; a union needs two different inputs`},
	{withStep("union: {with: [self, u, self]}"), inStep + `union: with: "self" is named twice`},
	{withStep("union: {with: u, by: manual}"), inStep + `union: missing "map"`},
	{withStep("union: {with: u, by: name, map: {a: [a, b]}}"), inStep + `union: "map" goes only with by: manual`},
	{withStep("union: {with: u, map: {a: [a]}}"), inStep + `union: map: column "a": expected 2 entries, a column or null for each of self, u; found 1`},
	{withStep("union: {with: u, map: {a: [null, ~]}}"), inStep + `union: map: column "a": every entry is null`},
	{withStep("send_to: {dataset: d, update: archive}"), inStep + `send_to: missing "keys"`},
	{withStep("send_to: {dataset: d, update: add-new}"), inStep + `send_to: update: unknown value "add-new"; did you mean "add_new"?`},
	{withStep("send_to: {dataset: d, columns: []}"), inStep + `send_to: columns: name at least one column`},
	{withStep("dedupe: {keep: any}"), inStep + `dedupe: keep: unknown value "any"; expected one of first, last`},
	{withStep("sort: []"), inStep + `sort: name at least one column`},
	{withStep("limit: -1"), inStep + `limit: expected a whole number, 0 or more`},
	{withStep("limit:"), inStep + `limit: expected a whole number, 0 or more, found nothing`},
	{withStep("window: {order_by: a}"), inStep + `window: missing "columns"`},
	{withStep("explode: {column: a, position: A}"), inStep + `explode: position: column "A" repeats "a"`},
	{withStep("unpivot: {columns: a, name: value}"), inStep + `unpivot: value: column "value" is named twice`},
	{withStep("pivot: {column: a, value: sum(x)}"), inStep + `pivot: missing "values": they must be listed, because a view's columns are known before it runs`},
	{withStep("pivot: {by: a, column: b, values: [a], value: sum(x)}"), inStep + `pivot: values: column "a" is named twice`},
	{withStep("pivot: {by: a, column: A, values: [x], value: sum(x)}"), inStep + `pivot: column: column "A" repeats "a"`},
	{withStep("check: {on_fail: warn}"), inStep + `check: missing "expr"`},
	{withStep("aggregate: {by: []}"), inStep + `aggregate: give "by", "columns" or both`},
	{withStep("aggregate: {by: a, columns: {A: count(*)}}"), inStep + `aggregate: columns: column "A" repeats "a"`},
}

func faultsOf(t *testing.T, document string) Errors {
	t.Helper()
	_, err := Parse([]byte(document))
	faults, ok := errors.AsType[Errors](err)
	if !ok {
		t.Fatalf("%s\ngave %v, want Errors", clip(document), err)
	}
	return faults
}

func TestParseRefuses(t *testing.T) {
	for _, test := range refused {
		if got := faultsOf(t, test.document); len(got) != 1 || !strings.HasPrefix(got.Error(), test.want) {
			t.Errorf("%s\ngot  %v\nwant %s", test.document, got, test.want)
		}
	}
}

func TestParseReportsFaultsInOrderOfLine(t *testing.T) {
	got := faultsOf(t, "views:\n  v: {}\ndatasets:\n  a: {updat: add}\n").Error()
	want := `line 2: view "v": missing "from": the dataset or view to start from
line 4: dataset "a": unknown key "updat"; did you mean "update"?`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestParseStopsListingFaults(t *testing.T) {
	got := faultsOf(t, "datasets:\n"+strings.Repeat("  a:\n", 100))
	if len(got) != maxErrors+1 || got[maxErrors].Error() != "there are more errors; fix these first" {
		t.Errorf("got\n%v", got)
	}
}

func TestParseBoundsItsWork(t *testing.T) {
	wide, deep := "a0: &a0 [x]\n", "a0: &a0 [x]\n"
	for i := 1; i < 40; i++ {
		wide += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
		deep += fmt.Sprintf("a%d: &a%d [*a%d]\n", i, i, i-1)
	}
	for document, want := range map[string]string{
		wide:                            "expands to more than 8 MiB",
		deep:                            "nested more than 32",
		strings.Repeat(" ", MaxBytes+1): "larger than 4 MiB",
	} {
		if got := faultsOf(t, document).Error(); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
