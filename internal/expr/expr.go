// Package expr compiles SQL expressions and evaluates them a vector at a time.
//
// A row's value, and whether it fails, never depend on the other rows of its frame: a view that
// was kept up in small changes must equal one that was rebuilt at once.
package expr

import (
	"fmt"
	"maps"
	"slices"

	"sluice/internal/column"
)

// Expr is an expression bound to a schema. It is safe for concurrent use.
type Expr struct {
	root    *node
	columns []int
	bare    bool
}

// Check finds the mistakes that do not depend on the columns. It allows aggregates and window functions.
func Check(source string) error {
	_, err := parse(source)
	return err
}

// Compile parses source and binds it to the columns of in.
func Compile(source string, in column.Schema) (*Expr, error) {
	t, err := parse(source)
	if err != nil {
		return nil, err
	}
	return newBinder(source, in, nil).compile(t)
}

// CompileCondition is Compile for an expression that must be true, false or null.
func CompileCondition(source string, in column.Schema) (*Expr, error) {
	return asCondition(Compile(source, in))
}

func asCondition(e *Expr, err error) (*Expr, error) {
	if err != nil {
		return nil, err
	}
	if kind := e.Type().Kind; kind != column.Boolean && kind != column.Null {
		return nil, fmt.Errorf("a condition must be boolean, but this is %s; compare it with something", e.Type().Name())
	}
	return e, nil
}

func (b *binder) compile(t *term) (*Expr, error) {
	root, err := b.bind(t)
	if err != nil {
		return nil, err
	}
	bare := t.kind == nameTerm || t.kind == aggregateTerm
	return &Expr{root: root, columns: slices.Sorted(maps.Keys(b.reads)), bare: bare}, nil
}

// Type returns the type of the values.
func (e *Expr) Type() column.Type { return e.root.typ }

// Columns returns the positions that e reads, ascending. A frame's other columns may be nil.
func (e *Expr) Columns() []int { return slices.Clone(e.columns) }

// Column returns the position of the column that e is, if it is nothing more.
func (e *Expr) Column() (int, bool) {
	if !e.bare {
		return 0, false
	}
	return e.columns[0], true
}

// Eval returns the value of each row. The result may share memory with f.
func (e *Expr) Eval(f column.Frame) (*column.Vector, error) {
	if f.Len == 0 {
		return column.New(e.Type()), nil
	}
	v, err := e.root.eval(scope{columns: f.Columns, n: f.Len})
	if err != nil || v.Len == f.Len {
		return v, err
	}
	return v.Take(make([]int32, f.Len)), nil
}

// Select returns the rows where the condition e is true, ascending.
func (e *Expr) Select(f column.Frame) ([]int32, error) {
	v, err := e.Eval(f)
	if err != nil {
		return nil, err
	}
	return rowsWhere(v, f.Len, 1, true), nil
}
