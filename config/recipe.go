package config

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxDropLast = 1000

var recipeKinds = []string{"header_row", "header_rows", "drop_rows", "drop_last", "drop_matching", "fill_down"}

func (r reader) recipe(n *yaml.Node) []RecipeStep {
	var steps []RecipeStep
	for i, item := range r.list(n, `a list, with "- " before each step`) {
		var step RecipeStep
		in := r.in("step %d", i+1)
		for _, e := range in.stepKind(item, "header_row: 3", recipeKinds) {
			step = in.in("%s", e.key.Value).recipeStep(e)
		}
		step.Line = item.Line
		steps = append(steps, step)
	}
	header := slices.IndexFunc(steps, func(s RecipeStep) bool { return s.HeaderRows != nil })
	for i, step := range steps {
		switch in := r.in("step %d", i+1); {
		case i > header && step.HeaderRows != nil:
			in.errorf(step.Line, "step %d already names the header; for a header of two rows write header_rows: [3, 4]", header+1)
		case i < header && (step.FillDown != nil || step.DropMatching != nil && step.DropMatching.Column != ""):
			in.errorf(step.Line, "it names a column, so it must come after the header, which is step %d", header+1)
		}
	}
	return steps
}

func (r reader) recipeStep(e entry) (step RecipeStep) {
	switch e.key.Value {
	case "header_row", "header_rows":
		step.HeaderRows = r.headerRows(e.value)
	case "drop_rows":
		if isEmpty(e.value) {
			r.errorf(e.value.Line, "name at least one row")
			break
		}
		for _, item := range r.oneOrMore(e.value) {
			step.DropRows = append(step.DropRows, r.rowSpan(item))
		}
	case "drop_last":
		step.DropLast = r.countUpTo(e.value, 1, maxDropLast)
	case "drop_matching":
		step.DropMatching = r.match(e)
	case "fill_down":
		for _, column := range r.columns(r.someColumns(e.value), columnSet{}) {
			step.FillDown = append(step.FillDown, column.Value)
		}
	}
	return step
}

func (r reader) headerRows(n *yaml.Node) []int {
	var rows []int
	for _, item := range r.oneOrMore(n) {
		rows = append(rows, r.countUpTo(item, 1, maxRow))
	}
	if len(rows) != 1 && (len(rows) != 2 || rows[1] != rows[0]+1) {
		r.errorf(n.Line, "name one row, or two adjacent rows such as [3, 4]")
	}
	return rows
}

func (r reader) rowSpan(n *yaml.Node) [2]int {
	from, to, isRange := strings.Cut(n.Value, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(strings.TrimSpace(from))
	last, lastErr := strconv.Atoi(strings.TrimSpace(to))
	if firstErr != nil || lastErr != nil || first < 1 || last < first || last > maxRow {
		r.expected(n, "a row's number, from 1, or a range such as 7-9")
	}
	return [2]int{first, last}
}

func (r reader) match(e entry) *Match {
	s := r.settingsOrShort(e.value, "pattern", "column")
	pattern, _ := r.text(r.require(s, e.key.Line, "pattern", "a regular expression"), "a regular expression")
	if _, err := regexp.Compile(pattern.Value); err != nil {
		r.errorf(pattern.Line, "invalid regular expression: %s", clip(strings.TrimPrefix(err.Error(), "error parsing regexp: ")))
	}
	return &Match{Column: r.in("column").columnOr(s.get("column"), Text{}, columnSet{}).Value, Pattern: pattern.Value}
}
