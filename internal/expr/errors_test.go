package expr

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/internal/column"
)

func TestMistakesAreExplained(t *testing.T) {
	schema, _ := sample(t)
	for _, c := range []struct {
		source, want string
		needsColumns bool
	}{
		{" -- nothing", "the expression is empty", false},
		{"'é' || ", "at character 8: expected a value, found the end", false},
		{"(i + 1", "at character 7: expected ), found the end", false},
		{"i j", `at character 3: expected an operator, found "j"`, false},
		{"s = 'a", "at character 5: the quote ' is never closed", false},
		{"1 /* a", "the comment is never closed", false},
		{"2nd", "a name that starts with a digit goes in double quotes", false},
		{"1e999", "the number 1e999 is out of range", false},
		{"uper(s)", `at character 1: unknown function "uper"; did you mean "upper"?`, false},
		{"substr(s)", "substr takes 2 to 3 arguments, not 1", false},
		{"sum(i, d)", "sum takes 1 argument, not 2", false},
		{"sum(distinct i)", "sum does not take DISTINCT", false},
		{"sum(max(i))", "an aggregate cannot hold another", false},
		{"ts < now()", "at character 6: now changes from run to run, and a view must equal its rebuild", false},
		{"current_date", "a view must equal its rebuild", false},
		{"i::bigit", `unknown type "bigit"; did you mean "bigint"?`, false},
		{"i::decimal(39,0)", "a decimal has 1 to 38 digits", false},
		{"date '2023-02-29'", "cast to date failed on '2023-02-29'", false},
		{"interval 1 day", "an interval can only be added", false},
		{"ts + interval 1 day * 2", "an interval can only be added", false},
		{"ts + interval '1 dya'", `unknown unit "dya"; did you mean "day"?`, false},
		{"time_bucket(5, ts)", "time_bucket starts with an interval", false},
		{"date_add(ts)", "date_add takes 2 arguments, not 1", false},
		{"time_bucket(interval (i) day, ts)", "must be a constant above zero", true},
		{"time_bucket(interval 0 day, ts)", "must be a constant above zero", true},
		{"time_bucket(interval '1 month 1 day', ts)", "not mix months", true},
		{"json_object('a')", "takes a value after each key", true},
		{"1 + bigg", `at character 5: unknown column "bigg"; did you mean "big"?`, true},
		{`s = "returned"`, "write 'returned' in single quotes", true},
		{"s > 1", "at character 3: cannot compare text with number; use CAST", true},
		{"s + 1", "+ needs a number, not text; use CAST", true},
		{"i = 'x'", "failed on 'x': it is not a number", true},
		{"coalesce(i, s)", "COALESCE: cannot mix number with text", true},
		{"i and b", "AND needs a condition, not number", true},
		{"ts - ts", "use date_diff", true},
		{"b::date", "cannot cast boolean to date", true},
		{"sum(i)", "use it in an aggregate step", true},
		{"regexp_matches(s, '(')", "missing closing )", true},
		{"regexp_replace('a', '(', 'b')", "missing closing )", true},
		{"regexp_matches('a', '(')", "missing closing )", true},
		{"j -> '$.a[*]'", "without wildcards", true},
		{"strftime(ts, '%Q')", "unknown directive %Q", true},
		{"date_trunc(s, ts)", "the unit of date_trunc must be a constant", true},
		{"ts at time zone 'Local'", `unknown time zone "Local"`, true},
		{"i + interval 1 day", "an interval can only be added", true},
	} {
		if _, err := Compile(c.source, schema); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.source, err, c.want)
		}
		if err := Check(c.source); (err == nil) != c.needsColumns {
			t.Errorf("%s: Check gave %v", c.source, err)
		}
	}
	if _, err := CompileCondition("i + 1", schema); err == nil {
		t.Error("a number passed as a condition")
	}
}

func TestLimits(t *testing.T) {
	schema, frame := sample(t)
	nest := func(before, inner, after string, n int) string {
		return strings.Repeat(before, n) + inner + strings.Repeat(after, n)
	}
	for name, c := range map[string]struct{ source, want string }{
		"long sum":       {nest("", "i", "+i", 100_000), "700007|-200002|NULL"},
		"long or":        {nest("", "i=7", " or i=1", 30_000), "true|false|NULL"},
		"long text":      {"length(" + nest("", "s", "||s", 80_000) + ")", "400005|160002|NULL"},
		"long list":      {"i in (" + nest("", "7", ",1", 100_000) + ")", "true|false|NULL"},
		"too long":       {nest("", "i", "+i", 140_000), "longer than 256 KB"},
		"brackets":       {nest("(", "i", ")", 200), "7|-2|NULL"},
		"nested between": {nest("(", "b", " between false and true)", 100), "true|true|NULL"},
		"nested failure": {nest("(", "s::int > 0", " and b)", 100), "it is not a number"},
		"deep brackets":  {nest("(", "i", ")", 100_000), "nested more than 200 deep"},
		"deep not":       {nest("not ", "b", "", 50_000), "nested more than 200 deep"},
		"deep casts":     {nest("", "i", "::int", 50_000), "nested more than 200 deep"},
		"slow like":      {"repeat('a', 2000) like repeat('%a_', 200) || 'b'", "false|false|false"},
		"repeat":         {"repeat(s, big)", "longer than 16 MB"},
		"lpad":           {"lpad(s, big, 'ab')", "longer than 16 MB"},
		"replace":        {"replace(repeat('a', 5000), 'a', repeat(s, 5000))", "longer than 16 MB"},
		"regexp_replace": {"regexp_replace(repeat('a', 5000), 'a', repeat(s, 5000), 'g')", "longer than 16 MB"},
	} {
		if got := evaluate(c.source, schema, frame); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, clipTo(got, 200), c.want)
		}
	}
}

func TestWhatNoRowHoldsCannotFail(t *testing.T) {
	schema := column.Schema{{Name: "s", Type: textType}, {Name: "i", Type: integerType}, {Name: "unread", Type: textType}}
	frame := column.Frame{Len: 4, Columns: []*column.Vector{
		vectorOf(t, textType, "under a null", "unused", "5").Take([]int32{2, 0, 2, 2}),
		column.FromInts(integerType, []int64{1, 1 << 62, 2, 3}),
		nil,
	}}
	nulls := []bool{false, true, false, false}
	frame.Columns[0].Nulls, frame.Columns[1].Nulls = nulls, nulls
	e, err := CompileCondition("s::int + i * 4 > 9", schema)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if rows, err := e.Select(frame); err != nil || !slices.Equal(rows, []int32{2, 3}) {
				t.Errorf("got rows %v, %v", rows, err)
			}
		})
	}
	group.Wait()
	if rows, err := e.Select(frame.Slice(0, 0)); err != nil || len(rows) != 0 {
		t.Errorf("an empty frame gave %v, %v", rows, err)
	}
	if _, bare := e.Column(); bare || !slices.Equal(e.Columns(), []int{0, 1}) {
		t.Errorf("it reads %v, bare: %v", e.Columns(), bare)
	}
}
