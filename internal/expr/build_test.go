package expr

import (
	"slices"
	"strings"
	"testing"

	"sluice/internal/column"
)

func TestQuotedTextReadsBack(t *testing.T) {
	const odd = `it's "odd" \ -- /*`
	schema, frame := tableOf(t, fixtureColumn{odd, textType, split("a")})
	if got := evaluate(Quote(odd)+" || "+Literal(odd), schema, frame); got != "a"+odd {
		t.Errorf("got %s", got)
	}
}

func TestCastTo(t *testing.T) {
	for _, c := range []struct {
		from             column.Type
		values, to, want string
	}{
		{jsonType, `"a\"b"|null|[1]|2.5|NULL`, "text", `a"b|NULL|[1]|2.5|NULL`},
		{jsonType, `"7"|null|2.5`, "number", "7|NULL|2.5"},
		{jsonType, `"2024-01-31"`, "date", "2024-01-31"},
		{jsonType, `"a"|null`, "json", `"a"|null`},
		{doubleType, "1e300", "number", "1e+300"},
		{integerType, "0|2", "boolean", "false|true"},
		{nullType, "NULL", "date", "NULL"},
	} {
		e, err := CastTo(c.from, c.to)
		if err != nil {
			t.Fatal(err)
		}
		_, frame := tableOf(t, fixtureColumn{"x", c.from, split(c.values)})
		if v, err := e.Eval(frame); err != nil || v.Type.Name() != c.to || strings.Join(printed(v), "|") != c.want {
			t.Errorf("%s to %s: got %v, %v", c.values, c.to, v, err)
		}
	}
	if _, err := CastTo(booleanType, "date"); err == nil || err.Error() != "cannot cast boolean to date" {
		t.Errorf("got %v", err)
	}
}

func TestElements(t *testing.T) {
	var got []string
	collect := func(element []byte) { got = append(got, string(element)) }
	array := []byte(`[1,"a\",]",[2,[]],{"k":"}"},null]`)
	if !Elements(array, collect) || !Elements([]byte("[]"), collect) || Elements([]byte(`{"a":1}`), collect) || Elements(nil, collect) ||
		!slices.Equal(got, split(`1|"a\",]"|[2,[]]|{"k":"}"}|null`)) {
		t.Errorf("got %q", got)
	}
	if n := testing.AllocsPerRun(10, func() { Elements(array, func([]byte) {}) }); n != 0 {
		t.Errorf("it allocates %v times", n)
	}
}
