package pdf

import (
	"slices"
	"strings"
)

// Spreadsheets do not pad a row that wraps, so the distances between lines cannot part it from its
// neighbour. What can is that a row's cells all begin on its first line, or all end on its last.

// find returns the piece of l that is in the same band as p, or -1.
func (bs bands) find(l line, p piece) int {
	band := bs.of(p)
	at, found := slices.BinarySearchFunc(l.pieces, band, func(o piece, band int) int { return bs.of(o) - band })
	if !found {
		return -1
	}
	return at
}

// exceeds reports whether l uses a band that other does not.
func (bs bands) exceeds(l, other line) bool {
	return slices.ContainsFunc(l.pieces, func(p piece) bool { return bs.find(other, p) < 0 })
}

// resumes reports whether a band's text stops for a whole line and starts again, as no cell's does.
func (bs bands) resumes(r row) bool {
	if len(r) < 3 {
		return false
	}
	last := map[int]int{}
	for i, l := range r {
		for _, p := range l.pieces {
			if at, ok := last[bs.of(p)]; ok && at < i-1 && l.y-r[at].y > 1.8*l.size {
				return true
			}
			last[bs.of(p)] = i
		}
	}
	return false
}

// full reports whether head had no room for the first word of tail.
func (bs bands) full(head, tail piece) bool {
	word, _, _ := strings.Cut(tail.text, " ")
	needed := (tail.right - tail.left) * float64(len(word)+1) / float64(len(tail.text))
	b := bs[bs.of(head)]
	return head.right-head.left+needed > b.right-b.left && !number.MatchString(head.text)
}

// flows reports whether the text of each band that two lines share could have wrapped between them.
func (bs bands) flows(above, l line) bool {
	shared := false
	for _, p := range l.pieces {
		if at := bs.find(above, p); at >= 0 {
			if shared = true; !bs.full(above.pieces[at], p) {
				return false
			}
		}
	}
	return shared
}

// alignment counts the signs that a table's cells keep to the top of their rows, or to the bottom.
type alignment struct{ top, bottom int }

func (a *alignment) observe(r row, bs bands) {
	for i, l := range r[1:] {
		// A row's fullest line is the one that its cells keep to.
		switch thinner, flows := len(r[i].pieces)-len(l.pieces), bs.flows(r[i], l); {
		case thinner > 0 && !flows, thinner < 0 && i == 0:
			a.bottom++
		case thinner < 0 && !flows, thinner > 0 && i == len(r)-2:
			a.top++
		}
	}
}

// part splits a run of close lines into rows, if it is several and the signs agree.
func (a alignment) part(r row, bs bands) []row {
	switch last := len(r) - 1; {
	case !bs.resumes(r):
	case a.bottom > 3*a.top && len(r[last].pieces) >= len(r[last-1].pieces):
		return cut(r, bs.exceeds)
	case a.top > 3*a.bottom && len(r[0].pieces) >= len(r[1].pieces):
		return cut(r, func(above, l line) bool { return bs.exceeds(l, above) })
	}
	return []row{r}
}

// wrapsUnpadded reports whether words could have wrapped from above to l, in a table whose rows
// are all as close as a paragraph's lines.
func (bs bands) wrapsUnpadded(above, l line) bool {
	return l.y-above.y <= 1.25*l.size && bs.flows(above, l) && !slices.ContainsFunc(l.pieces, func(p piece) bool {
		at := bs.find(above, p)
		return at >= 0 && (number.MatchString(p.text) || !strings.Contains(above.pieces[at].text, " "))
	})
}

// isFragment reports whether l has only some of whole's cells, and is not led by a key of its own.
func (bs bands) isFragment(l, whole line) bool {
	return !bs.exceeds(l, whole) && len(l.pieces) < len(whole.pieces) && (!l.isSplit() || bs.of(l.pieces[0]) > 0)
}

// overflows reports whether r reads as the rest of the row above.
func (bs bands) overflows(above, r row) bool {
	return bs.isFragment(r[0], above[0]) && bs.wrapsUnpadded(above[len(above)-1], r[0])
}

// leadsInto reports whether r reads as the start of the row below.
func (bs bands) leadsInto(r, below row) bool {
	return bs.isFragment(r[0], below[0]) && bs.wrapsUnpadded(r[len(r)-1], below[0])
}
