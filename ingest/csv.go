package ingest

import (
	"bytes"
	"math"
	"math/bits"

	"sluice/internal/column"
)

// dialect is how a CSV file parts its fields and its lines.
type dialect struct{ delimiter, newline byte }

// cut has to follow quotes the way that the scanner does: one opens a field only at its start,
// and is plain text anywhere else.
func (d dialect) cut(data []byte, _ bool) int {
	const usualRow = 16 << 10
	if end := d.lastBreak(data, len(data)-usualRow); end > 0 {
		return end
	}
	return d.lastBreak(data, 0)
}

// lastBreak returns the place after the last line break outside quotes, or 0. It may miss one before from.
func (d dialect) lastBreak(data []byte, from int) int {
	whole := 0
	for outside := 0; ; {
		open := d.nextOpeningQuote(data, outside)
		if open >= from {
			if at := bytes.LastIndexByte(data[outside:open], d.newline); at >= 0 {
				whole = outside + at + 1
			}
		}
		if open == len(data) {
			return whole
		}
		closing, _ := closingQuote(data, open)
		if closing < 0 {
			return whole
		}
		outside = closing + 1
	}
}

func (d dialect) nextOpeningQuote(data []byte, from int) int {
	for {
		at := bytes.IndexByte(data[from:], '"')
		if at < 0 {
			return len(data)
		}
		before := from + at - 1
		for before >= 0 && d.blank(data[before]) {
			before--
		}
		if before < 0 || data[before] == d.delimiter || data[before] == d.newline {
			return from + at
		}
		from += at + 1
	}
}

// closingQuote returns where the field that opens at open closes, or -1, and whether it has doubled quotes.
func closingQuote(data []byte, open int) (at int, doubled bool) {
	for at = open + 1; ; at += 2 {
		next := bytes.IndexByte(data[at:], '"')
		if next < 0 {
			return -1, doubled
		}
		if at += next; at+1 == len(data) || data[at+1] != '"' {
			return at, doubled
		}
		doubled = true
	}
}

func (d dialect) blank(c byte) bool {
	return (c == ' ' || c == '\t' || c == '\r' || c == '\n') && c != d.delimiter && c != d.newline
}

// csvScanner walks the records of a chunk.
type csvScanner struct {
	dialect
	data []byte
	at   int
	line int
	// stops has a bit for each delimiter and line break among the 64 bytes from window that lies ahead.
	window int
	stops  uint64
}

// record reads the next record into cells[0], cells[stride] and so on, up to width of them. It
// returns how many fields there were, and how many up to the last that is not empty.
func (s *csvScanner) record(cells []column.Cell, stride, width int) (fields, filled int, err error) {
	data, at, stops, bare := s.data, s.at, s.stops, column.Loose
	if s.dialect == gridDialect {
		bare = column.Literal
	}
	for {
		for next := at; stops == 0; next += 64 {
			s.window, stops = next, placesOf(data[next:], s.delimiter, s.newline)
		}
		stop := s.window + bits.TrailingZeros64(stops)
		stops &= stops - 1
		var cell column.Cell
		switch {
		case stop == at:
		case data[at] > '"' && data[stop-1] > ' ':
			cell, filled = column.NewCell(at, stop, bare), fields+1
		default:
			spelling := column.Loose
			if data[at] > '"' {
				spelling = bare
			}
			var start, end int
			if start, end, stop, err = s.unusualField(at); err != nil {
				return 0, 0, err
			}
			if stops &= math.MaxUint64 << (stop + 1 - s.window); end > start {
				cell, filled = column.NewCell(start, end, spelling), fields+1
			}
		}
		if fields < width {
			cells[fields*stride] = cell
		}
		fields++
		if at = stop + 1; stop >= len(data) || data[stop] == s.newline {
			s.at, s.stops, s.line = at, stops, s.line+1
			return fields, filled, nil
		}
	}
}

// unusualField reads a field that may be quoted or have blanks around it. It returns its text's
// bounds and the place of what ends it.
func (s *csvScanner) unusualField(at int) (start, end, stop int, err error) {
	data := s.data
	for at < len(data) && s.blank(data[at]) {
		at++
	}
	if at == len(data) || data[at] != '"' {
		stop = nextOf(data, at, s.delimiter, s.newline)
		for end = stop; end > at && s.blank(data[end-1]); {
			end--
		}
		return at, end, stop, nil
	}
	end, doubled := closingQuote(data, at)
	if end < 0 {
		return 0, 0, 0, refuseAt(s.line, "a quote opens here and never closes")
	}
	start, opened := at+1, s.line
	if bytes.IndexByte(data[start:end], s.newline) >= 0 {
		s.line += bytes.Count(data[start:end], []byte{s.newline})
	}
	for stop = end + 1; stop < len(data) && s.blank(data[stop]); {
		stop++
	}
	if stop < len(data) && data[stop] != s.delimiter && data[stop] != s.newline {
		if s.line > opened {
			return 0, 0, 0, refuseAt(opened, "a quote opens here and is not closed before line %d, where text follows the next quote", s.line)
		}
		return 0, 0, 0, refuseAt(opened, `text follows a closing quote; write a quote inside a quoted field as ""`)
	}
	if doubled {
		end = start + copy(data[start:], bytes.ReplaceAll(data[start:end], []byte(`""`), []byte(`"`)))
	}
	return start, end, stop, nil
}
