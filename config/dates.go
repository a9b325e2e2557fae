package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// datePart is a field of a date format or, with no field, literal text.
type datePart struct {
	field  string
	layout string
	short  string // the layout that also takes a number without its leading zero, if there is one
}

var (
	fullYear    = datePart{"year", "2006", ""}
	shortYear   = datePart{"year", "06", ""}
	monthName   = datePart{"month", "January", ""}
	shortMonth  = datePart{"month", "Jan", ""}
	monthNumber = datePart{"month", "01", "1"}
	dayNumber   = datePart{"day", "02", "2"}
	hour24      = datePart{"hour", "15", ""}
	hour12      = datePart{"hour", "03", "3"}
	minute      = datePart{"minute", "04", ""}
	second      = datePart{"second", "05", ""}
	fraction    = datePart{"fraction", "999999", ""}
	halfOfDay   = datePart{"AM or PM", "PM", ""}

	dateTokens = map[string]datePart{
		"YYYY": fullYear, "yyyy": fullYear, "%Y": fullYear, "YY": shortYear, "yy": shortYear, "%y": shortYear,
		"MMMM": monthName, "mmmm": monthName, "%B": monthName, "MMM": shortMonth, "mmm": shortMonth, "%b": shortMonth,
		"MM": monthNumber, "M": monthNumber, "mm": monthNumber, "m": monthNumber, "%m": monthNumber,
		"DD": dayNumber, "D": dayNumber, "dd": dayNumber, "d": dayNumber, "%d": dayNumber, "%e": dayNumber,
		"HH": hour24, "H": hour24, "%H": hour24, "hh": hour12, "h": hour12, "%I": hour12,
		"%M": minute, "ss": second, "%S": second, "SSS": fraction, "SSSSSS": fraction, "%f": fraction,
		"A": halfOfDay, "%p": halfOfDay, "%a": {"weekday", "Mon", ""}, "%A": {"weekday", "Monday", ""},
		"Z": {"zone", "Z07:00", ""}, "ZZ": {"zone", "Z0700", ""}, "%z": {"zone", "Z0700", ""},
		"T": {layout: "T"}, "'T'": {layout: "T"}, "%%": {layout: "%"},
	}
	dateToken      = regexp.MustCompile(`(?s)%.?|'T'|Y+|y+|M+|m+|D+|d+|H+|h+|S+|s+|Z+|.`)
	notASeparator  = regexp.MustCompile(`^[A-Za-z0-9%]`)
	dateShorthands = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%R", "%H:%M", "%-", "%")
)

// DateLayout turns a format such as DD/MM/YYYY HH:mm or %d/%m/%Y into a layout for time.Parse.
// Where separators allow, the layout takes days and months with or without a leading zero.
func DateLayout(format string) (layout string, hasTime bool, err error) {
	parts, has, err := splitDateFormat(format)
	if err == nil {
		layout = joinDateParts(parts, has["AM or PM"])
		err = checkDateLayout(layout, has)
	}
	if err != nil {
		return "", false, fmt.Errorf("the date format %q %w", clip(format), err)
	}
	return layout, has["hour"], nil
}

func splitDateFormat(format string) (parts []datePart, has map[string]bool, err error) {
	has = map[string]bool{}
	for _, token := range dateToken.FindAllString(dateShorthands.Replace(format), -1) {
		part, known := dateTokens[token]
		switch {
		case !known && notASeparator.MatchString(token):
			return nil, nil, fmt.Errorf("has the unknown part %q; use YYYY, YY, MMMM, MMM, MM, DD, HH, hh, mm, ss, SSS, A and Z", clip(token))
		case !known:
			part.layout = token
		case (token == "mm" || token == "m") && has["hour"] && !has["minute"]:
			part = minute
		}
		if part.field != "" && has[part.field] {
			return nil, nil, fmt.Errorf("has the %s twice; a full one is YYYY-MM-DD HH:mm:ss", part.field)
		}
		has[part.field] = true
		parts = append(parts, part)
	}
	return parts, has, nil
}

func joinDateParts(parts []datePart, twelveHours bool) string {
	isNumber := func(i int) bool {
		return i >= 0 && i < len(parts) && parts[i].field != "" && parts[i].layout[0] <= '9'
	}
	var layout strings.Builder
	for i, part := range parts {
		// Spreadsheets write hh for a 24-hour clock.
		if part == hour12 && !twelveHours {
			part = hour24
		}
		// To time.Parse, _2 is a day padded with a space.
		padded := part == dayNumber && strings.HasSuffix(layout.String(), "_")
		if part.short != "" && !padded && !isNumber(i-1) && !isNumber(i+1) {
			part.layout = part.short
		}
		layout.WriteString(part.layout)
	}
	return layout.String()
}

func checkDateLayout(layout string, has map[string]bool) error {
	for _, field := range []string{"year", "month", "day"} {
		if !has[field] {
			return fmt.Errorf("has no %s; it needs a year, a month and a day, as in DD/MM/YYYY", field)
		}
	}
	for _, need := range [][2]string{{"minute", "hour"}, {"second", "minute"}, {"fraction", "second"}, {"AM or PM", "hour"}} {
		if has[need[0]] && !has[need[1]] {
			return fmt.Errorf("has the %s but no %s", need[0], need[1])
		}
	}
	// Layouts cannot quote, so neighbours may run together into another field.
	sample := time.Date(2031, time.November, 28, 0, 0, 0, 0, time.UTC)
	written := sample.Format(layout)
	if back, err := time.Parse(layout, written); err != nil || !back.Equal(sample) || strings.Contains(written, fraction.layout) {
		return errors.New("cannot be read; put a separator such as - or . between its parts")
	}
	return nil
}
