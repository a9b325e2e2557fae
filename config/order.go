package config

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const keepLast = "last"

var orderTerm = regexp.MustCompile(`(?is)^(.*?)(?:\s+(asc|desc))?(?:\s+nulls\s+(first|last))?$`)

func parseOrder(term Text) Order {
	parts := orderTerm.FindStringSubmatch(strings.TrimSpace(term.Value))
	return Order{
		By:         Text{Value: parts[1], Line: term.Line},
		Descending: strings.EqualFold(parts[2], "desc"),
		NullsFirst: strings.EqualFold(parts[3], "first"),
	}
}

// String spells the term so that it reads back the same.
func (o Order) String() string {
	term := o.By.Value
	if o.Descending {
		term += " desc"
	} else if parseOrder(o.By).By != o.By {
		term += " asc" // the name itself ends in one of the words
	}
	if o.NullsFirst {
		term += " nulls first"
	}
	return term
}

// ordering reads a list of terms, or one term.
func (r reader) ordering(n *yaml.Node) []Order {
	var terms []Order
	for _, item := range r.oneOrMore(n) {
		term, _ := r.text(item, `a term such as "total desc"`)
		terms = append(terms, parseOrder(term))
	}
	return terms
}

func (r reader) sort(e entry) []Order { return r.ordering(r.someColumns(e.value)) }

func (r reader) dedupe(e entry) *Dedupe {
	s := r.settingsOrShort(e.value, "keys", "keep", "order_by")
	return &Dedupe{
		Keys:     r.in("keys").columns(s.get("keys"), columnSet{}),
		KeepLast: r.in("keep").choice(s.get("keep"), "first", keepLast) == keepLast,
		OrderBy:  r.in("order_by").ordering(s.get("order_by")),
	}
}

func (r reader) window(e entry) *Window {
	s := r.settings(e.value, "partition_by", "order_by", "columns")
	columns := r.require(s, e.key.Line, "columns", "{column: expression}, such as {place: rank()}")
	return &Window{
		PartitionBy: r.in("partition_by").columns(s.get("partition_by"), columnSet{}),
		OrderBy:     r.in("order_by").ordering(s.get("order_by")),
		Columns:     r.in("columns").expressions(r.in("columns").someColumns(columns), columnSet{}),
	}
}
