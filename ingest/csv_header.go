package ingest

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sluice/config"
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
	values      []string
	start, line int
	// end is the byte after the record, and nextLine the line there.
	end, nextLine int
}

// findDialect samples head, which is the whole file if whole.
func findDialect(head []byte, whole bool, read config.Read) (best sample, err error) {
	d := dialect{newline: findNewline(head)}
	delimiters, skip, line := []byte(cmp.Or(read.Delimiter, usualDelimiters)), 0, 1
	if match := sepLine.FindSubmatch(head); match != nil {
		delimiters, skip, line = match[1], len(match[0]), 2
	}
	for ; line <= read.SkipRows; line++ {
		end := bytes.IndexByte(head[skip:], d.newline)
		if end < 0 {
			return best, dataset.Refuse("the settings pass over %d rows, but the file has only %d in its first %d bytes", read.SkipRows, line, len(head))
		}
		skip += end + 1
	}
	for i, delimiter := range delimiters {
		d.delimiter = delimiter
		if s := takeSample(d, head, skip, whole, line); i == 0 || s.betterThan(best) {
			best = s
		}
	}
	switch {
	case len(best.records) > 0:
		return best, checkUTF8(head[:best.records[best.header].end], 1, d.newline)
	case best.err != nil:
		return best, best.err
	case whole:
		return best, dataset.Refuse("the file is empty")
	}
	return best, refuseAt(line, "no header ends within the first %d bytes; is a quote left open?", len(head))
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

func takeSample(d dialect, head []byte, skip int, whole bool, line int) sample {
	if !whole {
		head = head[:skip+d.cut(head[skip:], true)]
	}
	scanner := csvScanner{dialect: d, data: bytes.Clone(head), at: skip, line: line}
	s := sample{dialect: d}
	cells := make([]column.Cell, dataset.MaxColumns+1)
	for scanner.at < len(head) && len(s.records) < sampleRecords {
		r := sampleRecord{start: scanner.at, line: scanner.line}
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
	if header := s.belowPreamble(); header > 0 {
		return header
	}
	header := slices.IndexFunc(s.records, func(r sampleRecord) bool { return r.filled() > 1 })
	if header <= 0 || slices.ContainsFunc(s.records[header].values, isTyped) {
		return 0
	}
	title, headings := s.records[header-1], s.records[header]
	if header == 1 && len(title.values) == 2 && title.values[0] == "" {
		return 0 // an unnamed index column and one heading
	}
	apart := headings.line > title.nextLine || len(title.values) > 2 || s.dialect == gridDialect
	typedBelow := slices.ContainsFunc(s.records[header+1:], func(r sampleRecord) bool {
		return len(r.values) == len(headings.values) && slices.ContainsFunc(r.values, isTyped)
	})
	if apart || typedBelow {
		return header
	}
	return 0
}

// belowPreamble finds a header that an empty row parts from narrower notes above it, such as
// "Report:,Sales". It returns 0 if there is none.
func (s sample) belowPreamble() int {
	widest := 0
	for i, r := range s.records[:min(len(s.records), 20)] {
		if i > 0 && r.filled() > widest && r.line > s.records[i-1].nextLine && !slices.ContainsFunc(r.values, isTyped) {
			return i
		}
		if widest = max(widest, r.filled()); widest > 2 && 2*widest > len(r.values) {
			break
		}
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
	_, comma := respellNumber(nil, []byte(value), ',')
	_, point := respellNumber(nil, []byte(value), '.')
	return number || comma || point || kind != column.Null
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
