package parquet

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/column"
	"sluice/internal/testenv"
)

// samples are a column's type in DuckDB, then values as DuckDB prints them.
var samples = [][]string{
	{"BOOLEAN", "true", "false"},
	{"BIGINT", "-9223372036854775808", "9223372036854775807", "0", "-1"},
	{"DECIMAL(18,2)", "-9999999999999999.99", "0.01"},
	{"DECIMAL(38,1)", "-" + strings.Repeat("9", 37) + ".9", strings.Repeat("9", 37) + ".9", "-0.5"},
	{"DOUBLE", "1e-300", "-1.7976931348623157e+308", "0.1"},
	{"DATE", "0001-01-01", "9999-12-31", "1969-12-31"},
	{"TIMESTAMP WITH TIME ZONE", "0001-01-01 00:00:00+00", "9999-12-31 23:59:59.999999+00"},
	{"VARCHAR", "a", "z", strings.Repeat("m", 70)},
	{"VARCHAR", "same"},
}

func parse(values ...string) *column.Vector {
	text := column.New(column.Of(column.Text))
	for _, value := range values {
		text.AppendBytes([]byte(value))
	}
	cells := text.Cells()
	cells.Declared = false
	v, _ := cells.Infer(column.Type{})
	return v
}

// sampleFile has a group of each size, every other one with nulls. The rows are DuckDB's CSV.
func sampleFile(sizes ...int) (file []byte, groups [][]*column.Vector, rows string) {
	r := rand.New(rand.NewPCG(1, 1))
	var encoded []Group
	schema := make(column.Schema, len(samples))
	for g, n := range sizes {
		vectors, lines := make([]*column.Vector, len(samples)), make([]string, n)
		for c, sample := range samples {
			picks := make([]int32, n)
			for i := range picks {
				picks[i] = int32(r.IntN(len(sample)-1+g%2) - g%2)
				lines[i] += "," + append([]string{"NULL"}, sample[1:]...)[picks[i]+1]
			}
			vectors[c] = parse(sample[1:]...).Take(picks)
			schema[c] = column.Field{Name: fmt.Sprint("c", c), Type: vectors[c].Type}
		}
		for _, line := range lines {
			rows += line[1:] + "\n"
		}
		groups, encoded = append(groups, vectors), append(encoded, EncodeGroup(n, vectors))
	}
	return Assemble(nil, schema, encoded), groups, rows
}

var sizes = []int{1, 1, 7, 9, 8, 33, 129, 257, 1000, 2500}

func show(v *column.Vector) string {
	out := []byte(v.Type.String())
	for i := range v.Len {
		out = v.AppendJSON(append(out, ' '), i)
	}
	return string(out)
}

func readAll(file []byte) (out string, err error) {
	f, err := Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return "", err
	}
	for g := range f.Groups() {
		for c, field := range f.Schema {
			chunk, err := f.Chunk(g, c)
			if err != nil {
				return "", err
			}
			v, err := chunk.Decode()
			if err != nil {
				return "", err
			}
			out += field.Name + show(v)
		}
	}
	return out, nil
}

func TestRoundTrip(t *testing.T) {
	file, groups, _ := sampleFile(sizes...)
	var want string
	for _, vectors := range groups {
		for c, v := range vectors {
			want += fmt.Sprint("c", c) + show(v)
		}
	}
	if got, err := readAll(file); got != want {
		t.Errorf("the rows differ: %v", err)
	}
	for _, kind := range []column.Kind{column.Null, column.JSON, column.Binary} {
		v := column.AllNull(column.Of(kind), 1)
		if kind != column.Null {
			v = &column.Vector{Type: v.Type, Len: 1, Data: []byte("[1]"), Offsets: []int{0, 3}}
		}
		file := Assemble(nil, column.Schema{{Name: "a", Type: v.Type}, {Name: "b", Type: column.Of(column.Date)}}, []Group{EncodeGroup(1, []*column.Vector{v})})
		if got, err := readAll(file); got != "a"+show(v)+"bdate null" {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func askDuckDB(t *testing.T, file []byte, sql string) string {
	path := filepath.Join(t.TempDir(), "f.parquet")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return testenv.DuckDB(t, ".headers off\ncreate view f as from '"+path+"'; create table copied as from f;\n"+sql)
}

// pruning prints each condition that counts other rows in the file than in a copy of it.
func pruning(name string, values ...string) (sql string) {
	for _, value := range values {
		for _, op := range []string{"=", "<", ">="} {
			where := fmt.Sprintf("where %s %s '%s'", name, op, value)
			sql += fmt.Sprintf("select $$%s$$ where (select count(*) from f %[1]s) <> (select count(*) from copied %[1]s);\n", where)
		}
	}
	return sql
}

func TestDuckDBReadsTheSameValues(t *testing.T) {
	file, _, want := sampleFile(sizes...)
	sql := "from f; select column_type from (describe f);"
	for c, sample := range samples {
		sql, want = sql+pruning(fmt.Sprint("c", c), sample[1:]...), want+sample[0]+"\n"
	}
	if got := strings.ReplaceAll(askDuckDB(t, file, sql), `"`, ""); got != want {
		t.Errorf("got %.300s…%s\nwant %.300s", got, got[max(0, len(got)-400):], want)
	}
}

func TestBoundsKeepZerosNaNAndText(t *testing.T) {
	var groups []Group
	texts := []string{"", "é", "a", "z", strings.Repeat("z", 70), "b"}
	for i, pair := range [][]float64{{0, 0}, {math.Copysign(0, -1), -1}, {1, math.NaN()}, {math.NaN(), math.NaN()}, {math.Inf(1), 2}} {
		picks := []int32{0, 1, 0, 1, 0, 1, 0, 1}
		doubles := &column.Vector{Type: column.Of(column.Double), Len: 2, Floats: pair}
		groups = append(groups, EncodeGroup(8, []*column.Vector{doubles.Take(picks), parse(texts[i : i+2]...).Take(picks)}))
	}
	least, most := groups[0].Chunks[0].meta.Statistics.MinValue, groups[1].Chunks[0].meta.Statistics.MaxValue
	if !bytes.Equal(least, littleEndian(1<<63)) || !bytes.Equal(most, littleEndian(0)) {
		t.Errorf("zero is bounded by %x and %x", least, most)
	}
	file := Assemble(nil, column.Schema{{Name: "d", Type: column.Of(column.Double)}, {Name: "s", Type: column.Of(column.Text)}}, groups)
	sql := "select count(*) from f where isnan(d);" + pruning("d", "0", "-0.0", "nan", "inf", "1.5") + pruning("s", texts...)
	if got := askDuckDB(t, file, sql); got != "12\n" {
		t.Errorf("got %s", got)
	}
}

func TestDamageNeverGivesWrongRows(t *testing.T) {
	file, _, _ := sampleFile(16, 5)
	want, _ := readAll(file)
	for at := range file {
		for _, bit := range []byte{0x02, 0x11, 0x80} {
			file[at] ^= bit
			if got, err := readAll(file); err == nil && got != want {
				t.Fatalf("flipping %#x of byte %d gave other rows", bit, at)
			}
			file[at] ^= bit
		}
		if _, err := readAll(file[:at]); err == nil {
			t.Fatalf("a file cut at %d was read", at)
		}
	}
}
