package ingest

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sluice/internal/column"
)

// spelling is a way to write numbers or dates, or a set of them.
type spelling uint8

const (
	decimalPoint spelling = 1 << iota
	decimalComma
	dayFirst
	monthFirst
	listedFormat // one of read.date_formats
	// unclear is for a column that two spellings would read differently, with nothing to choose by.
	unclear

	asWritten spelling = 0
	numbers            = decimalPoint | decimalComma
	orders             = dayFirst | monthFirst
	spellings          = numbers | orders | listedFormat
)

// The formats by which the order of day and month is shown and remembered.
var orderFormats = map[spelling]string{dayFirst: "DD/MM/YYYY", monthFirst: "MM/DD/YYYY"}

// evidence is what a column's values say of their spelling. More values only add to it, so the
// outcome does not depend on their order.
type evidence struct {
	unfit   spelling // those that some value rules out
	marked  bool     // some value reads differently under the two of a pair
	unusual bool     // some value must be respelled to be read at all
}

func (e evidence) and(other evidence) evidence {
	return evidence{e.unfit | other.unfit, e.marked || other.marked, e.unusual || other.unusual}
}

// respell appends a value in the standard spelling, and says whether the other of the pair differs.
func (r *rules) respell(dst, text []byte, s spelling) (out []byte, marked, ok bool) {
	switch s {
	case decimalPoint:
		out, ok = respellNumber(dst, text, '.')
	case decimalComma:
		out, ok = respellNumber(dst, text, ',')
		ok = ok && (bytes.Count(text, []byte(".")) != 3 || !ipAddress.Match(text))
	case listedFormat:
		out, ok = respellListed(dst, text, r.layouts)
		return out, false, ok
	default:
		return respellDate(dst, text, s, r.set&orders)
	}
	return out, bytes.ContainsAny(text, ".,"), ok
}

// open reports whether a cell's text may be in a spelling. JSON says what a value is, so only a
// format that the user listed applies to its strings.
func open(cell column.Cell, s spelling) bool {
	return cell.Spelling() == column.Loose || cell.Spelling() == column.Quoted && s == listedFormat
}

// examine tries the candidates on every cell. With tolerant, a value that fits none of them says
// nothing, since it will be refused or left empty.
func (r *rules) examine(c column.Cells, candidates spelling, tolerant bool) (e evidence) {
	var buffer []byte
	for _, cell := range c.Cells {
		if cell.Spelling() != column.Loose && candidates&listedFormat == 0 {
			continue
		}
		var own evidence
		text := cell.In(c.Data)
		for s := decimalPoint; s <= listedFormat; s <<= 1 {
			if candidates&^e.unfit&s == 0 || !open(cell, s) {
				continue
			}
			var marked, ok bool
			if buffer, marked, ok = r.respell(buffer[:0], text, s); !ok {
				own.unfit |= s
				continue
			}
			own.marked = own.marked || marked
			own.unusual = own.unusual || !bytes.Equal(buffer, text) && (s != decimalComma || !isPlain(text))
		}
		if tolerant && candidates&^e.unfit&^own.unfit == 0 && !r.fitsAny(text, candidates&e.unfit) {
			continue
		}
		if e = e.and(own); candidates&^e.unfit == 0 {
			break
		}
	}
	return e
}

func isPlain(number []byte) bool {
	_, _, ok := column.ParseExact(number)
	return ok
}

func (r *rules) fitsAny(text []byte, candidates spelling) bool {
	for s := decimalPoint; s <= listedFormat; s <<= 1 {
		if candidates&s != 0 {
			if _, _, ok := r.respell(nil, text, s); ok {
				return true
			}
		}
	}
	return false
}

// respelled returns the cells in the standard spelling. One that is not in s stays as it is.
func (r *rules) respelled(c column.Cells, s spelling) column.Cells {
	out := c
	out.Data, out.Cells = nil, slices.Clone(c.Cells)
	for i, cell := range c.Cells {
		start, ok := len(out.Data), false
		if open(cell, s) {
			out.Data, _, ok = r.respell(out.Data, cell.In(c.Data), s)
		}
		if !ok {
			out.Data = append(out.Data[:start], cell.In(c.Data)...)
		}
		out.Cells[i] = column.NewCell(start, len(out.Data), cell.Spelling())
	}
	return out
}

// habits is what settles a column that fits both spellings of a pair.
type habits struct {
	proven  spelling // each of these is the only one that fits some column of the file
	set     spelling // by the dataset's settings
	earlier spelling // by the dataset's earlier files, if this one looks like them
}

func (h habits) of(pair spelling) spelling {
	for _, s := range []spelling{h.set & pair, h.proven & pair, h.earlier & pair} {
		if s == pair {
			return unclear
		}
		if s != 0 {
			return s
		}
	}
	return unclear
}

func (g *guess) habits() (h habits) {
	for _, e := range g.evidence {
		if fits := spellings &^ e.unfit &^ listedFormat; e.marked && fits&(fits-1) == 0 {
			h.proven |= fits
		}
	}
	h.set = g.set
	if was := g.remembered; was != nil && was.Delimiter == g.delimiter {
		h.earlier = marks[was.Decimal]
		for s, format := range orderFormats {
			if slices.Contains(was.DateFormats, format) {
				h.earlier |= s
			}
		}
	}
	return h
}

// bothMarks is remembered once a dataset's files have shown each.
const bothMarks = ". and ,"

var marks = map[string]spelling{".": decimalPoint, ",": decimalComma, bothMarks: numbers}

// orderOf returns which of the day and the month a format has first, unless it starts with the year or names the month.
func orderOf(format string) spelling {
	switch format = strings.ToUpper(strings.TrimPrefix(format, "%")); {
	case strings.Contains(format, "MMM") || strings.Contains(format, "%B"):
	case strings.HasPrefix(format, "D"):
		return dayFirst
	case strings.HasPrefix(format, "M"):
		return monthFirst
	}
	return 0
}

// choose returns the spelling to read a column in. Values never overrule a setting.
func (g *guess) choose(e evidence, h habits) spelling {
	s := g.fitting(e, h)
	for _, pair := range []spelling{numbers, orders} {
		if used := cmp.Or(s, decimalPoint&^e.unfit) & pair; e.marked && used != 0 && h.set&pair != 0 && h.set&used == 0 {
			return unclear
		}
	}
	return s
}

func (g *guess) fitting(e evidence, h habits) spelling {
	fits := spellings &^ e.unfit
	switch {
	case fits&listedFormat != 0 && e.unusual && len(g.layouts) > 0:
		return listedFormat
	case fits&numbers == numbers && e.marked:
		s := h.of(numbers)
		// 1.234 is the standard spelling, except where a semicolon hints at decimal commas.
		if !e.unusual && (s == decimalPoint || s == unclear && g.delimiter != ";") {
			return asWritten
		}
		if !e.unusual && g.delimiter == "," && h.set&numbers == 0 {
			return unclear // between commas, what showed decimal commas may have been a list
		}
		return s
	case !e.unusual:
	case fits&numbers == decimalComma && g.delimiter == "," && h.of(numbers) != decimalComma:
		return unclear // beside decimal points, "1,2" is more likely a list
	case fits&numbers != 0:
		return fits & numbers & -(fits & numbers)
	case fits&orders == orders && e.marked:
		return h.of(orders)
	case fits&orders != 0:
		return fits & orders & -(fits & orders)
	}
	return asWritten
}
