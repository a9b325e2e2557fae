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
	widest, begun := 0.0, false
	for i, l := range lines {
		if begun {
			widest = max(widest, l.y-lines[i-1].y)
		}
		if len(l.pieces) >= usual {
			if begun {
				steps = append(steps, widest)
			}
			widest, begun = 0, true
		}
	}
	slices.Sort(steps)
	switch {
	case t.rows != nil && len(steps) < 3:
	case len(steps) > 0:
		t.pitch = steps[(len(steps)-1)/2]
	default:
		t.pitch = 1.2 * lines[0].size
	}
}

// wraps reports whether l is too close below above to begin a row.
func (t *table) wraps(above, l line) bool {
	step := l.y - above.y
	return step < 0.94*t.pitch && step < 1.6*max(l.size, above.size)
}

func (t *table) group(lines []line) (rows []row) {
	start := 0
	for i := range lines {
		if i+1 == len(lines) || !t.wraps(lines[i], lines[i+1]) {
			rows, start = append(rows, lines[start:i+1]), i+1
		}
	}
	return rows
}

// overflows reports whether r reads as the rest of the row above, in a table whose rows are as close
// as a paragraph's lines: it has only words, under cells that had no room for the first of them.
func overflows(above, r row, bs bands) bool {
	last, l := above[len(above)-1], r[0]
	if l.y-last.y > 1.25*l.size || len(l.pieces) >= len(above[0].pieces) || l.isSplit() && bs.of(l.pieces[0]) == 0 {
		return false
	}
	for _, p := range l.pieces {
		at := slices.IndexFunc(last.pieces, func(o piece) bool { return bs.of(o) == bs.of(p) })
		if at < 0 || number.MatchString(p.text) || !strings.Contains(last.pieces[at].text, " ") {
			return false
		}
		word, _, _ := strings.Cut(p.text, " ")
		needed := (p.right - p.left) * float64(len(word)+1) / float64(len(p.text))
		b, o := bs[bs.of(p)], last.pieces[at]
		if o.right-o.left+needed <= b.right-b.left {
			return false
		}
	}
	return true
}

// cells returns a row's text by column.
func (r row) cells(bs bands, count int) ([]string, error) {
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
				return nil, fmt.Errorf("cannot tell whether %q is a row or the rest of one; %s", excerpt(l.text()), remedy)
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
