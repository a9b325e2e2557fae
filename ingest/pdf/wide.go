package pdf

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A sheet wider than the paper has its remaining columns printed on later pages.

const fitRemedy = "print the sheet fitted to the page's width, or load the workbook"

var errContinues = errors.New("the table's columns seem to continue on this page; " + fitRemedy)

type kind int

const (
	noKind kind = iota
	textKind
	numberKind
	dateKind
	mixedKind
)

var (
	placeholder = regexp.MustCompile(`(?i)^(#?n/?a|null|none|nan|tbd)$`)
	figure      = regexp.MustCompile(`^[-−+(\p{Sc} ]*[.,]?\d[\d.,'’\p{Zs}]*([eE][-+]?\d+)?[-%)\p{Sc}\p{Zs}]*$`)
	date        = regexp.MustCompile(`^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[-. ]+\pL{3,9}[-. ]+\d{2,4}|\pL{3,9}\.? \d{1,2}, \d{4})([ T]\d.*)?$|^\d{1,2}:\d\d`)
)

func kindOf(cell string) kind {
	switch {
	case number.MatchString(cell) && strings.Count(cell, ".") != 2:
		return numberKind
	case date.MatchString(cell):
		return dateKind
	case figure.MatchString(cell):
		return numberKind
	case strings.ContainsFunc(cell, unicode.IsLetter) && !placeholder.MatchString(cell):
		return textKind
	}
	return noKind
}

// tally counts a column's values by kind.
type tally [mixedKind]int

func (n tally) values() int { return n[textKind] + n[numberKind] + n[dateKind] }

// usual returns the kind of at least three values in four.
func (n tally) usual() kind {
	for k := textKind; k < mixedKind; k++ {
		if n[k] > 0 && 4*n[k] >= 3*n.values() {
			return k
		}
	}
	return mixedKind
}

// checkKinds compares the rows that a page added with those before, and then counts them in.
// The page is headed if it starts with the table's header.
func (t *table) checkKinds(added [][]string, headed bool, lines []line) error {
	here := make([]tally, len(t.kinds))
	for _, cells := range added {
		for c, cell := range cells {
			here[c][kindOf(cell)]++
		}
	}
	if !headed && len(added) > 0 {
		beside := t.beside(lines)
		if t.readsAsHeader(added[0], beside) || t.disagrees(here, beside) {
			return errContinues
		}
	}
	for c, counts := range here {
		for k, n := range counts {
			t.kinds[c][k] += n
		}
	}
	return nil
}

// readsAsHeader reports whether a row is all text where numbers or dates, or the header, were due.
func (t *table) readsAsHeader(cells []string, beside bool) bool {
	texts, clashes := 0, 0
	for c, cell := range cells {
		switch kindOf(cell) {
		case noKind:
			continue
		case textKind:
			texts++
		default:
			return false
		}
		if was := t.kinds[c].usual(); was == numberKind || was == dateKind {
			if clashes++; t.kinds[c][textKind] == 0 {
				clashes++ // a column that has never held text is enough
			}
		}
	}
	return texts > 1 && (clashes > 1 || beside && t.headerRepeats)
}

// disagrees reports whether a page's columns hold other kinds than before. An odd value or two on a
// short last page is not enough.
func (t *table) disagrees(here []tally, beside bool) bool {
	odd := 0
	for c, now := range here {
		if was := t.kinds[c].usual(); was != mixedKind && now.values() > 1 {
			// The first value may be a heading, and text like any other.
			if was == textKind && now[textKind] == 1 && now.values() > 2 {
				now[textKind] = 0
			}
			if is := now.usual(); is != mixedKind && now[was] == 0 && t.kinds[c][is] == 0 {
				odd += now.values()
			}
		}
	}
	return odd > 2 || odd > 0 && beside
}

// outline is where a page's rows are.
type outline struct {
	rows   []span
	others int // lines above and below the table
}

// span reaches from a row's first baseline to its last, with some slack.
type span struct{ top, bottom float64 }

func outlineOf(rows []row, others int) outline {
	o := outline{others: others}
	for _, r := range rows {
		o.rows = append(o.rows, span{r[0].y - 1.5, r[len(r)-1].y + 1.5})
	}
	return o
}

// level returns those of lines that are level with the rows, and how many rows they meet. It returns
// none unless they start at the first row and the other lines are no more than that page's.
func (o outline) level(lines []line) (within []line, met int) {
	at, last, others := 0, -1, 0
	for _, l := range lines {
		for at < len(o.rows) && l.y > o.rows[at].bottom {
			at++
		}
		switch {
		case at == len(o.rows) || l.y < o.rows[0].top:
			if others++; others > o.others {
				return nil, 0
			}
		case l.y < o.rows[at].top || met == 0 && at > 0:
			return nil, 0
		default:
			if within = append(within, l); at != last {
				met, last = met+1, at
			}
		}
	}
	return within, met
}

// beside reports whether lines match the rows of an earlier page one for one. So do the full pages
// of a long table, so this alone says nothing of a page with several columns.
func (t *table) beside(lines []line) bool {
	return slices.ContainsFunc(t.outlines, func(o outline) bool {
		_, met := o.level(lines)
		return met > 1 && met == len(o.rows)
	})
}

// loneColumn reports whether a page without a table is one more column of an earlier page: a value
// for every row or, unlike prose, short values that skip some.
func (t *table) loneColumn(lines []line) bool {
	return t.beside(lines) || slices.ContainsFunc(t.outlines, func(o outline) bool {
		within, met := o.level(lines)
		return met > 1 && within[len(within)-1].y > o.rows[met-1].bottom &&
			!slices.ContainsFunc(within, func(l line) bool { return len(strings.Fields(l.text())) > 3 })
	})
}

// explain names the likely cause when a later page's columns are not the table's.
func (t *table) explain(err error, first row, lines []line) error {
	var other otherTableError
	if len(t.outlines) == 0 || t.isHeader(first) {
		return err
	}
	isOther := errors.As(err, &other) && other.y == first[0].y
	worded := !slices.ContainsFunc(first[0].pieces, func(p piece) bool { return kindOf(p.text) > textKind })
	switch {
	case (isOther || worded) && t.beside(lines):
		return errContinues
	case isOther:
		return fmt.Errorf("%w; if the table's columns continue on this page, %s", err, fitRemedy)
	}
	return err
}
