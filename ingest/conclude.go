package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

// misread reports whether a value was read in another spelling than the whole file calls for.
func (p *pass) misread() bool {
	habits := p.known.habits()
	same := func(a, b spelling) bool { return cmp.Or(a, decimalPoint) == cmp.Or(b, decimalPoint) }
	for at, t := range p.tallies {
		final := p.known.choose(p.known.evidence[at], habits)
		if slices.ContainsFunc(t.doubts, func(d doubt) bool { return !same(d.chosen, final) }) {
			return true
		}
	}
	return false
}

// conclude returns what was staged, less its files, and a *holdError if it must wait for a person.
func (p *pass) conclude() (*dataset.Staged, error) {
	known := p.known
	var names []string
	var used spelling
	var doubtful error
	for _, at := range slices.Sorted(maps.Keys(p.tallies)) {
		f, t := known.columns[at], p.tallies[at]
		if names = append(names, f.Name); t.emptied > 0 {
			p.warn(fmt.Sprintf("column %q: %d values are not of the type %s, and were left empty", f.Name, t.emptied, f.Type.Name()))
		}
		if t.converted != "" && f.Type.IsNumber() && known.storedType(f.Name).Kind == column.Null {
			p.warn(fmt.Sprintf("column %q: %s was read as a number; if it is not one, declare the column as text and reread", f.Name, t.converted))
		}
		for _, d := range t.doubts {
			switch {
			case d.chosen != unclear && f.Type != textType:
				used |= cmp.Or(d.chosen, decimalPoint)
			case d.chosen != unclear:
			case known.storedType(f.Name).Kind == column.Null:
				p.warn(fmt.Sprintf("column %q is text: %s, and reread", f.Name, known.question(d, known.evidence[at])))
			default:
				doubtful = hold(nil, "column %q: %s", f.Name, known.question(d, known.evidence[at]))
			}
		}
	}
	staged := &dataset.Staged{Columns: known.columns, Warnings: p.warnings, Reading: p.reading}
	if p.reading == nil {
		return staged, known.judge(names, nil)
	}
	p.describe(used)
	own := &table.Remembered{Reading: *p.reading}
	for _, name := range names {
		own.Headings = append(own.Headings, column.Fold(name))
	}
	slices.Sort(own.Headings)
	staged.Remember = remember(known.remembered, *own)
	if p.headless && !known.released && len(known.stored) > len(known.info) && !slices.ContainsFunc(names, func(name string) bool { return known.stored.Find(name) >= 0 }) {
		doubtful = hold(nil, "its first row looks like data and matches no column; if it has no header, set read.header to false")
	}
	return staged, cmp.Or(doubtful, known.judge(names, own))
}

func (g *guess) question(d doubt, e evidence) string {
	pair, setting, why := numbers, "read.decimal", "the mark may be for decimals or for thousands"
	if numbers&^e.unfit == 0 {
		pair, setting, why = orders, "read.date_formats", "the day or the month may be first, as in DD/MM/YYYY or MM/DD/YYYY"
	}
	if g.set&pair != 0 && g.set&pair != pair {
		return fmt.Sprintf("a value is not spelled as %s says, which leaves %q on line %d in doubt; change the setting", setting, d.value, d.line)
	}
	return fmt.Sprintf("%q on line %d is ambiguous, since %s; set %s", d.value, d.line, why, setting)
}

// describe completes the reading with the spellings that decided some value.
func (p *pass) describe(used spelling) {
	for mark, s := range marks {
		if used&numbers == s {
			p.reading.Decimal = mark
		}
	}
	p.reading.DateFormats = p.known.Read.DateFormats
	if format, ok := orderFormats[used&orders]; ok && !slices.Contains(p.reading.DateFormats, format) {
		p.reading.DateFormats = append(slices.Clip(p.reading.DateFormats), format)
	}
}

// remember returns what a dataset is to remember after a file, or nil if that is as it was. What
// the first file settled stays; later ones like it add to it, so after both of a pair nothing is assumed.
func remember(was *table.Remembered, file table.Remembered) *table.Remembered {
	if was == nil {
		return &file
	}
	next := *was
	next.Headings = file.Headings
	if file.Sheet != "" {
		next.Sheet, next.Sheets = file.Sheet, file.Sheets
	}
	if file.Delimiter == was.Delimiter {
		if next.Decimal = cmp.Or(was.Decimal, file.Decimal); file.Decimal != "" && file.Decimal != next.Decimal {
			next.Decimal = bothMarks
		}
		for _, format := range file.DateFormats {
			if !slices.Contains(next.DateFormats, format) {
				next.DateFormats = append(slices.Clip(next.DateFormats), format)
			}
		}
	}
	if reflect.DeepEqual(next, *was) {
		return nil
	}
	return &next
}
