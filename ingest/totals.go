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

var totalsLabel = regexp.MustCompile(`^(?i:(grand |sub|gran )?totals?|totale|totaal|sum|summe|summa|gesamt(summe)?|razem|итого|всего|合計|合计|总计)[ :]*(\(.*\))?$`)

// totalsLabel returns the field in which a row calls itself a total, or -1. It must be the first with a value.
func (g cellGrid) totalsLabel(row, width int) int {
	for field := range width {
		if text := g.text(row, field); totalsLabel.Match(text) {
			return field
		} else if len(text) > 0 {
			break
		}
	}
	return -1
}

// judgeLastRow drops the file's last row if it is surely the total of the others, and warns if it
// may be: Total is also the name of a company. whole says that the block has all the rows.
func (g cellGrid) judgeLastRow(b *block, width int, whole bool) {
	last := len(b.lines) - 1
	if last < 0 || width < 2 {
		return
	}
	label := g.totalsLabel(last, width)
	if label < 0 {
		return
	}
	sure := last > 0 && isTyped(string(g.text(last-1, label)))
	for field := label + 1; field < width && whole && last > 1 && !sure; field++ {
		sure = g.isSum(field, last, '.') || g.isSum(field, last, ',')
	}
	if sure {
		b.warnings, b.lines = append(b.warnings, fmt.Sprintf("line %d is a row of totals, and was left out", b.lines[last])), b.lines[:last]
	} else {
		b.warnings = append(b.warnings, fmt.Sprintf("line %d was read as a row, but may be totals; if so, put drop_last in read.recipe and reread", b.lines[last]))
	}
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
