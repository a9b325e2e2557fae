package ingest

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/internal/column"
)

var groupMarks = []string{",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "’"}

// respellNumber appends a number that has the given decimal mark, and perhaps thousands marks, as
// JSON would spell it.
func respellNumber(dst, text []byte, decimal byte) ([]byte, bool) {
	for _, minus := range []string{"-", "−"} {
		if rest, ok := bytes.CutPrefix(text, []byte(minus)); ok {
			dst, text = append(dst, '-'), rest
			break
		}
	}
	first, text := column.CutDigits(text)
	dst = append(dst, first...)
	for _, mark := range groupMarks {
		if mark[0] == decimal || !bytes.HasPrefix(text, []byte(mark)) {
			continue
		}
		if len(first) == 0 || len(first) > 3 || first[0] == '0' {
			return dst, false
		}
		// In India only the last group has three digits, and those before it two.
		for bytes.HasPrefix(text, []byte(mark)) {
			var group []byte
			group, text = column.CutDigits(text[len(mark):])
			if len(group) != 3 && (len(group) != 2 || mark != "," || !bytes.HasPrefix(text, []byte(mark))) {
				return dst, false
			}
			dst = append(dst, group...)
		}
		break
	}
	var fraction []byte
	if len(text) > 0 && text[0] == decimal {
		if fraction, text = column.CutDigits(text[1:]); len(fraction) == 0 {
			return dst, false
		}
		dst = append(append(dst, '.'), fraction...)
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		if _, err := strconv.Atoi(string(text[1:])); err == nil {
			dst, text = append(dst, text...), nil
		}
	}
	return dst, len(text) == 0 && len(first)+len(fraction) > 0
}

var ipAddress = regexp.MustCompile(`^([12]?\d?\d\.){3}[12]?\d?\d$`)

// months has each English month by its lower-case name and abbreviations, and the days of the week as 0.
var months = func() map[string]int {
	names := map[string]int{"sept": 9}
	for m := time.January; m <= time.December; m++ {
		names[strings.ToLower(m.String())], names[strings.ToLower(m.String()[:3])] = int(m), int(m)
	}
	for d := time.Sunday; d <= time.Saturday; d++ {
		names[strings.ToLower(d.String())], names[strings.ToLower(d.String()[:3])] = 0, 0
	}
	return names
}()

var dateFillers = []string{"/", "-", ".", " ", ",", "st", "nd", "rd", "th", "年", "月", "日", "년", "월", "일"}

type datePart struct {
	value, digits int // digits is 0 for a month's name
}

// cutDate reads the three parts of a date. mark is the byte after the first.
func cutDate(text []byte) (parts [3]datePart, mark byte, rest []byte, ok bool) {
	for n := 0; n < len(parts); {
		digits, after := column.CutDigits(text)
		if len(digits) == 0 {
			letters := 0
			for letters < len(text) && text[letters]|0x20-'a' < 26 {
				letters++
			}
			month, known := months[strings.ToLower(string(text[:min(letters, 10)]))]
			if !known || month == 0 && n > 0 {
				return parts, 0, nil, false
			}
			if parts[n], after = (datePart{month, 0}), text[letters:]; month == 0 {
				n--
			}
		} else if parts[n].digits = len(digits); len(digits) > 4 {
			return parts, 0, nil, false
		}
		for _, c := range digits {
			parts[n].value = parts[n].value*10 + int(c-'0')
		}
		if n == 0 && len(after) > 0 {
			mark = after[0]
		}
		n, text = n+1, skipFillers(after)
	}
	return parts, mark, text, true
}

func skipFillers(text []byte) []byte {
	for i := 0; i < len(dateFillers) && len(text) > 0 && text[0]-'0' > 9; i++ {
		if rest, ok := bytes.CutPrefix(text, []byte(dateFillers[i])); ok {
			text, i = rest, -1
		}
	}
	return text
}

// respellDate appends a date, perhaps with a time, in ISO 8601. Its year must have four digits.
// differs says that the other order of day and month would give another date. set is the order
// of the dataset's date_formats, if they have one.
func respellDate(dst, text []byte, order, set spelling) (out []byte, differs, ok bool) {
	if _, kind := column.ParseTime(text); kind != column.Null {
		return append(dst, text...), false, true
	}
	parts, mark, rest, ok := cutDate(text)
	year, month, day := parts[2], parts[0], parts[1]
	switch {
	case !ok, mark == ' ' && parts[0].digits > 0 && parts[1].digits > 0 && parts[2].digits > 0:
		return dst, false, false
	case parts[0].digits == 4:
		year, month, day = parts[0], parts[1], parts[2]
	case parts[0].digits == 0:
	case parts[1].digits == 0, mark == '.' && set != monthFirst: // hardly anybody writes the month first with points
		month, day = day, month
	default:
		if differs = month.value != day.value; order == dayFirst {
			month, day = day, month
		}
	}
	// Part numbers have the same shape, so the year must be a likely one.
	if year.digits != 4 || year.value < 1800 || year.value > 2200 && year.value != 9999 || month.digits > 2 || day.digits == 0 || day.digits > 2 {
		return dst, false, false
	}
	out = append(appendPadded(dst, year.value, 4), '-')
	out = appendPadded(append(appendPadded(out, month.value, 2), '-'), day.value, 2)
	if len(rest) > 0 {
		out = appendClock(append(out, ' '), rest)
	}
	_, kind := column.ParseTime(out[len(dst):])
	return out, differs, kind != column.Null
}

// appendClock gives the hour two digits, on the 24-hour clock. What is not a time stays invalid.
func appendClock(dst, text []byte) []byte {
	digits, rest := column.CutDigits(bytes.TrimPrefix(text, []byte("T")))
	hour, err := strconv.Atoi(string(digits))
	if shift := len(rest) > 3 && (rest[3] == '-' || rest[3] == '+'); err != nil || len(digits) > 2 || shift { // as in 10:00-12:00
		return append(dst, '?')
	}
	if n := len(rest) - 2; n > 0 && rest[n+1]|0x20 == 'm' && hour >= 1 && hour <= 12 {
		switch rest[n] | 0x20 {
		case 'a':
			hour, rest = hour%12, bytes.TrimSpace(rest[:n])
		case 'p':
			hour, rest = hour%12+12, bytes.TrimSpace(rest[:n])
		}
	}
	return append(appendPadded(dst, hour, 2), rest...)
}

func appendPadded(dst []byte, n, width int) []byte {
	for unit := column.Pow10(width - 1).Lo; unit > 0; unit /= 10 {
		dst = append(dst, byte('0'+uint64(n)/unit%10))
	}
	return dst
}

// dateLayout is one of a dataset's date_formats.
type dateLayout struct {
	layout  string
	hasTime bool
}

// respellListed is respellDate for the formats that the user listed.
func respellListed(dst, text []byte, layouts []dateLayout) ([]byte, bool) {
	for _, l := range layouts {
		if t, err := time.Parse(l.layout, string(text)); err == nil && l.hasTime {
			return t.UTC().AppendFormat(dst, time.RFC3339Nano), true
		} else if err == nil {
			return t.AppendFormat(dst, time.DateOnly), true
		}
	}
	_, kind := column.ParseTime(text)
	return append(dst, text...), kind != column.Null
}

var (
	withUnit  = regexp.MustCompile(`^[-(]?(\p{Sc} ?-?\d[\d., ]*|\d[\d., ]*[ \x{a0}]?(\p{Sc}|%))\)?$|^\(\d[\d,.]*[,.]\d+\)$|^\d[\d,.]*-$`)
	shortYear = regexp.MustCompile(`^\d\d?(/\d\d?/|-\d\d?-|\.\d\d\.|[- ]\pL{3}[- ])\d\d( .*)?$`)
)

// whyText says why a new column that looks like numbers or dates is text, or returns "".
func whyText(name string, c column.Cells, lines []int) string {
	const sample, longest = 200, 100
	typed, others, culprit := 0, 0, -1
	for row, cell := range c.Cells[:min(len(c.Cells), sample)] {
		text := cell.In(c.Data)
		switch _, _, isDate := respellDate(nil, text, dayFirst, 0); {
		case cell.Spelling() == column.Missing:
		case cell.Spelling() == column.Quoted, cell.Spelling() == column.Nested:
			return ""
		case isDate || isTyped(string(text)):
			typed++
		case len(text) <= longest && withUnit.Match(text):
			return fmt.Sprintf("column %q is text, because values such as %.40q on line %d have a unit or a sign that would be lost; a view can strip it and cast", name, text, lines[row])
		case len(text) <= longest && shortYear.Match(text):
			return fmt.Sprintf("column %q is text, because the year in %.40q on line %d has two digits; if it is a date, set read.date_formats and reread", name, text, lines[row])
		default:
			if others++; culprit < 0 {
				culprit = row
			}
		}
	}
	if culprit < 0 || typed < others {
		return ""
	}
	return fmt.Sprintf("column %q is text, because line %d has %.40q; if that means empty, list it in read.null_values and reread", name, lines[culprit], c.Cells[culprit].In(c.Data))
}
