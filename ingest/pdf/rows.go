package pdf

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// row is the lines of one row of the table: several, if a cell wraps.
type row []line

var number = regexp.MustCompile(`^[-−+(]?\p{Sc}? ?\d[\d.,]*[%)]?$`)

// usualPieces returns the number of pieces in the kind of line that holds the most of them.
func usualPieces(lines []line) int {
	weights, usual := map[int]int{}, 0
	for _, l := range splitLines(lines) {
		n := len(l.pieces)
		if weights[n] += n; weights[n] > weights[usual] {
			usual = n
		}
	}
	return usual
}

// measure sets the distance from a row's last line to the next row's first. Between two full lines
// a row has ended, and the widest step is where. A page with few rows keeps the distance before.
func (t *table) measure(lines []line) {
	usual := max(2, usualPieces(lines))
	var steps []float64
	widest, single, begun := 0.0, 0.0, false
	for i, l := range lines {
		if begun {
			step := l.y - lines[i-1].y
			widest = max(widest, step)
			if l.isSplit() && lines[i-1].isSplit() && step < 1.35*l.size {
				single = max(single, step) // a spreadsheet pads only rows of a single line
			}
		}
		if len(l.pieces) >= usual {
			if begun {
				steps = append(steps, widest)
			}
			widest, begun = 0, true
		}
	}
	slices.Sort(steps)
	// Running headers and footers are far off, and on a short page they may outnumber the rows.
	if far := slices.IndexFunc(steps, func(step float64) bool { return step > 2.5*steps[0] }); far > 0 {
		steps = steps[:far]
	}
	switch {
	case t.rows != nil && len(steps) < 5:
	case len(steps) > 0:
		t.pitch = max(single, steps[(len(steps)-1)/2])
	default:
		t.pitch = 1.2 * lines[0].size
	}
}

// wraps reports whether l is too close below above to begin a row.
func (t *table) wraps(above, l line) bool {
	step := l.y - above.y
	return step < 0.94*t.pitch && step < 1.6*max(l.size, above.size)
}

// cut splits lines between each pair for which apart is true.
func cut(lines []line, apart func(above, l line) bool) (rows []row) {
	start := 0
	for i := range lines {
		if i+1 == len(lines) || apart(lines[i], lines[i+1]) {
			rows, start = append(rows, lines[start:i+1]), i+1
		}
	}
	return rows
}

// group makes rows of lines. It leaves together those that it cannot part, which cells refuses.
func (t *table) group(lines []line) (rows []row) {
	bs := bandsOf(lines)
	runs := cut(lines, func(above, l line) bool { return !t.wraps(above, l) })
	for _, r := range runs {
		t.alignment.observe(r, bs)
	}
	for _, r := range runs {
		rows = append(rows, t.alignment.part(r, bs)...)
	}
	return rows
}

func errRowUnclear(l line) error {
	return fmt.Errorf("cannot tell which row %q belongs to; %s", excerpt(l.text()), remedy)
}

// cells returns a row's text by column.
func (r row) cells(bs bands, count int) ([]string, error) {
	if bs.resumes(r) {
		return nil, errRowUnclear(r[1])
	}
	cells := make([]string, count)
	for _, l := range r {
		for _, p := range l.pieces {
			cell := &cells[bs[bs.of(p)].column]
			switch {
			case strings.ContainsRune(p.text, unicode.ReplacementChar):
				return nil, fmt.Errorf("the font of %q does not say which letters it draws; %s", excerpt(l.text()), remedy)
			case *cell == "":
				*cell = p.text
			case number.MatchString(*cell) && number.MatchString(p.text):
				return nil, errRowUnclear(l)
			default:
				*cell = joinWrapped(*cell, p.text)
			}
		}
	}
	return cells, nil
}

// joinWrapped adds the space that a line's end stood for. There is none after a word's hyphen, or
// in scripts that are written without spaces.
func joinWrapped(head, tail string) string {
	unspaced := strings.IndexFunc(tail, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }) == 0
	if unspaced || len(head) > 1 && strings.HasSuffix(head, "-") && !strings.HasSuffix(head, " -") {
		return head + tail
	}
	return head + " " + tail
}

// letters returns a row's characters in order of their codes, which is the same however its cells wrap.
func (r row) letters() string {
	var all []rune
	for _, l := range r {
		all = append(all, []rune(strings.ReplaceAll(l.text(), " ", ""))...)
	}
	slices.Sort(all)
	return string(all)
}
