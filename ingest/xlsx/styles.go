package xlsx

import (
	"regexp"
	"strconv"
	"strings"
)

// meaning is what a number format says that a number is.
type meaning uint8

const (
	plainNumber meaning = iota
	paddedNumber
	date
	dateAndTime
	timeOfDay
	duration
)

type numberFormat struct {
	meaning meaning
	width   uint8 // of a paddedNumber
}

// mostStyles is far more than the 65,490 that Excel allows.
const mostStyles = 1 << 20

// readFormats returns the number format of each cell style.
func readFormats(s *scanner) []numberFormat {
	custom := map[int]numberFormat{}
	var ids []int
	inFormats, inStyles := false, false
	for s.descendant(0) {
		switch {
		case s.depth == 2:
			inFormats, inStyles = s.is("numFmts"), s.is("cellXfs")
		case inFormats && s.is("numFmt"):
			custom[formatID(s)] = parseFormat(s.attribute("formatCode"))
		case inStyles && s.is("xf"):
			ids = append(ids, formatID(s))
		}
		if len(custom)+len(ids) > mostStyles {
			s.fail(refuse("the workbook has over %d styles; clear its formatting, or save the tab as CSV", mostStyles))
		}
	}
	formats := make([]numberFormat, len(ids))
	for i, id := range ids {
		var ok bool
		if formats[i], ok = custom[id]; !ok {
			formats[i].meaning = builtIn(id)
		}
	}
	return formats
}

func formatID(s *scanner) int {
	id, _ := strconv.Atoi(s.attribute("numFmtId")) // none means General, which is 0
	return id
}

// builtIn knows the East Asian and Thai formats too. Those that are a date in one language and a
// time in another count as dates, and the value decides.
func builtIn(id int) meaning {
	switch id {
	case 14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81:
		return date
	case 22, 77:
		return dateAndTime
	case 18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80:
		return timeOfDay
	case 46, 79:
		return duration
	}
	return plainNumber
}

var (
	// formatLiteral is quoted text, an escaped or padding character, or something in brackets.
	formatLiteral  = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)
	formatElapsed  = regexp.MustCompile(`^\[(h+|m+|s+)\]$`)
	formatFraction = regexp.MustCompile(`([s\]])[.,]0+`)
)

// parseFormat judges a format by its first section.
func parseFormat(code string) numberFormat {
	const longest = 255 // Excel's limit
	code = formatLiteral.ReplaceAllStringFunc(strings.ToLower(code[:min(len(code), longest)]), func(literal string) string {
		switch {
		case formatElapsed.MatchString(literal):
			return "[]"
		case literal[0] == '[' || literal[0] == '_':
			return ""
		}
		return " "
	})
	code, _, _ = strings.Cut(code, ";")
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return numberFormat{paddedNumber, uint8(min(len(code), longest))}
	}
	code = formatFraction.ReplaceAllString(code, "$1")
	hasTime := strings.ContainsAny(code, "hs")
	switch {
	case strings.ContainsAny(code, "0#?@"), strings.Contains(code, "general"), strings.Contains(code, "standard"):
		return numberFormat{}
	case strings.Contains(code, "[]"):
		return numberFormat{meaning: duration}
	case hasTime && (strings.ContainsAny(code, "yd") || strings.Contains(code, "mmm")):
		return numberFormat{meaning: dateAndTime}
	case hasTime:
		return numberFormat{meaning: timeOfDay}
	case strings.ContainsAny(code, "ymd"):
		return numberFormat{meaning: date}
	}
	return numberFormat{}
}
