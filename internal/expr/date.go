package expr

import (
	"errors"
	"math"
	"time"

	"sluice/internal/column"
)

var (
	datePart  = typed(bindDatePart, textType, timestampType)
	dateTrunc = typed(bindDateTrunc, textType, timestampType)
	dateDiff  = typed(bindDateDiff, textType, timestampType, timestampType)
	epoch     = plain(doubleType, floatRows(func(r row) (float64, error) { return float64(r.int(0)) / microsPerSecond, nil }), timestampType)
)

var dateFunctions = merged(partFunctions(), map[string]function{
	"date_part": datePart, "datepart": datePart, "extract": datePart,
	"date_trunc": dateTrunc, "datetrunc": dateTrunc,
	"date_diff": dateDiff, "datediff": dateDiff,
	"epoch":        epoch,
	"epoch_ms":     {1, 1, bindEpochMillis},
	"to_timestamp": plain(timestampType, intRows(fromSeconds), doubleType),
	"make_date":    plain(dateType, intRows(makeDate), integerType, integerType, integerType),
	"last_day":     plain(dateType, intRows(lastDayOf), timestampType),
	"dayname":      naming(func(t time.Time) string { return t.Weekday().String() }),
	"monthname":    naming(func(t time.Time) string { return t.Month().String() }),
	"date":         {1, 1, func(_ string, args []*node) (*node, error) { return cast(args[0], targetOf(dateType)) }},
	"strftime":     {2, 2, bindStrftime},
	"strptime":     typed(bindStrptime, textType, textType),
	"try_strptime": typed(bindStrptime, textType, textType),
})

var dateParts = map[string]func(time.Time) int{
	"millennium":  func(t time.Time) int { return (t.Year() + 999) / 1000 },
	"century":     func(t time.Time) int { return (t.Year() + 99) / 100 },
	"decade":      func(t time.Time) int { return t.Year() / 10 },
	"year":        time.Time.Year,
	"quarter":     func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"month":       func(t time.Time) int { return int(t.Month()) },
	"week":        func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"isoyear":     func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	"day":         time.Time.Day,
	"dayofyear":   time.Time.YearDay,
	"dayofweek":   func(t time.Time) int { return int(t.Weekday()) },
	"isodow":      func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	"hour":        time.Time.Hour,
	"minute":      time.Time.Minute,
	"second":      time.Time.Second,
	"millisecond": func(t time.Time) int { return t.Second()*1e3 + t.Nanosecond()/1e6 },
	"microsecond": func(t time.Time) int { return t.Second()*1e6 + t.Nanosecond()/1e3 },
}

func partFunctions() map[string]function {
	byName := map[string]function{}
	for name, part := range dateParts {
		byName[name] = plain(integerType, mapInts(func(micros int64) int64 { return int64(part(timeOf(micros))) }), timestampType)
	}
	for _, alias := range []string{"dayofmonth", "weekofyear", "weekday"} {
		byName[alias] = byName[unitAliases[alias]]
	}
	return byName
}

// unitFrom looks up the constant that names a unit.
func unitFrom[T any](name string, arg *node, known map[string]T) (unit T, _ error) {
	text, err := constantText("the unit of "+name, arg)
	if err != nil {
		return unit, err
	}
	unit, ok := known[unitName(text)]
	if !ok && !arg.isNull() {
		return unit, errUnit(text, known)
	}
	return unit, nil
}

var extractors = merged(partFunctions(), map[string]function{"epoch": epoch})

func bindDatePart(name string, args []*node) (*node, error) {
	part, err := unitFrom(name, args[0], extractors)
	if err != nil || args[0].isNull() {
		return null(integerType), err
	}
	return part.bind(name, args[1:])
}

func bindDateTrunc(name string, args []*node) (*node, error) {
	unit, err := unitFrom(name, args[0], units)
	if err != nil {
		return nil, err
	}
	return apply(name, timestampType, intRows(func(r row) (int64, error) {
		micros := unit.start(r.int(1))
		return micros, checkTime(micros)
	}), args...), nil
}

// start returns the beginning of the unit that micros is in.
func (s span) start(micros int64) int64 {
	// The year 0 began on a Saturday. Weeks start on the Monday after it, and all shorter units too.
	const yearZero = (firstDay - 366) * column.MicrosPerDay
	return s.startFrom(micros, yearZero+2*column.MicrosPerDay)
}

// startFrom is start for units of which one begins at origin, or in its month.
func (s span) startFrom(micros, origin int64) int64 {
	if s.months != 0 {
		first := monthNumber(origin)
		month := floorDiv(monthNumber(micros)-first, s.months)*s.months + first
		return time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	}
	return floorDiv(micros-origin, s.micros)*s.micros + origin
}

// monthNumber counts months from the year 0.
func monthNumber(micros int64) int64 {
	year, month, _ := timeOf(micros).Date()
	return int64(year)*12 + int64(month) - 1
}

// bindDateDiff counts the boundaries between two times, except that weeks are whole runs of seven days.
func bindDateDiff(name string, args []*node) (*node, error) {
	unit, err := unitFrom(name, args[0], units)
	if err != nil {
		return nil, err
	}
	return apply(name, integerType, intRows(func(r row) (int64, error) {
		from, to := r.int(1), r.int(2)
		if unit.months != 0 {
			return monthNumber(to)/unit.months - monthNumber(from)/unit.months, nil
		}
		step := min(unit.micros, column.MicrosPerDay)
		return (floorDiv(to, step) - floorDiv(from, step)) / (unit.micros / step), nil
	}), args...), nil
}

// bindEpochMillis goes either way: from a time to a count, or back.
func bindEpochMillis(name string, args []*node) (*node, error) {
	switch {
	case args[0].typ == nullType:
		return args[0], nil
	case !args[0].typ.IsNumber():
		return plain(integerType, mapInts(func(micros int64) int64 { return micros / 1000 }), timestampType).bind(name, args)
	}
	return plain(timestampType, intRows(func(r row) (int64, error) {
		micros := min(max(r.int(0), math.MinInt64/1000), math.MaxInt64/1000) * 1000
		return micros, checkTime(micros)
	}), integerType).bind(name, args)
}

func fromSeconds(r row) (int64, error) {
	micros := math.RoundToEven(r.float(0) * microsPerSecond)
	if math.IsNaN(micros) || math.Abs(micros) > 1<<62 {
		return 0, errYear
	}
	return int64(micros), checkTime(int64(micros))
}

var errNoSuchDate = errors.New("there is no such date in the years 1 to 9999")

func makeDate(r row) (int64, error) {
	day, ok := column.Days(int(r.int(0)), int(r.int(1)), int(min(r.int(2), 32)))
	if !ok {
		return 0, errNoSuchDate
	}
	return day, nil
}

func lastDayOf(r row) (int64, error) {
	next := addMonths(span{months: 1}.start(r.int(0)), 1)
	return next/column.MicrosPerDay - 1, nil
}

func naming(name func(time.Time) string) function {
	return plain(textType, textRows(func(dst []byte, r row) ([]byte, error) { return append(dst, name(timeOf(r.int(0)))...), nil }), timestampType)
}
