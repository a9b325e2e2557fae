package column

import "bytes"

// ParseTime reads an ISO 8601 date, or a date and a time with an optional zone, as microseconds
// since 1970. No zone means UTC. The kind says which it was: Date, Timestamp, or Null for neither.
func ParseTime(b []byte) (int64, Kind) {
	if len(b) < 10 || b[4] != '-' || b[7] != '-' {
		return 0, Null
	}
	century, year := twoDigits(b), twoDigits(b[2:])
	days, ok := Days(century*100+year, twoDigits(b[5:]), twoDigits(b[8:]))
	if !ok || century < 0 || year < 0 {
		return 0, Null
	}
	if len(b) == 10 {
		return days * MicrosPerDay, Date
	}
	if b[10] != ' ' && b[10]|0x20 != 't' {
		return 0, Null
	}
	micros, ok := parseClock(b[11:])
	if !ok {
		return 0, Null
	}
	return days*MicrosPerDay + micros, Timestamp
}

func parseClock(b []byte) (int64, bool) {
	if len(b) < 5 || b[2] != ':' {
		return 0, false
	}
	hour, minute, second, micros := twoDigits(b), twoDigits(b[3:]), 0, 0
	b = b[5:]
	if len(b) >= 3 && b[0] == ':' {
		second, b = twoDigits(b[1:]), b[3:]
		if len(b) > 1 && b[0] == '.' {
			var digits []byte
			if digits, b = CutDigits(b[1:]); len(digits) == 0 {
				return 0, false
			}
			for i := range 6 {
				if micros *= 10; i < len(digits) {
					micros += int(digits[i] - '0')
				}
			}
		}
	}
	offset, ok := 0, true
	if len(b) > 1 || len(b) == 1 && b[0]|0x20 != 'z' {
		offset, ok = parseZone(bytes.TrimPrefix(b, []byte(" ")))
	}
	ok = ok && uint(hour) < 24 && uint(minute) < 60 && uint(second) < 60
	return int64((hour*60+minute-offset)*60+second)*1e6 + int64(micros), ok
}

// parseZone returns the minutes east of UTC.
func parseZone(b []byte) (int, bool) {
	if string(b) == "UTC" {
		return 0, true
	}
	if len(b) < 3 || b[0] != '+' && b[0] != '-' {
		return 0, false
	}
	hours, minutes := twoDigits(b[1:]), -1
	switch {
	case len(b) == 3:
		minutes = 0
	case len(b) == 5, len(b) == 6 && b[3] == ':':
		minutes = twoDigits(b[len(b)-2:])
	}
	offset := hours*60 + minutes
	if b[0] == '-' {
		offset = -offset
	}
	return offset, uint(hours) < 24 && uint(minutes) < 60
}

// twoDigits returns -1 unless b starts with two digits.
func twoDigits(b []byte) int {
	tens, ones := b[0]-'0', b[1]-'0'
	if tens > 9 || ones > 9 {
		return -1
	}
	return int(tens)*10 + int(ones)
}

var daysBeforeMonth = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// Days returns the days from 1970 to a date in the years 1 to 9999, if there is such a date.
func Days(year, month, day int) (int64, bool) {
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	before, through := daysBeforeMonth[month-1], daysBeforeMonth[month]
	if month > 1 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		through++
		if month > 2 {
			before++
		}
	}
	const daysBefore1970 = 719162
	past := uint(year - 1)
	return int64(int(past*365+past/4-past/100+past/400) + before + day - 1 - daysBefore1970), before+day <= through
}

// parseEpoch reads 20260304, or a count since 1970 whose size tells its unit: seconds reach the
// year 5138, and anything larger is in the first of milli-, micro- and nanoseconds that stays below it.
func parseEpoch(b []byte) (int64, bool) {
	x, t, ok := ParseExact(b)
	if !ok {
		return 0, false
	}
	if n := int(x.Lo); len(b) == 8 && t.Kind == Integer {
		if days, ok := Days(n/10000, n/100%100, n%100); ok {
			return days * MicrosPerDay, true
		}
	}
	for unit := 0; unit <= 9; unit += 3 {
		scale := int(t.Scale) + unit
		if scale+11 <= WideDigits && x.Abs().Cmp(Pow10(scale+11)) < 0 {
			micros := x.Big()
			return micros.Mul(micros, Pow10(6).Big()).Div(micros, Pow10(scale).Big()).Int64(), true
		}
	}
	return 0, false
}
