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

// sampleRecords is how many records decide the delimiter and the header.
const sampleRecords = 50

const usualDelimiters = ",\t;|"

var sepLine = regexp.MustCompile(`^"?(?i:sep)=([\t -~])"?[ ,;\t]*(\r\n|\n|\r)`)

// sample is the start of a file as one dialect reads it, without empty rows.
type sample struct {
	dialect
	records []sampleRecord
	header  int   // which record
	err     error // what ended the sample early
}

type sampleRecord struct {
	values []string
	line   int
	// end is the byte after the record, and nextLine the line there.
	end, nextLine int
}

// csvStart is what the top of a CSV file settles.
type csvStart struct {
	format   *csvFormat
	offset   int // of the first row
	line     int
	warnings []string
}

// readHeader finds the dialect and the header in head, which is the whole file if whole.
func readHeader(head []byte, whole bool, known column.Schema) (csvStart, error) {
	d := dialect{newline: findNewline(head)}
	delimiters, skip, line := []byte(usualDelimiters), 0, 1
	if match := sepLine.FindSubmatch(head); match != nil {
		delimiters, skip, line = match[1], len(match[0]), 2
	}
	var best sample
	for i, delimiter := range delimiters {
		d.delimiter = delimiter
		if s := takeSample(d, head[skip:], whole, line); i == 0 || s.betterThan(best) {
			best = s
		}
	}
	switch {
	case len(best.records) > 0:
	case best.err != nil:
		return csvStart{}, best.err
	case whole:
		return csvStart{}, dataset.Refuse("the file is empty")
	default:
		return csvStart{}, refuseAt(line, "no header ends within the first %d bytes; is a quote left open?", len(head))
	}
	header := best.records[best.header]
	if err := checkUTF8(head[:skip+header.end], 1, d.newline); err != nil {
		return csvStart{}, err
	}
	start := csvStart{offset: skip + header.end, line: header.nextLine}
	if best.header > 0 {
		start.warnings = []string{fmt.Sprintf("the header was found on line %d; the title above it was left out", header.line)}
	}
	if rows := best.records[best.header+1:]; startsWithHeadings(rows) {
		start.warnings = append(start.warnings, fmt.Sprintf("line %d was read as a row, but looks like more headings or units; if so, remove it or join it to the header", rows[0].line))
	}
	var err error
	start.format, err = newCSVFormat(best.dialect, header, known)
	return start, err
}

// findNewline goes by the first line end outside quotes: a cell may break its lines another way.
func findNewline(head []byte) byte {
	for at, starts := 0, true; at < len(head); at++ {
		switch c := head[at]; {
		case c == '"' && starts:
			if at, _ = closingQuote(head, at); at < 0 {
				return '\n'
			}
		case c == '\r' || c == '\n':
			if bytes.HasPrefix(bytes.TrimLeft(head[at:], "\r"), []byte("\n")) {
				return '\n'
			}
			return '\r'
		case c != ' ':
			starts = strings.IndexByte(usualDelimiters, c) >= 0
		}
	}
	return '\n'
}

func takeSample(d dialect, head []byte, whole bool, line int) sample {
	if !whole {
		head = head[:d.cut(head, true)]
	}
	scanner := csvScanner{dialect: d, data: bytes.Clone(head), line: line}
	s := sample{dialect: d}
	cells := make([]column.Cell, dataset.MaxColumns+1)
	for scanner.at < len(head) && len(s.records) < sampleRecords {
		r := sampleRecord{line: scanner.line}
		var fields, filled int
		if fields, filled, s.err = scanner.record(cells, 1, len(cells)); s.err != nil {
			break
		}
		if filled == 0 {
			continue
		}
		for _, cell := range cells[:min(fields, len(cells))] {
			r.values = append(r.values, string(cell.In(scanner.data)))
		}
		r.end, r.nextLine = min(scanner.at, len(head)), scanner.line
		s.records = append(s.records, r)
	}
	s.header = s.findHeader()
	return s
}

// findHeader passes over a title: lines with one value each, above a row of headings. One column
// of text with delimiters in it looks the same, so there must be some other sign of a title.
func (s sample) findHeader() int {
	header := slices.IndexFunc(s.records, func(r sampleRecord) bool { return r.filled() > 1 })
	if header <= 0 || slices.ContainsFunc(s.records[header].values, isTyped) {
		return 0
	}
	title, headings := s.records[header-1], s.records[header]
	if header == 1 && len(title.values) == 2 && title.values[0] == "" {
		return 0 // an unnamed index column and one heading
	}
	apart := headings.line > title.nextLine || len(title.values) > 2
	typedBelow := slices.ContainsFunc(s.records[header+1:], func(r sampleRecord) bool {
		return len(r.values) == len(headings.values) && slices.ContainsFunc(r.values, isTyped)
	})
	if apart || typedBelow {
		return header
	}
	return 0
}

// startsWithHeadings reports whether the first row has only text, some of it above a column of
// numbers or dates.
func startsWithHeadings(rows []sampleRecord) bool {
	if len(rows) < 3 || slices.ContainsFunc(rows[0].values, isTyped) {
		return false
	}
	for i, heading := range rows[0].values {
		typed := func(r sampleRecord) bool { return i < len(r.values) && isTyped(r.values[i]) }
		text := func(r sampleRecord) bool { return i < len(r.values) && r.values[i] != "" && !typed(r) }
		if heading != "" && slices.ContainsFunc(rows[1:], typed) && !slices.ContainsFunc(rows[1:], text) {
			return true
		}
	}
	return false
}

func (r sampleRecord) filled() int {
	count := 0
	for _, value := range r.values {
		if value != "" {
			count++
		}
	}
	return count
}

func isTyped(value string) bool {
	_, _, number := column.ParseExact([]byte(value))
	_, kind := column.ParseTime([]byte(value))
	return number || kind != column.Null
}

// betterThan prefers the dialect under which more rows are as wide as the header, then the wider
// header. A tie goes against the comma, which also turns up inside names and numbers.
func (s sample) betterThan(other sample) bool {
	order := slices.Compare(s.score(), other.score())
	return order > 0 || order == 0 && other.delimiter == ',' && s.score()[0] > 0
}

func (s sample) score() []int {
	if len(s.records) == 0 || len(s.records[s.header].values) == 1 {
		return []int{0, 0}
	}
	width, agree := len(s.records[s.header].values), 0
	for _, r := range s.records[s.header:] {
		if len(r.values) == width {
			agree++
		}
	}
	return []int{agree, width}
}

// newCSVFormat gives each heading a column of its own. Headings spelled just like a known column
// choose first, so that two which differ only in case go the same way each time.
func newCSVFormat(d dialect, header sampleRecord, known column.Schema) (*csvFormat, error) {
	width := len(header.values)
	if width > dataset.MaxColumns {
		return nil, refuseAt(header.line, "the header has more than %d columns", dataset.MaxColumns)
	}
	f := &csvFormat{dialect: d, names: make([]string, width)}
	wanted := make([]string, width)
	for i, heading := range header.values {
		var err error
		if wanted[i], err = columnName(heading, header.line); err != nil {
			return nil, err
		}
		if wanted[i] == "" {
			wanted[i] = "column_" + strconv.Itoa(i+1)
		} else {
			f.required = i + 1
		}
	}
	taken, positions := map[string]bool{}, known.Positions()
	claim := func(i int, name string) {
		if f.names[i] == "" && !taken[column.Fold(name)] {
			f.names[i], taken[column.Fold(name)] = name, true
		}
	}
	for i, name := range wanted {
		if at, ok := positions[column.Fold(name)]; ok && known[at].Name == name {
			claim(i, name)
		}
	}
	for i, name := range wanted {
		claim(i, name)
	}
	suffixes := map[string]int{}
	for i, name := range wanted {
		for folded := column.Fold(name); f.names[i] == ""; suffixes[folded]++ {
			claim(i, name+"_"+strconv.Itoa(suffixes[folded]+2))
		}
	}
	return f, nil
}
