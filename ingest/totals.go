package ingest

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"sluice/internal/column"
)

// cellGrid is a block's cells while they are found: one column after another, stride apart.
type cellGrid struct {
	data   []byte
	cells  []column.Cell
	stride int
}

func (g cellGrid) text(row, field int) []byte { return g.cells[field*g.stride+row].In(g.data) }

const totalsWords = `(?i:(grand |sub-?|gran )?totals?|totale|totaal|sum|summe|summa|gesamt(summe)?|razem|итого|всего|合計|合计|总计)`

var (
	totalsLabel  = regexp.MustCompile(`^` + totalsWords + `[ :]*(\(.*\))?$`)
	totalsPrefix = regexp.MustCompile(`^` + totalsWords + `([ :]|$)`)
)

// label returns a row's first field with a value.
func (g cellGrid) label(row, width int) (field int) {
	for field < width-1 && len(g.text(row, field)) == 0 {
		field++
	}
	return field
}

// mentionsTotal reports whether a row's first value starts with a word for totals.
func (g cellGrid) mentionsTotal(row, width int) bool {
	text := g.text(row, g.label(row, width))
	if len(text) < 3 || text[0] < 'A' {
		return false
	}
	// Most rows are ruled out without the regular expression.
	switch string([]byte{text[0] | 0x20, text[1] | 0x20, text[2] | 0x20}) {
	case "tot", "sub", "sum", "gra", "ges", "raz":
	default:
		if text[0] < 0x80 {
			return false
		}
	}
	return totalsPrefix.Match(text)
}

// judgeLastRow drops the file's last row if it is surely the total of the others: Total is also the
// name of a company. It returns the lines that may still be totals. whole says that the block has all the rows.
func (g cellGrid) judgeLastRow(b *block, width int, whole bool, doubtful []int) []int {
	last := len(b.lines) - 1
	if last < 1 || width < 2 {
		return doubtful
	}
	label, labelled := g.label(last, width), g.mentionsTotal(last, width)
	if !labelled && label == 0 {
		return doubtful
	}
	sums, others := 0, 0
	for field := label; field < width && whole && last > 1; field++ {
		if g.isSum(field, last, '.') || g.isSum(field, last, ',') {
			sums++
		} else if len(g.text(last, field)) > 0 && (field > label || !labelled) {
			others++
		}
	}
	addsUp := sums > 0 && others == 0
	switch {
	case labelled && (addsUp || totalsLabel.Match(g.text(last, label)) && isTyped(string(g.text(last-1, label)))):
		b.warnings, b.lines = append(b.warnings, fmt.Sprintf("line %d is a row of totals, and was left out", b.lines[last])), b.lines[:last]
		return doubtful[:len(doubtful)-1]
	case addsUp:
		return append(doubtful, b.lines[last])
	}
	return doubtful
}

// isSum reports whether a field of the last row is the sum of those above it.
func (g cellGrid) isSum(field, last int, decimal byte) bool {
	var sum, value float64
	for row := 0; row <= last; row++ {
		text := g.text(row, field)
		if len(text) == 0 && row < last {
			continue
		}
		spelled, ok := respellNumber(nil, text, decimal)
		if !ok {
			return false
		}
		if value, _ = strconv.ParseFloat(string(spelled), 64); row < last {
			sum += value
		}
	}
	return value != 0 && math.Abs(sum-value) <= 1e-9*math.Abs(value)
}
