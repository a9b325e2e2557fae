package expr

import (
	"errors"
	"fmt"
	"math"

	"sluice/internal/column"
)

var dateSub = typed(bindDateSub, textType, timestampType, timestampType)

// spanFunctions measure and cut time. Those without a bind take an interval; see intervalCall.
var spanFunctions = map[string]function{
	"date_sub": dateSub, "datesub": dateSub,
	"date_add":    {least: 2, most: 2},
	"time_bucket": {least: 2, most: 3},
	"make_timestamp": plain(timestampType, intRows(makeTimestamp),
		integerType, integerType, integerType, integerType, integerType, doubleType),
}

// intervalCall makes the term of date_add or time_bucket, since an interval is not a value that could be bound.
func (p *parser) intervalCall(name token, args []*term) *term {
	if name.key == "date_add" {
		return p.finish(&term{kind: chainTerm, at: name.at, args: args, operators: []token{{key: "+", at: name.at}}})
	}
	width := args[0]
	if width.kind != intervalTerm {
		p.fail(width.at, errors.New("time_bucket starts with an interval, such as INTERVAL 15 MINUTE"))
		return width
	}
	args[0] = width.args[0]
	bind := func(_ string, args []*node) (*node, error) { return bindBucket(name.key, width.span, args) }
	return p.call(fmt.Sprint(name.key, " ", width.span), name.at, bind, args...)
}

var errWidth = errors.New("the interval of time_bucket must be a constant above zero, and not mix months with shorter units")

// bindBucket takes a count of units, a time, and optionally a time at which some bucket starts.
func bindBucket(name string, unit span, args []*node) (*node, error) {
	count, err := coerce(name, args[0], doubleType)
	if err != nil {
		return nil, err
	}
	if count.value == nil || count.isNull() {
		return nil, errWidth
	}
	width, err := unit.counted(count.value.Floats[0])
	if err != nil || min(width.months, width.micros) != 0 || width == (span{}) {
		return nil, errWidth
	}
	// Buckets of months start from 2000-01-01, and the others from the Monday after it.
	day := 10957 + 2*bit(width.months == 0)
	times := []*node{args[1], constant(column.FromInts(dateType, []int64{day}))}
	copy(times[1:], args[2:])
	allDates := times[0].typ == dateType && times[1].typ == dateType
	start, err := plain(timestampType, intRows(func(r row) (int64, error) {
		micros := width.startFrom(r.int(0), r.int(1))
		return micros, checkTime(micros)
	}), timestampType, timestampType).bind(name, times)
	if err != nil || !allDates {
		return start, err
	}
	return cast(start, targetOf(dateType))
}

// bindDateSub counts the whole units between two times.
func bindDateSub(name string, args []*node) (*node, error) {
	unit, err := unitFrom(name, args[0], units)
	if err != nil {
		return nil, err
	}
	return apply(name, integerType, intRows(func(r row) (int64, error) {
		if unit.months != 0 {
			return wholeMonths(r.int(1), r.int(2)) / unit.months, nil
		}
		return (r.int(2) - r.int(1)) / unit.micros, nil
	}), args...), nil
}

func wholeMonths(from, to int64) int64 {
	if from > to {
		return -wholeMonths(to, from)
	}
	months := monthNumber(to) - monthNumber(from)
	return months - bit(addMonths(from, months) > to)
}

var errNoSuchTime = errors.New("there is no such time of day")

func makeTimestamp(r row) (int64, error) {
	day, err := makeDate(r)
	if err != nil {
		return 0, err
	}
	hour, minute, second := r.int(3), r.int(4), r.float(5)
	if hour < 0 || hour > 23 || minute < 0 || minute > 59 || math.IsNaN(second) || second < 0 || second > 60 {
		return 0, errNoSuchTime
	}
	micros := day*column.MicrosPerDay + hour*microsPerHour + minute*microsPerMinute + int64(math.Round(second*microsPerSecond))
	return micros, checkTime(micros)
}
