package parquetfile

import (
	"errors"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

// In days since 1970.
const (
	firstDay   = -719162 // 0001-01-01
	lastDay    = 2932896 // 9999-12-31
	julianZero = -2440588
)

const dayLength = 24 * time.Hour

var errYear = errors.New("the date is outside the years 1 to 9999")

func appendDate(v *column.Vector, raw []byte) error {
	day := signed(raw)
	if day < firstDay || day > lastDay {
		return errYear
	}
	v.AppendInt(day)
	return nil
}

// appendInstant drops what is finer than a microsecond. sinceMidnight may run into other days.
func appendInstant(v *column.Vector, day int64, sinceMidnight time.Duration) error {
	day, sinceMidnight = day+int64(sinceMidnight/dayLength), sinceMidnight%dayLength
	if sinceMidnight < 0 {
		day, sinceMidnight = day-1, sinceMidnight+dayLength
	}
	if day < firstDay || day > lastDay {
		return errYear
	}
	v.AppendInt(day*column.MicrosPerDay + sinceMidnight.Microseconds())
	return nil
}

func appendInt96(v *column.Vector, raw []byte) error {
	return appendInstant(v, signed(raw[8:])+julianZero, time.Duration(signed(raw[:8])))
}

func timestamps(unit format.TimeUnit) converter {
	if unit.Value == nil {
		return nil
	}
	tick := unit.Value.Duration()
	perDay := int64(dayLength / tick)
	return func(v *column.Vector, raw []byte) error {
		x := signed(raw)
		return appendInstant(v, x/perDay, time.Duration(x%perDay)*tick)
	}
}

func timesOfDay(unit format.TimeUnit) converter {
	if unit.Value == nil {
		return nil
	}
	tick := unit.Value.Duration()
	return func(v *column.Vector, raw []byte) error {
		var buf [24]byte
		switch x := signed(raw); {
		case x < 0 || x > int64(dayLength/tick):
			return errors.New("the time is not within a day")
		case x == int64(dayLength/tick):
			v.AppendBytes([]byte("24:00:00"))
		default:
			v.AppendBytes(time.Time{}.Add(time.Duration(x)*tick).AppendFormat(buf[:0], "15:04:05.999999999"))
		}
		return nil
	}
}

// appendInterval spells months, days and milliseconds as ISO 8601 does.
func appendInterval(v *column.Vector, raw []byte) error {
	seconds := column.AppendDecimal(nil, column.Int128{Lo: unsigned(raw[8:])}, 3)
	v.AppendBytes(fmt.Appendf(nil, "P%dM%dDT%sS", unsigned(raw[:4]), unsigned(raw[4:8]), seconds))
	return nil
}
