package pdf

import (
	"math"
	"regexp"
	"slices"
)

const (
	edgeLines = 3   // the most lines in a running header or footer
	setApart  = 1.5 // the distance, in rows, past which lines are in different blocks
)

var (
	pageLabel  = regexp.MustCompile(`(?i)^(page|seite|página|pagina|p\.) ?\d+( ?(of|/|von|de|sur|di|van) ?\d+)?$`)
	pageNumber = regexp.MustCompile(`^[-–— ]*\d{1,4}( ?(of|/) ?\d+)?[-–— ]*$`)
)

// mark identifies a line that is printed the same on several pages.
type mark struct {
	text string
	y    int
}

func markOf(l line) mark { return mark{l.text(), int(math.Round(l.y))} }

func countMarks(pages []page) map[mark]int {
	counts := map[mark]int{}
	for _, p := range pages {
		for i, l := range p.lines {
			if i < edgeLines || i >= len(p.lines)-edgeLines {
				counts[markOf(l)]++
			}
		}
	}
	return counts
}

func splitLines(lines []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !l.isSplit() })
}

// isRunning reports whether a block at a page's edge is a running header or footer. The table's own
// header repeats too, but has as many pieces as the lines close below it.
func (t *table) isRunning(block, below []line) bool {
	if len(block) > edgeLines {
		return false
	}
	for _, l := range block {
		labelled := slices.ContainsFunc(l.pieces, func(p piece) bool { return pageLabel.MatchString(p.text) })
		numbered := !l.isSplit() && pageNumber.MatchString(l.text()) && len(block) == 1
		heads := len(below) > 0 && l.isSplit() && len(l.pieces) >= usualPieces(below) && below[0].y-l.y < 2.5*t.pitch
		repeats := t.marks[markOf(l)] > 1 && !heads && !t.isHeader(row{l})
		if !labelled && !numbered && !repeats {
			return false
		}
	}
	return true
}

// extent returns the range of a page's lines that belong to the table.
func (t *table) extent(lines []line) (from, to int, err error) {
	all := cut(lines, func(above, l line) bool { return l.y-above.y > setApart*t.pitch })
	offset := 0
	if len(all) > 1 && t.isRunning(all[len(all)-1], nil) {
		all = all[:len(all)-1]
	}
	if len(all) > 1 && t.isRunning(all[0], all[1]) {
		offset, all = len(all[0]), all[1:]
	}
	starts, main, most := []int{offset}, 0, 0
	for i, block := range all {
		starts = append(starts, starts[i]+len(block))
		pieces := 0
		for _, l := range splitLines(block) {
			pieces += len(l.pieces)
		}
		if pieces > most {
			main, most = i, pieces
		}
	}
	if most == 0 {
		return 0, 0, nil
	}
	bs := bandsOf(splitLines(all[main]))
	first, last := main, main
	for i, block := range all {
		split := splitLines(block)
		switch {
		case i == main || len(split) == 0:
		case belongs(split, bs, i+1 == main && all[main][0].y-split[0].y < 2.5*t.pitch) || t.isHeader(row{split[0]}):
			first, last = min(first, i), max(last, i)
		case len(split) > 1 && (i > main || t.rows != nil || usualPieces(split) > 2):
			return 0, 0, errOtherTable(split[0])
		}
	}
	from, to = t.trim(lines[starts[first]:starts[last+1]])
	return starts[first] + from, starts[first] + to, nil
}

// belongs reports whether lines that are set apart keep to the table's bands. A heading just above
// the table need not be aligned as its values are.
func belongs(lines []line, bs bands, justAbove bool) bool {
	if justAbove && len(lines) == 1 && len(lines[0].pieces) >= len(bs) {
		return true
	}
	aligned, pieces := 0, 0
	for _, l := range lines {
		for _, p := range l.pieces {
			if pieces++; bs.aligned(p.box) >= 0 {
				aligned++
			}
		}
	}
	return 3*aligned > 2*pieces
}

// trim leaves out the lines of one piece at either end, but for those that are cells.
func (t *table) trim(lines []line) (from, to int) {
	from, to = slices.IndexFunc(lines, line.isSplit), len(lines)
	for !lines[to-1].isSplit() {
		to--
	}
	bs := bandsOf(lines[from:to])
	isCell := func(l, neighbour line) bool {
		b := l.pieces[0].box
		first, end := bs.under(b)
		inColumn := bs.aligned(b) >= 0 || end == first+1 && slices.ContainsFunc(neighbour.pieces, func(p piece) bool { return p.alignedWith(b) })
		return (inColumn || end == first && t.bands.aligned(b) >= 0) && math.Abs(l.size-neighbour.size) < 0.5 &&
			math.Abs(l.y-neighbour.y) < 1.1*t.pitch
	}
	trial := *t // grouping gathers evidence, which is to count once
	continued := t.rows != nil && !t.isHeader(trial.group(lines[from:to])[0])
	for ; from > 0 && isCell(lines[from-1], lines[from]); from-- {
		above, l := lines[from-1], lines[from]
		if !continued && (!t.wraps(above, l) || l.y-above.y > 1.3*l.size) {
			break
		}
	}
	for to < len(lines) && isCell(lines[to], lines[to-1]) {
		to++
	}
	return from, to
}
