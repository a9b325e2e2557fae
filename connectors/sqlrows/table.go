package sqlrows

import (
	"slices"
	"strings"
)

// plainSelect is a query that gives each row of one table at most once.
type plainSelect struct {
	schema, name string
	// columns are those that it selects under their own names, or "*".
	columns []string
}

func (p plainSelect) selects(name string) bool {
	return slices.ContainsFunc(p.columns, func(c string) bool { return c == "*" || strings.EqualFold(c, name) })
}

func (q Query) soleTable() (p plainSelect, found bool) {
	from := q.Find("from")
	if !q.Tokens[0].Is("select") || from < 0 || q.Find("union", "except", "intersect", "group") >= 0 {
		return p, false
	}
	names, rest := dotted(q.Tokens[from+1:])
	if end := slices.IndexFunc(rest, func(t Token) bool { return t.Is("where", "order", "limit", "option") }); end >= 0 {
		rest = rest[:end]
	}
	if len(rest) > 0 && rest[0].Is("as") {
		rest = rest[1:]
	}
	if len(names) == 0 || len(names) > 2 || len(rest) > 1 || len(rest) == 1 && rest[0].Is("(") {
		return p, false
	}
	if p.name = names[len(names)-1]; len(names) == 2 {
		p.schema = names[0]
	}
	for i := range from {
		if i > 0 && !q.Tokens[i].Is(",") {
			continue
		}
		if names, rest := dotted(q.Tokens[i+1 : from]); len(names) > 0 && (len(rest) == 0 || rest[0].Is(",")) {
			p.columns = append(p.columns, names[len(names)-1])
		}
	}
	return p, true
}

// dotted takes the likes of a.b from the start of some tokens.
func dotted(tokens []Token) (names []string, rest []Token) {
	for len(tokens) > 0 && !tokens[0].Is("(") {
		name := tokens[0].Text
		if strings.Contains("`[\"", name[:1]) {
			end := name[len(name)-1:]
			name = strings.ReplaceAll(name[1:len(name)-1], end+end, end)
		}
		if names, tokens = append(names, name), tokens[1:]; len(tokens) == 0 || !tokens[0].Is(".") {
			break
		}
		tokens = tokens[1:]
	}
	return names, tokens
}
