package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"

	"sluice/internal/column"
)

const (
	// doubleDigits is how many digits a double always keeps.
	doubleDigits = 15
	millisPerDay = 86_400_000
	// The serial numbers of 1 January 1970 in the two date systems.
	epoch1900 = 25569
	epoch1904 = 24107
	// falseLeapDay is the serial of 29 February 1900, which Excel counts although there was none.
	falseLeapDay = 60
	// The days, from 1970, that have a year of four digits.
	firstDay = -719162
	lastDay  = 2932896
)

func allDigits(b []byte) bool {
	for _, c := range b {
		if c < '0' || c > '9' {
			return false
		}
	}
	return len(b) > 0
}

// speller turns the numbers that cells hold into text.
type speller struct {
	from1904 bool
	double   *column.Vector
}

func newSpeller(from1904 bool) speller {
	return speller{from1904, &column.Vector{Type: column.Of(column.Double), Len: 1, Floats: make([]float64, 1)}}
}

// appendValue appends what a number means under its format. ok is false if raw is no number.
func (p speller) appendValue(dst, raw []byte, format numberFormat) (out []byte, typed, ok bool) {
	if format.meaning >= date {
		if serial, err := strconv.ParseFloat(string(raw), 64); err == nil {
			if out, typed, ok = p.appendSerial(dst, serial, format.meaning); ok {
				return out, typed, true
			}
		}
	}
	out, ok = p.appendNumber(dst, raw)
	if digits := out[len(dst):]; format.meaning == paddedNumber && allDigits(digits) {
		if missing := int(format.width) - len(digits); missing > 0 {
			out = append(out, make([]byte, missing)...)
			copy(out[len(dst)+missing:], digits)
			for i := range missing {
				out[len(dst)+i] = '0'
			}
		}
		return out, false, true
	}
	return out, true, ok
}

// appendNumber appends an integer with all its digits, and else the shortest that give the same double.
func (p speller) appendNumber(dst, raw []byte) ([]byte, bool) {
	unsigned := bytes.TrimPrefix(raw, []byte("-"))
	whole, fraction, _ := bytes.Cut(unsigned, []byte("."))
	for len(fraction) > 0 && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	if sign := len(raw) - len(unsigned); allDigits(whole) && (whole[0] != '0' || len(whole) == 1 && len(fraction) > 0) {
		if len(fraction) == 0 {
			return append(dst, raw[:sign+len(whole)]...), true
		}
		if digits := len(whole) + len(fraction); digits <= doubleDigits && allDigits(fraction) {
			return append(dst, raw[:sign+digits+1]...), true
		}
	}
	f, err := strconv.ParseFloat(string(raw), 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return dst, false
	}
	p.double.Floats[0] = f
	return p.double.AppendText(dst, 0), true
}

// appendSerial appends a count of days as a date or a time. ok is false if it cannot be one.
func (p speller) appendSerial(dst []byte, serial float64, m meaning) (out []byte, typed, ok bool) {
	if math.IsNaN(serial) || math.Abs(serial) > 1e7 {
		return dst, false, false
	}
	whole := math.Floor(serial)
	millis := int64(whole)*millisPerDay + int64(math.Round((serial-whole)*millisPerDay))
	// A time format hides whole days. Under a year of them is a sum of times; more is a date.
	if m == duration || m == timeOfDay && serial < 366 || whole == 0 && !p.from1904 {
		return appendClock(dst, millis), false, true
	}
	epoch := int64(epoch1900)
	switch {
	case p.from1904:
		epoch = epoch1904
	case millis/millisPerDay == falseLeapDay:
		dst = append(dst, "1900-02-29"...)
		if millis%millisPerDay != 0 {
			dst = appendClock(append(dst, 'T'), millis%millisPerDay)
		}
		return dst, false, true
	case serial > 0 && serial < falseLeapDay: // negative serials come from programs without the quirk
		epoch--
	}
	millis -= epoch * millisPerDay
	if millis < firstDay*millisPerDay || millis >= (lastDay+1)*millisPerDay {
		return dst, false, false
	}
	return appendMoment(dst, time.UnixMilli(millis), m), true, true
}

// appendMoment appends a date, with its time if it has one or its format shows one.
func appendMoment(dst []byte, t time.Time, m meaning) []byte {
	start := len(dst)
	dst = t.UTC().AppendFormat(dst, time.RFC3339Nano)
	if m == date && t.UnixMilli()%millisPerDay == 0 {
		return dst[:start+len(time.DateOnly)]
	}
	return dst[:len(dst)-len("Z")]
}

func appendClock(dst []byte, millis int64) []byte {
	if millis < 0 {
		dst, millis = append(dst, '-'), -millis
	}
	dst = fmt.Appendf(dst, "%02d:%02d:%02d", millis/3_600_000, millis/60_000%60, millis/1000%60)
	if millis%1000 != 0 {
		dst = fmt.Appendf(dst, ".%03d", millis%1000)
	}
	return dst
}

// appendISO appends the value of a cell of type "d". What is no date or time stays as it is, as text.
func appendISO(dst, raw []byte, m meaning) (out []byte, typed bool) {
	for _, layout := range []string{"2006-01-02T15:04:05", time.RFC3339, time.DateOnly, "2006-01-02T15:04", time.TimeOnly, "T15:04:05"} {
		t, err := time.Parse(layout, string(raw))
		if err != nil {
			continue
		}
		t = t.Round(time.Millisecond)
		if t.Year() == 0 || t.Year() < 1900 && (m == timeOfDay || m == duration) {
			return appendClock(dst, t.Sub(t.Truncate(24*time.Hour)).Milliseconds()), false
		}
		if m != dateAndTime {
			m = date
		}
		return appendMoment(dst, t, m), true
	}
	return append(dst, raw...), false
}
