package expr

import (
	"fmt"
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

// clauses are what the call of an aggregate has besides its arguments.
type clauses struct {
	distinct bool
	filter   *term
	order    []orderTerm
}

type orderTerm struct {
	by                     *term
	descending, nullsFirst bool
}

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
	clauses   clauses  // aggregateTerm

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
	t.clauses.writeKey(key)
	key.WriteByte('(')
	for i, arg := range t.args {
		arg.writeKey(key)
		if i < len(t.operators) {
			key.WriteString(t.operators[i].key)
		}
	}
	key.WriteByte(')')
}

func (c clauses) writeKey(key *strings.Builder) {
	if c.distinct {
		key.WriteString(" distinct")
	}
	if c.filter != nil {
		key.WriteString(" filter ")
		c.filter.writeKey(key)
	}
	for _, o := range c.order {
		fmt.Fprintf(key, " order %t %t ", o.descending, o.nullsFirst)
		o.by.writeKey(key)
	}
}
