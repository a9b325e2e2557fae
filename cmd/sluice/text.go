package main

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

const maxCellWidth = 40

// escape spells out the characters with which users' text could break a line or steer a terminal.
func escape(s string) string {
	var out strings.Builder
	for _, c := range s {
		if unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// cell makes users' text fit a table.
func cell(s string) string { return cut(escape(s), maxCellWidth) }

// cut shortens s to a width on a terminal.
func cut(s string, most int) string {
	used, end := 0, 0
	for i, c := range s {
		if used < most {
			end = i
		}
		if used += runeWidth(c); used > most {
			return s[:end] + "…"
		}
	}
	return s
}

func textWidth(s string) int {
	total := 0
	for _, c := range s {
		total += runeWidth(c)
	}
	return total
}

func runeWidth(c rune) int {
	if c <= unicode.MaxASCII {
		return 1
	}
	if unicode.In(c, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(c).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// thousands writes a count as 1,234,567.
func thousands(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// counted writes "1 row" or "1,200 rows".
func counted(n int64, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return thousands(n) + " " + noun
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// pastTense is for regular verbs, such as delete and suspend.
func pastTense(verb string) string { return strings.TrimSuffix(verb, "e") + "ed" }
