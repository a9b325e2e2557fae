package column

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// loose makes CSV cells; an empty one is null.
func loose(values ...string) Cells {
	var c Cells
	for _, value := range values {
		var cell Cell
		if value != "" {
			cell = NewCell(len(c.Data), len(c.Data)+len(value), Loose)
		}
		c.Data, c.Cells = append(c.Data, value...), append(c.Cells, cell)
	}
	return c
}

func show(v *Vector) string {
	if v == nil {
		return "refused"
	}
	out := []byte(v.Type.String())
	for i := range v.Len {
		out = v.AppendJSON(append(out, ' '), i)
	}
	return string(out)
}

func TestInfer(t *testing.T) {
	for in, want := range map[string]string{
		"|": "null null null", "1||-0": "integer 1 null 0", "19.90|.5": "decimal(18,2) 19.9 0.5",
		"9007199254740993|0.5":    "decimal(18,1) 9007199254740993 0.5",
		"-9223372036854775808":    "integer -9223372036854775808",
		"9223372036854775808||-1": "decimal(38,0) 9223372036854775808 null -1",
		"1e-300|2":                "double 1e-300 2", "1e-300|9007199254740993": `text "1e-300" "9007199254740993"`,
		"1e400": `text "1e400"`, "73301|00725": `text "73301" "00725"`, "+1": `text "+1"`, "1.": `text "1."`,
		"TRUE|false": "boolean true false", "true|1": `text "true" "1"`, "2026-02-29": `text "2026-02-29"`,
		"2026-03-04|2026-03-04 01:00+02": `timestamp "2026-03-04T00:00:00Z" "2026-03-03T23:00:00Z"`,
	} {
		if v, _ := loose(strings.Split(in, "|")...).Infer(Type{}); show(v) != want {
			t.Errorf("%s: got %s, want %s", in, show(v), want)
		}
	}
}

func TestDeclaredTypes(t *testing.T) {
	const noon = `timestamp "2026-03-04T12:00:00Z"`
	for _, c := range [][3]string{
		{"number", " +007.50 ", "decimal(18,2) 7.5"}, {"number", "x", "refused"}, {"boolean", "Yes", "boolean true"},
		{"timestamp", "1772625600", noon}, {"timestamp", "1772625600000", noon}, {"timestamp", "1772625600000000", noon},
		{"timestamp", "1772625600000000000", noon}, {"timestamp", "-0.5", `timestamp "1969-12-31T23:59:59.5Z"`},
		{"date", "20260304", `date "2026-03-04"`}, {"date", "2026-03-04T01:00", "refused"},
		{"json", `{"a": 1}`, `json {"a":1}`}, {"json", "x", `json "x"`},
	} {
		cells := loose(c[1])
		cells.Declared = true
		if v, _ := cells.Infer(Declared(c[0])); show(v) != c[2] {
			t.Errorf("%q: got %s", c, show(v))
		}
	}
}

func randomNumber(r *rand.Rand) string {
	digits := func() (s string) {
		for range r.IntN([]int{3, 3, 20, 42}[r.IntN(4)]) {
			s += string("00123456789"[r.IntN(11)])
		}
		return s
	}
	s := []string{"0", "-1" + digits(), "9" + digits()}[r.IntN(3)]
	if r.IntN(2) == 0 {
		s += "." + digits() + string("05"[r.IntN(2)])
	}
	if r.IntN(6) == 0 {
		s += fmt.Sprint("e", r.IntN(100)-50)
	}
	return s
}

func TestInferenceIgnoresOrderAndLosesNoDigit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		values := []string{randomNumber(r), randomNumber(r), randomNumber(r)}[:1+r.IntN(3)]
		first, _ := loose(values...).Infer(Type{})
		r.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		v, _ := loose(values...).Infer(Type{})
		if v.Type != first.Type {
			t.Fatalf("%q is %v or %v", values, v.Type, first.Type)
		}
		for i, value := range values {
			want, _ := new(big.Rat).SetString(value)
			if got, ok := new(big.Rat).SetString(string(v.AppendText(nil, i))); !ok || got.Cmp(want) != 0 {
				t.Fatalf("%q became %s", values, show(v))
			}
			if f, _ := want.Float64(); v.Type.IsNumber() && Doubles(v).Floats[i] != f {
				t.Fatalf("%s as a double is %v", value, Doubles(v).Floats[i])
			}
		}
	}
}

func TestTimesAgreeWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20000 {
		date := fmt.Sprintf("%04d-%02d-%02d", 2+r.IntN(9997), r.IntN(14), r.IntN(33))
		text := fmt.Sprintf("%sT%02d:%02d:%02d.%d%c%02d:30", date, r.IntN(25), r.IntN(61), r.IntN(61), r.IntN(1e9), "+-"[r.IntN(2)], r.IntN(15))
		want, err := time.Parse(time.RFC3339, text)
		got, kind := ParseTime([]byte(text))
		if (kind == Timestamp) != (err == nil) || err == nil && got != want.UnixMicro() {
			t.Fatalf("%s: got %d, want %v, %v", text, got, want, err)
		}
		if v, _ := loose(date).Infer(Type{}); err == nil && show(v) != `date "`+date+`"` {
			t.Fatalf("%s became %s", date, show(v))
		}
	}
}

func TestInt128AgreesWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	random := func() Int128 {
		return []Int128{Int128From(int64(r.Uint64()) >> r.IntN(64)), {int64(r.Uint64()) >> r.IntN(64), r.Uint64()}}[r.IntN(2)]
	}
	for range 20000 {
		x, y := random(), random()
		check := func(op string, got Int128, ok bool, want *big.Int) {
			if ok != (want.BitLen() < 128) || ok && got.Big().Cmp(want) != 0 {
				t.Fatalf("%v %s %v = %v, %v", x.Big(), op, y.Big(), got.Big(), ok)
			}
		}
		sum, ok := x.Add(y)
		check("+", sum, ok, new(big.Int).Add(x.Big(), y.Big()))
		product, ok := x.Mul(y)
		check("*", product, ok, new(big.Int).Mul(x.Big(), y.Big()))
		if x.Cmp(y) != x.Big().Cmp(y.Big()) || string(AppendDecimal(nil, x, 0)) != x.Big().String() {
			t.Fatalf("%v against %v", x.Big(), y.Big())
		}
	}
}

func TestConvert(t *testing.T) {
	for _, c := range []struct {
		in   string
		to   Type
		want string
	}{
		{"7|", DecimalOf(38, 30), "decimal(38,30) 7 null"}, {"100000000000000000", DecimalOf(18, 1), "refused"},
		{"2.0", Of(Integer), "integer 2"}, {"2.5", Of(Integer), "refused"}, {"0.1", Of(Double), "double 0.1"},
		{"9007199254740993", Of(Double), "refused"}, {"1.50|", Of(Text), `text "1.5" null`},
		{"1969-01-01", Of(Timestamp), `timestamp "1969-01-01T00:00:00Z"`}, {"007", Of(Integer), "integer 7"}, {"", Of(Date), "date null"},
	} {
		v, _ := loose(strings.Split(c.in, "|")...).Infer(Type{})
		if got, _ := Convert(v, c.to); show(got) != c.want {
			t.Errorf("%s to %v: got %s, want %s", c.in, c.to, show(got), c.want)
		}
	}
}

func TestShortNumbersAgreeWithLongOnes(t *testing.T) {
	r, taken := rand.New(rand.NewPCG(11, 11)), 0
	for range 200_000 {
		text := make([]byte, 40)
		for i := range text {
			text[i] = "0123456789012345678901234567890123456789.-/:e \xb0"[r.IntN(41+r.IntN(2)*r.IntN(7))]
		}
		text, scale := text[:r.IntN(22)], r.IntN(5)
		got, short := parseShort(text, scale)
		want, ok := parseScaled(text, DecimalOf(NarrowDigits, scale), false)
		if short && (!ok || want != Int128From(got)) {
			t.Fatalf("%q at scale %d is %d, want %v, %t", text, scale, got, want, ok)
		}
		if short {
			taken++
		}
	}
	if taken < 50_000 {
		t.Errorf("only %d were taken for short numbers", taken)
	}
}
