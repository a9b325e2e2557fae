package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/internal/column"
	"sluice/internal/testenv"
)

type typeCase struct{ sql, input, kind, json string }

// commonTypes are those that Redshift has too.
var commonTypes = []typeCase{
	{"boolean", "true", "boolean", "true"},
	{"boolean", "false", "boolean", "false"},
	{"smallint", "-32768", "number", "-32768"},
	{"integer", "-2147483648", "number", "-2147483648"},
	{"bigint", "-9223372036854775808", "number", "-9223372036854775808"},
	{"bigint", "9007199254740993", "number", "9007199254740993"},
	{"real", "0.1", "number", "0.1"},
	{"real", "3.4028235e38", "number", "3.4028235e+38"},
	{"float8", "0.30000000000000004", "number", "0.30000000000000004"},
	{"float8", "1e-300", "number", "1e-300"},
	{"float8", "NaN", "number", `"NaN"`},
	{"float8", "-Infinity", "number", `"-Infinity"`},
	{"real", "Infinity", "number", `"Infinity"`},
	{"numeric(10,2)", "-19.90", "number", "-19.9"},
	{"numeric(18,0)", "999999999999999999", "number", "999999999999999999"},
	{"numeric(38,10)", "-9999999999999999999999999999.9999999999", "number", "-9999999999999999999999999999.9999999999"},
	{"numeric(3,-2)", "12345", "number", "12300"},
	{"numeric(2,5)", "0.00012", "number", "0.00012"},
	{"numeric(60,30)", "1.5", "number", "1.5"},
	{"numeric", "0.000", "number", "0"},
	{"numeric", "1e30", "number", "1" + strings.Repeat("0", 30)},
	{"numeric", "1234567890123456789012345678901234567890.50", "text", `"1234567890123456789012345678901234567890.5"`},
	{"numeric", "-1e-40", "text", `"-0.` + strings.Repeat("0", 39) + `1"`},
	{"numeric(10,2)", "NaN", "number", "null"},
	{"text", " 00725 \"é\"\n", "text", `" 00725 \"é\"\n"`},
	{"text", "", "text", `""`},
	{"varchar(20)", "2020-05-01", "text", `"2020-05-01"`},
	{"char(5)", " ab", "text", `" ab"`},
	{"date", "0001-01-01", "date", `"0001-01-01"`},
	{"date", "9999-12-31", "date", `"9999-12-31"`},
	{"date", "10000-01-01", "date", "null"},
	{"date", "0001-12-31 BC", "date", "null"},
	{"date", "infinity", "date", "null"},
	{"timestamp", "1969-12-31 23:59:59.999999", "timestamp", `"1969-12-31T23:59:59.999999Z"`},
	{"timestamp", "9999-12-31 23:59:59.999999", "timestamp", `"9999-12-31T23:59:59.999999Z"`},
	{"timestamp", "10000-01-01", "timestamp", "null"},
	{"timestamp", "-infinity", "timestamp", "null"},
	{"timestamptz", "2020-05-01 09:00:00.5+09", "timestamp", `"2020-05-01T00:00:00.5Z"`},
	{"timestamptz", "0001-12-31 23:59:59+00 BC", "timestamp", "null"},
	{"time", "24:00:00", "text", `"24:00:00"`},
	{"timetz", "01:02:03.000004+05:30", "text", `"01:02:03.000004+05:30"`},
}

var postgresTypes = []typeCase{
	{"numeric(10,2)[]", "{1.50,NULL,NaN}", "json", `[1.50,null,"NaN"]`},
	{"text[]", `{{"a b",c},{"d\"",""}}`, "json", `[["a b","c"],["d\"",""]]`},
	{"timestamptz[]", `{"2020-05-01 09:00+09"}`, "json", `["2020-05-01T00:00:00+00:00"]`},
	{"mood[]", "{sad}", "json", `["sad"]`},
	{"pair[]", `{"(1,x)"}`, "json", `[{"n":1,"s":"x"}]`},
	{"int[]", "{}", "json", "[]"},
	{"money", "-92233720368547758.08", "number", "-92233720368547758.08"},
	{"oid", "4294967295", "number", "4294967295"},
	{"name", "n", "text", `"n"`},
	{`"char"`, "c", "text", `"c"`},
	{"uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "text", `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`},
	{"bytea", `\x00ff`, "text", `"\\x00ff"`},
	{"json", "{ \"a b\" :\n [1.0, \"x\\\\\", \" \\\" \"] }", "json", `{"a b":[1.0,"x\\"," \" "]}`},
	{"jsonb", `{"n": 12345678901234567890123, "m": {}}`, "json", `{"m":{},"n":12345678901234567890123}`},
	{"jsonb", `"s"`, "json", `"s"`},
	{"interval", "1 year -2 days 03:04:05.6", "text", `"1 year -2 days +03:04:05.6"`},
	{"mood", "glad", "text", `"glad"`},
	{"price", "1.25", "number", "1.25"},
	{"prices", "{1.25}", "json", "[1.25]"},
	{"int4range", "[1,5]", "text", `"[1,6)"`},
	{"datemultirange", "{[2020-05-01,2020-05-03)}", "text", `"{[2020-05-01,2020-05-03)}"`},
	{"inet", "10.0.0.1", "text", `"10.0.0.1"`},
	{"inet", "10.0.0.1/8", "text", `"10.0.0.1/8"`},
	{"cidr", "10.0.0.0/8", "text", `"10.0.0.0/8"`},
	{"macaddr", "08-00-2B-01-02-03", "text", `"08:00:2b:01:02:03"`},
	{"bit(3)", "010", "text", `"010"`},
	{"varbit", "1", "text", `"1"`},
	{"xml", "<a>1</a>", "text", `"<a>1</a>"`},
	{"point", "(0.30000000000000004,2)", "text", `"(0.30000000000000004,2)"`},
	{"tsvector", "b a", "text", `"'a' 'b'"`},
	{"pg_lsn", "16/B374D848", "text", `"16/B374D848"`},
	{"regclass", "pg_class", "text", `"pg_class"`},
	{"pair", "(,)", "text", `"(,)"`},
	{"hstore", "a=>1", "text", `"\"a\"=>\"1\""`},
	{"citext", "MiXed", "text", `"MiXed"`},
}

// Rows 1 and 2 come by the first pull, and rows 3 and 4 from a watermark. The database's own settings are all unusual.
func TestEveryType(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		cases := commonTypes
		if kind == "postgres" {
			cases = append(postgresTypes, cases...)
		}
		for _, setting := range []string{"timezone = 'Asia/Tokyo'", "datestyle = German", "intervalstyle = iso_8601", "extra_float_digits = -3", "client_encoding = LATIN1"} {
			db.Run("ALTER DATABASE " + db.Name + " SET " + setting)
		}
		db.Run(`CREATE EXTENSION hstore; CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (n int, s text);
			CREATE DOMAIN price AS numeric(6,2) CHECK (VALUE > 0); CREATE DOMAIN prices AS price[]`)
		var declared, inputs string
		for i, c := range cases {
			declared, inputs = fmt.Sprintf("%s, v%d %s", declared, i, c.sql), inputs+", $$"+c.input+"$$"
		}
		db.Run("CREATE TABLE t (id int PRIMARY KEY" + declared + ")")
		s := startSluice(t, kind, db)
		s.source("d", "select * from t order by id", "id")
		for _, id := range []int{1, 3} {
			db.Run(fmt.Sprintf("INSERT INTO t VALUES (%d%s); INSERT INTO t VALUES (%d)", id, inputs, id+1))
			warnings := strings.Join(s.Pull("d")[0].Warnings, "\n")
			for i, c := range cases {
				equal(t, c.input+" is counted in "+warnings, strings.Contains(warnings, fmt.Sprintf(`values of "v%d" were`, i)), c.json == "null")
			}
		}
		columns, rows := s.Describe("d").Columns, s.All("d")
		for i, c := range cases {
			name := fmt.Sprint("v", i)
			equal(t, c.sql+" "+c.input, fmt.Sprintf("%s %s %s %s %s", columns[i+1].Type, rows[0][name], rows[1][name], rows[2][name], rows[3][name]),
				fmt.Sprintf("%s %s null %[2]s null", c.kind, c.json))
		}
	})
}

func TestNumericsAgreeWithTheServer(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		seed := rand.Uint64()
		t.Log("seed", seed)
		random := rand.New(rand.NewPCG(seed, 0))
		digits := func(most int) string {
			text := make([]byte, random.IntN(most+1))
			for i := range text {
				text[i] = "0000123456789"[random.IntN(13)]
			}
			return string(text)
		}
		for range 60 {
			whole, scale := random.IntN(26), random.IntN(22)
			var values []string
			for range 100 {
				values = append(values, fmt.Sprintf("(%s0%s.%s::numeric)", []string{"", "-"}[random.IntN(2)], digits(whole), digits(scale)))
			}
			from := " from (values " + strings.Join(values, ",") + ") v (n)"
			got, err := frames(t.Context(), newClient(kind, db.URL, fmt.Sprintf("select n, n::numeric(%d,%d)%s", max(1, whole+scale), scale, from)), connectors.Request{})
			check(t, err)
			equal(t, "values", lines(got), db.Run("select trim_scale(n), trim_scale(n)"+from))
			for _, v := range got[0].Columns {
				if whole+scale <= column.WideDigits && !v.Type.IsExact() {
					t.Errorf("%d digits and %d decimals became %s", whole, scale, v.Type)
				}
			}
		}
	})
}

func TestNumericScaleChangesOnlyForDigitsThatCount(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	const query = "select case when i = 1 then 1.50 when i = 70000 then %s else i end as n from generate_series(1, 140000) i"
	got, err := frames(t.Context(), newClient("postgres", db.URL, fmt.Sprintf(query, "2.250000")), connectors.Request{})
	check(t, err)
	equal(t, "frames", len(got), 3)
	for _, f := range got {
		equal(t, "type", f.Columns[0].Type, column.DecimalOf(18, 2))
	}
	s, long := startSluice(t, "postgres", db), strings.Repeat("123456789", 5)
	for name, c := range map[string]struct{ late, want string }{"finer": {"2.125", "1.5 2.125"}, "longer": {long, `"1.5" "` + long + `"`}} {
		s.source(name, fmt.Sprintf(query, c.late), "")
		s.Pull(name)
		rows := s.All(name)
		equal(t, name, fmt.Sprintf("%d %s %s", len(rows), rows[0]["n"], rows[69999]["n"]), "140000 "+c.want)
	}
}

func TestFramesAreBoundedInBytes(t *testing.T) {
	bothDialects(t, func(t *testing.T, kind string, db testenv.PostgresDatabase) {
		// The rows run from far smaller than a block of the socket to three times as large.
		got, err := frames(t.Context(), newClient(kind, db.URL, "select i, repeat(chr(64 + i), i * i * 200) from generate_series(1, 62) i"), connectors.Request{})
		check(t, err)
		rows := 0
		for _, f := range got {
			if f.Size() > 9<<20 {
				t.Errorf("a frame has %d bytes", f.Size())
			}
			for row := range f.Len {
				rows++
				equal(t, "text", string(f.Columns[1].Bytes(row)), strings.Repeat(string(rune(64+rows)), rows*rows*200))
			}
		}
		equal(t, "rows", rows, 62)
	})
}
