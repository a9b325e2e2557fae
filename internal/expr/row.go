package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/internal/column"
)

const maxText = 16 << 20

var (
	// errNull is how a row function gives a null.
	errNull    = errors.New("null")
	errRange   = errors.New("the result is out of range")
	errTooLong = fmt.Errorf("the result is longer than %d MB", maxText>>20)
)

// row is one row of a kernel's arguments.
type row struct {
	args []*column.Vector
	i    int
}

func (r row) index(arg int) int           { return min(r.i, r.args[arg].Len-1) }
func (r row) has(arg int) bool            { return arg < len(r.args) }
func (r row) isNull(arg int) bool         { return r.args[arg].IsNull(r.index(arg)) }
func (r row) int(arg int) int64           { return r.args[arg].Ints[r.index(arg)] }
func (r row) float(arg int) float64       { return r.args[arg].Floats[r.index(arg)] }
func (r row) exact(arg int) column.Int128 { return r.args[arg].Exact(r.index(arg)) }
func (r row) text(arg int) []byte         { return r.args[arg].Bytes(r.index(arg)) }
func (r row) scale(arg int) int           { return int(r.args[arg].Type.Scale) }

// failure names the values that cause is about.
func (r row) failure(cause error) error {
	const most = 4
	var values []string
	for arg, v := range r.args[:min(len(r.args), most)] {
		value := clip(string(v.AppendText(nil, r.index(arg))))
		if v.Type.IsBytes() {
			value = "'" + value + "'"
		}
		values = append(values, value)
	}
	return fmt.Errorf("on %s: %w", strings.Join(values, " and "), cause)
}

// eachRow calls do for the rows that are not marked in skip, and returns those marks with the
// nulls that do gave.
func eachRow(args []*column.Vector, n int, skip []bool, do func(row) error) ([]bool, error) {
	nulls, owned := skip, false
	for i := range n {
		if skip != nil && skip[i] {
			continue
		}
		err := do(row{args, i})
		if err == nil {
			continue
		}
		if !errors.Is(err, errNull) {
			return nil, row{args, i}.failure(err)
		}
		if !owned {
			nulls, owned = make([]bool, n), true
			copy(nulls, skip)
		}
		nulls[i] = true
	}
	return nulls, nil
}

// The functions below make a kernel of a function for one row that has no null argument.

func fixedRows[T any](args []*column.Vector, n int, f func(row) (T, error)) ([]T, []bool, error) {
	values := make([]T, n)
	nulls, err := eachRow(args, n, nullsOf(args, n), func(r row) error {
		x, err := f(r)
		if err == nil {
			values[r.i] = x
		}
		return err
	})
	return values, nulls, err
}

func intRows(f func(row) (int64, error)) kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		values, nulls, err := fixedRows(args, n, f)
		return &column.Vector{Ints: values, Nulls: nulls}, err
	}
}

func floatRows(f func(row) (float64, error)) kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		values, nulls, err := fixedRows(args, n, f)
		return &column.Vector{Floats: values, Nulls: nulls}, err
	}
}

// exactRows also fails where the result does not fit t.
func exactRows(t column.Type, f func(row) (column.Int128, error)) kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		values, nulls, err := fixedRows(args, n, func(r row) (column.Int128, error) {
			x, err := f(r)
			if err == nil && !x.Fits(t) {
				err = errRange
			}
			return x, err
		})
		out := &column.Vector{Ints: make([]int64, n), Nulls: nulls}
		if slices.ContainsFunc(values, func(x column.Int128) bool { return !x.IsInt64() }) {
			out.High = make([]int64, n)
		}
		for i, x := range values {
			if out.Ints[i] = int64(x.Lo); out.High != nil {
				out.High[i] = x.Hi
			}
		}
		return out, err
	}
}

// appendFunc appends one row's text to dst.
type appendFunc func(dst []byte, r row) ([]byte, error)

func textRows(f appendFunc) kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		return buildText(args, n, nullsOf(args, n), f)
	}
}

func buildText(args []*column.Vector, n int, skip []bool, f appendFunc) (*column.Vector, error) {
	data, offsets := []byte{}, make([]int, n+1)
	nulls, err := eachRow(args, n, skip, func(r row) error {
		longer, err := f(data, r)
		if err == nil {
			data, offsets[r.i+1] = longer, len(longer)
		}
		return err
	})
	for i := range n {
		offsets[i+1] = max(offsets[i+1], offsets[i])
	}
	return &column.Vector{Data: data, Offsets: offsets, Nulls: nulls}, err
}
