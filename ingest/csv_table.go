package ingest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/internal/column"
	"sluice/internal/dataset"
)

// csvFormat reads the rows below a header.
type csvFormat struct {
	dialect
	// names has each field's column, or "" for one that is left out.
	names []string
	// headings is the header as it is written, or nil if there is none.
	headings               []string
	headingStartsWithDigit bool
	// required is how many fields a row needs to reach the last heading.
	required int
	// spacers marks the columns before that with no heading and no value at the top of the file.
	spacers []bool
}

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// readTable settles the header, and hands the rows below it to the pass. hasHeader may be nil.
func (s sample) readTable(p *pass, c *chunker, hasHeader *bool) error {
	if hasHeader != nil {
		s.header = 0
	}
	header, rows := s.records[s.header], s.records[s.header+1:]
	f := &csvFormat{dialect: s.dialect, headings: header.values}
	f.headingStartsWithDigit = header.values[0] != "" && header.values[0][0]-'0' <= 9
	if hasHeader != nil && !*hasHeader {
		f.headings, f.required, rows = nil, len(header.values), s.records
		c.skip(header.start, header.line)
	} else {
		p.reading.HeaderRow = header.line
		c.skip(header.end, header.nextLine)
	}
	if hasHeader == nil {
		p.headless = slices.ContainsFunc(header.values, func(v string) bool { return isTyped(v) && !year.MatchString(v) })
		p.warn(s.doubts(p.headless)...)
	}
	if err := f.name(p.known, header, rows); err != nil {
		return err
	}
	var named []string
	for i, name := range f.names[:f.required] {
		if name != "" && !f.spacers[i] {
			named = append(named, name)
		}
	}
	if err := p.name(named); err != nil {
		return err
	}
	return c.submit(p, f)
}

// doubts says what was assumed about the top of the file.
func (s sample) doubts(headless bool) (warnings []string) {
	header, rows := s.records[s.header], s.records[s.header+1:]
	if s.header > 0 {
		warnings = append(warnings, fmt.Sprintf("the header was found on line %d; the title above it was left out", header.line))
	}
	if headless {
		warnings = append(warnings, fmt.Sprintf("line %d was read as the header, but has numbers or dates; if it is a row, set read.header to false and reread", header.line))
	}
	if startsWithHeadings(rows) {
		warnings = append(warnings, fmt.Sprintf("line %d was read as a row, but looks like more headings or units; if so, give both to header_rows in read.recipe and reread", rows[0].line))
	}
	if len(header.values) == 1 && s.dialect != gridDialect && strings.ContainsAny(header.values[0], usualDelimiters) {
		warnings = append(warnings, fmt.Sprintf("the file was read as one column, %.60q; if it has more, set read.delimiter and reread", header.values[0]))
	}
	return warnings
}

func (f *csvFormat) name(known *guess, header sampleRecord, rows []sampleRecord) (err error) {
	headings := make([]string, len(header.values))
	copy(headings, f.headings)
	for i := 0; f.headings == nil && i < min(len(headings), len(known.Columns)); i++ {
		headings[i] = known.Columns[i].Name // without a header, the declared columns go by place
	}
	for _, r := range rows {
		// A workbook's rows end at their last value, and so does its header.
		if f.dialect == gridDialect && len(r.values) > len(headings) {
			headings = slices.Concat(headings, make([]string, len(r.values)-len(headings)))
		}
	}
	f.spacers = make([]bool, len(headings))
	for i, heading := range headings {
		if heading != "" {
			f.required = max(f.required, i+1)
		} else if f.headings != nil {
			f.spacers[i] = !slices.ContainsFunc(rows, func(r sampleRecord) bool { return i < len(r.values) && r.values[i] != "" })
		}
	}
	f.names, err = known.claimNames(headings, header.line)
	return err
}

// claimNames gives each heading a column of its own, or "" if it is left out. Headings spelled just
// like a known column choose first, so that two which differ only in case go the same way each time.
func (g *guess) claimNames(headings []string, line int) ([]string, error) {
	if len(headings) > dataset.MaxColumns {
		return nil, refuseAt(line, "the header has more than %d columns", dataset.MaxColumns)
	}
	names, wanted, taken := make([]string, len(headings)), make([]string, len(headings)), map[string]bool{}
	claim := func(i int, name string) {
		if names[i] == "" && wanted[i] != "" && !taken[column.Fold(name)] {
			names[i], taken[column.Fold(name)] = name, true
		}
	}
	for i, heading := range headings {
		name, err := columnName(heading, line)
		if err != nil {
			return nil, err
		}
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		wanted[i] = g.target(name)
		if at, ok := g.places[column.Fold(name)]; ok && g.columns[at].Name == name && wanted[i] == name {
			claim(i, name)
		}
	}
	for i, name := range wanted {
		claim(i, name)
	}
	suffixes := map[string]int{}
	for i, name := range wanted {
		for folded := column.Fold(name); names[i] == "" && name != ""; suffixes[folded]++ {
			claim(i, name+"_"+strconv.Itoa(suffixes[folded]+2))
		}
	}
	return names, nil
}

func (f *csvFormat) read(c chunk, _ *guess, scratch *scratch, emit func(block) error) error {
	if err := checkUTF8(c.data, c.line, f.newline); err != nil {
		return err
	}
	width := len(f.names)
	stride := min(bytes.Count(c.data, []byte{f.newline})+1, maxBlockCells/width, maxBlockRows)
	scratch.cells = slices.Grow(scratch.cells[:0], stride*width)
	g := cellGrid{data: c.data, cells: scratch.cells[:stride*width], stride: stride}
	s := csvScanner{dialect: f.dialect, data: c.data, line: c.line}
	for whole := c.first; s.at < len(s.data); whole = false {
		b := block{data: c.data, lines: scratch.lines[:0]}
		var totals []int // the lines that may be
		for s.at < len(s.data) && len(b.lines) < stride {
			line, row := s.line, g.cells[len(b.lines):]
			// Most rows start with a digit, and then are neither totals nor, as a rule, the header again.
			plain := s.data[s.at]-'0' <= 9 && !f.headingStartsWithDigit
			fields, filled, err := s.record(row, stride, width)
			switch {
			case err != nil:
				return err
			case filled == 0:
				continue
			case filled > width && f.dialect == gridDialect:
				return refuseAt(line, "the row has a value in column %d, but the table has only %d; give that column a heading", filled, width)
			case filled > width:
				return refuseAt(line, "the row has %d fields, but the header has %d; quote a value that holds %q", fields, width, f.delimiter)
			}
			for i := fields; i < width; i++ {
				row[i*stride] = column.Cell{}
			}
			if fields < f.required && f.dialect != gridDialect && (s.at < len(s.data) || !c.last || !g.mentionsTotal(len(b.lines), filled)) {
				return refuseAt(line, "the row has only %d of the header's %d fields; check that the file is whole, or drop a note with read.recipe", fields, f.required)
			}
			if !plain && f.repeatsHeader(g, len(b.lines)) {
				b.warnings = []string{"rows that repeat the header were left out"}
				continue
			}
			if !plain && g.mentionsTotal(len(b.lines), filled) {
				totals = append(totals, line)
			}
			b.lines = append(b.lines, line)
		}
		if scratch.lines = b.lines; c.last && s.at >= len(s.data) {
			totals = g.judgeLastRow(&b, width, whole, totals)
		}
		if len(totals) > 0 && width > 1 {
			b.warnings = append(b.warnings, fmt.Sprintf("line %d was read as a row, but may be totals; if so, drop it with read.recipe and reread", totals[0]))
		}
		f.addColumns(&b, g)
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

func (f *csvFormat) repeatsHeader(g cellGrid, row int) bool {
	for i, heading := range f.headings {
		if string(g.text(row, i)) != heading {
			return false
		}
	}
	return len(f.headings) > 1
}

// addColumns leaves out the columns without a heading that have no value.
func (f *csvFormat) addColumns(b *block, g cellGrid) {
	own := func(i int) []column.Cell { return g.cells[i*g.stride:][:len(b.lines)] }
	empty := func(i int) bool {
		return !slices.ContainsFunc(own(i), func(c column.Cell) bool { return c != column.Cell{} })
	}
	width := len(f.names)
	for width > f.required && empty(width-1) {
		width--
	}
	for i, name := range f.names[:width] {
		if name != "" && (i >= f.required || !f.spacers[i] || !empty(i)) {
			b.columns = append(b.columns, &blockColumn{name: name, cells: own(i)})
		}
	}
}
