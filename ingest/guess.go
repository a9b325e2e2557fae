package ingest

import (
	"maps"
	"slices"

	"sluice/internal/column"
)

// guess is the columns known so far, whose types and spellings are tried first. It never changes.
type guess struct {
	*rules
	columns  column.Schema
	evidence []evidence
	places   map[string]int
	// delimiter is the file's, if it is CSV.
	delimiter string
	workbook  bool
}

func newGuess(r *rules) *guess {
	return &guess{rules: r, columns: r.stored, evidence: make([]evidence, len(r.stored)), places: r.positions}
}

// lookUp returns the column with a name. For a new one, that is the name with no type.
func (g *guess) lookUp(name string) (column.Field, evidence) {
	if at, ok := g.places[column.Fold(name)]; ok {
		return g.columns[at], g.evidence[at]
	}
	return column.Field{Name: name}, evidence{}
}

// finding is what a block showed of one column.
type finding struct {
	column.Field
	evidence
}

// with returns the guess widened to take findings.
func (g *guess) with(findings []finding) *guess {
	next := g
	for _, f := range findings {
		was, e := next.lookUp(f.Name)
		at, known := next.places[column.Fold(f.Name)]
		wide := column.Widen(was.Type, f.Type)
		if known && wide == was.Type && e.and(f.evidence) == e {
			continue
		}
		if next == g {
			next = &guess{g.rules, slices.Clone(g.columns), slices.Clone(g.evidence), maps.Clone(g.places), g.delimiter, g.workbook}
		}
		if !known {
			at, next.places[column.Fold(f.Name)] = len(next.columns), len(next.columns)
			next.columns, next.evidence = append(next.columns, was), append(next.evidence, e)
		}
		next.columns[at].Type, next.evidence[at] = wide, e.and(f.evidence)
	}
	return next
}

// untyped returns the guess with its evidence, and without the types that values gave it.
func (g *guess) untyped() *guess {
	next := *g
	next.columns = slices.Clone(g.columns)
	for i, f := range next.columns {
		next.columns[i].Type = g.storedType(f.Name)
	}
	return &next
}
