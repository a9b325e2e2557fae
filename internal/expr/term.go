package expr

import (
	"strconv"
	"strings"

	"sluice/internal/column"
)

type termKind uint8

const (
	literalTerm  termKind = iota
	nameTerm              // a column
	callTerm              // a function, or an operator that is not arithmetic
	chainTerm             // arithmetic from left to right, kept flat however long it is
	intervalTerm          // args[0] times span
	aggregateTerm
)

// term is a parsed expression, not yet bound to columns.
type term struct {
	kind termKind
	name string
	at   int
	args []*term

	value     *node    // literalTerm
	quoted    bool     // nameTerm
	bind      bindFunc // callTerm
	operators []token  // chainTerm: the one between each two args
	span      span     // intervalTerm
	distinct  bool     // aggregateTerm

	depth      int
	aggregated bool // it is or holds an aggregate
}

// writeKey spells t so that terms that differ only in case, spaces and brackets come out the same.
func (t *term) writeKey(key *strings.Builder) {
	switch t.kind {
	case literalTerm:
		key.WriteString(t.value.typ.String() + strconv.Quote(string(t.value.value.AppendText(nil, 0))))
	case nameTerm:
		key.WriteString(strconv.Quote(column.Fold(t.name)))
	case intervalTerm:
		key.WriteString(t.span.String())
	default:
		key.WriteString(t.name)
	}
	if t.distinct {
		key.WriteString(" distinct")
	}
	key.WriteByte('(')
	for i, arg := range t.args {
		arg.writeKey(key)
		if i < len(t.operators) {
			key.WriteString(t.operators[i].key)
		}
	}
	key.WriteByte(')')
}
