package expr

import (
	"strconv"

	"sluice/internal/column"
)

var (
	nullType      = column.Of(column.Null)
	booleanType   = column.Of(column.Boolean)
	integerType   = column.Of(column.Integer)
	doubleType    = column.Of(column.Double)
	dateType      = column.Of(column.Date)
	timestampType = column.Of(column.Timestamp)
	textType      = column.Of(column.Text)
	jsonType      = column.Of(column.JSON)
)

const (
	integerDigits = 19
	// maxFolded keeps a compiled expression small whatever its constants work out to.
	maxFolded = maxSource
)

// node is a typed expression. Its eval returns a vector with a row for each row of the scope, or
// with a single row that stands for all of them.
type node struct {
	typ     column.Type
	eval    func(scope) (*column.Vector, error)
	value   *column.Vector // the single row of a constant
	digits  int            // how many an exact number can have
	untyped bool           // a string literal, which takes the type of what it meets
}

func newNode(t column.Type, eval func(scope) (*column.Vector, error)) *node {
	n := &node{typ: t, eval: eval, digits: int(t.Precision)}
	if t == integerType {
		n.digits = integerDigits
	}
	return n
}

// whole returns how many digits an exact number can have before the point.
func (n *node) whole() int { return n.digits - int(n.typ.Scale) }

func (n *node) isNull() bool { return n.value != nil && n.value.IsNull(0) }

// folded returns n as a constant if all its inputs are. One that fails stays as it is, since no
// row may ever reach it.
func (n *node) folded(inputs ...*node) *node {
	if !allConstant(inputs) {
		return n
	}
	v, err := n.eval(scope{n: 1})
	if err != nil || len(v.Data) > maxFolded {
		return n
	}
	return constant(v)
}

func allConstant(nodes []*node) bool {
	for _, n := range nodes {
		if n.value == nil {
			return false
		}
	}
	return true
}

func constant(v *column.Vector) *node {
	n := newNode(v.Type, func(scope) (*column.Vector, error) { return v, nil })
	n.value = v
	if v.Type.IsExact() {
		for n.digits > max(int(v.Type.Scale), 1) && hasDigits(v.Exact(0), n.digits-1) {
			n.digits--
		}
	}
	return n
}

func null(t column.Type) *node { return constant(column.AllNull(t, 1)) }

func boolean(b bool) *node { return constant(column.FromInts(booleanType, []int64{bit(b)})) }

func integer(x int64) *node { return constant(column.FromInts(integerType, []int64{x})) }

func textLiteral(s string) *node {
	n := constant(&column.Vector{Type: textType, Len: 1, Data: []byte(s), Offsets: []int{0, len(s)}})
	n.untyped = true
	return n
}

// numberLiteral reads a number as the narrowest exact type that holds it, or else as a double.
func numberLiteral(s string) (*node, bool) {
	if x, t, ok := column.ParseExact([]byte(s)); ok {
		v := column.New(t)
		v.AppendExact(x)
		return constant(v), true
	}
	f, err := strconv.ParseFloat(s, 64)
	return constant(&column.Vector{Type: doubleType, Len: 1, Floats: []float64{f}}), err == nil
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
