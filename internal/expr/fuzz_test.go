package expr

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"sluice/internal/column"
)

func checkShape(t *testing.T, source string, e *Expr, v *column.Vector, rows int) {
	t.Helper()
	if v.Type != e.Type() || v.Len != rows || v.Nulls != nil && len(v.Nulls) != rows {
		t.Fatalf("%s: got %d rows of %s with %d null marks, want %d of %s", source, v.Len, v.Type, len(v.Nulls), rows, e.Type())
	}
	for i := range rows {
		valid := true
		switch {
		case v.Type.IsExact():
			valid = v.Exact(i).Fits(v.Type)
		case v.Type == booleanType:
			valid = v.Ints[i]>>1 == 0
		case v.Type == nullType:
			valid = v.IsNull(i)
		case v.Type.IsBytes() && !v.IsNull(i):
			valid = utf8.Valid(v.Bytes(i)) && (v.Type == textType || json.Valid(v.Bytes(i)))
		}
		if !valid {
			t.Fatalf("%s: row %d is not a valid %s", source, i, v.Type)
		}
	}
}

func FuzzCompileAndEval(f *testing.F) {
	for _, source := range append(listedExpressions(f), randomExpressions(0, 30)...) {
		f.Add(source)
	}
	schema, frame := edgeTable(f)
	frame = frame.Slice(0, 9)
	schema = append(schema, column.Field{Name: "n", Type: nullType})
	frame.Columns = append(frame.Columns, column.AllNull(nullType, frame.Len))
	f.Fuzz(func(t *testing.T, source string) {
		_, _, _, _ = CompileAggregates([]string{source}, schema, []int{0, 5})
		e, err := Compile(source, schema)
		if err != nil {
			return
		}
		if err := Check(source); err != nil {
			t.Fatalf("%s compiles, but Check says: %v", source, err)
		}
		rowByRow(t, source, e, frame)
	})
}
