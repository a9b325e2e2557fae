package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/config"
	"sluice/internal/column"
)

const (
	microsPerSecond = 1_000_000
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute

	// Times stay within the years 1 to 9999, which is what Sluice can read back.
	firstDay = -719162
	lastDay  = 2932896
	maxDays  = lastDay - firstDay + 1
)

var (
	errYear     = errors.New("the result is outside the years 1 to 9999")
	errInterval = errors.New("an interval can only be added to or subtracted from a date or a timestamp")
)

func checkTime(micros int64) error {
	if micros < firstDay*column.MicrosPerDay || micros >= (lastDay+1)*column.MicrosPerDay {
		return errYear
	}
	return nil
}

func timeOf(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

func floorDiv(x, y int64) int64 { return x/y - bit(x%y < 0) }

// span is a length of time. In UTC every day has the same length; months do not.
type span struct{ months, micros int64 }

func (s span) String() string { return fmt.Sprintf("%d months %d microseconds", s.months, s.micros) }

var units = map[string]span{
	"millennium": {months: 12000}, "century": {months: 1200}, "decade": {months: 120},
	"year": {months: 12}, "quarter": {months: 3}, "month": {months: 1},
	"week": {micros: 7 * column.MicrosPerDay}, "day": {micros: column.MicrosPerDay},
	"hour": {micros: microsPerHour}, "minute": {micros: microsPerMinute}, "second": {micros: microsPerSecond},
	"millisecond": {micros: 1000}, "microsecond": {micros: 1},
}

var unitAliases = map[string]string{
	"millennia": "millennium", "centuries": "century", "y": "year", "yr": "year", "yrs": "year", "mon": "month",
	"mons": "month", "w": "week", "d": "day", "dayofmonth": "day", "h": "hour", "hr": "hour", "hrs": "hour",
	"m": "minute", "min": "minute", "mins": "minute", "s": "second", "sec": "second", "secs": "second",
	"ms": "millisecond", "us": "microsecond", "weekofyear": "week", "dow": "dayofweek", "weekday": "dayofweek",
	"doy": "dayofyear",
}

// unitName returns the usual spelling of a unit or a part of a date.
func unitName(name string) string {
	name = strings.ToLower(name)
	if usual, ok := unitAliases[name]; ok {
		return usual
	}
	return strings.TrimSuffix(name, "s")
}

func spanOf(name string) (span, bool) {
	s, ok := units[unitName(name)]
	return s, ok
}

// times returns count of s, where a fraction counts only if s is not in months.
func (s span) times(count float64) (span, error) {
	const mostMonths, mostMicros = 12 * 10000, maxDays * column.MicrosPerDay
	whole, fraction := math.Modf(count)
	if math.IsNaN(count) || math.IsInf(count, 0) ||
		math.Abs(whole*float64(s.months)) > mostMonths || math.Abs(whole*float64(s.micros)) > mostMicros {
		return span{}, errYear
	}
	return span{s.months * int64(whole), s.micros*int64(whole) + int64(math.Round(fraction*float64(s.micros)))}, nil
}

// counted is times for INTERVAL (count) UNIT, which takes a fraction only of a second or less.
func (s span) counted(count float64) (span, error) {
	if s.micros > microsPerSecond {
		count = math.Trunc(count)
	}
	return s.times(count)
}

var spanPart = regexp.MustCompile(`^\s*([-+]?\d+(?:\.\d+)?)\s*([A-Za-z]+)\s*`)

// parseSpan reads the likes of "1 day 2.5 hours".
func parseSpan(text string) (span, error) {
	var total span
	for rest, first := text, true; first || rest != ""; first = false {
		match := spanPart.FindStringSubmatch(rest)
		if match == nil {
			return total, fmt.Errorf("cannot read the interval '%s'; write it like '1 day 2 hours'", clip(text))
		}
		unit, ok := spanOf(match[2])
		if !ok {
			return total, errUnit(match[2], units)
		}
		count, _ := strconv.ParseFloat(match[1], 64)
		if unit.months != 0 && count != math.Trunc(count) {
			return total, errors.New("an interval needs a whole number of months or years")
		}
		part, err := unit.times(count)
		if err == nil {
			total, err = span{total.months + part.months, total.micros + part.micros}.times(1)
		}
		if err != nil {
			return total, err
		}
		rest = rest[len(match[0]):]
	}
	return total, nil
}

// shift adds count of unit to a time, or subtracts it.
func shift(op string, moment, count *node, unit span) (*node, error) {
	if !moment.typ.IsTime() && moment.typ != nullType && !moment.untyped {
		return nil, errInterval
	}
	sign := float64(1 - 2*bit(op == "-"))
	return plain(timestampType, intRows(func(r row) (int64, error) {
		by, err := unit.counted(sign * r.float(1))
		if err != nil {
			return 0, err
		}
		micros := addMonths(r.int(0), by.months) + by.micros
		return micros, checkTime(micros)
	}), timestampType, doubleType).bind(op+" INTERVAL", []*node{moment, count})
}

// addMonths keeps the day of the month, or takes the last one of a shorter month.
func addMonths(micros, months int64) int64 {
	if months == 0 {
		return micros
	}
	year, month, day := timeOf(micros).Date()
	last := time.Date(year, month+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC)
	clock := micros - floorDiv(micros, column.MicrosPerDay)*column.MicrosPerDay
	return last.UnixMicro() - int64(max(last.Day()-day, 0))*column.MicrosPerDay + clock
}

func errUnit[T any](name string, known map[string]T) error {
	return fmt.Errorf("unknown unit %q%s", clip(name), config.Hint(name, slices.Sorted(maps.Keys(known))))
}
