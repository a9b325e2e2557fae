package expr

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"sluice/internal/column"
)

var errLayout = errors.New("the text does not fit the layout")

func bindStrptime(name string, args []*node) (*node, error) {
	layoutOf, err := prepare(args, 1, func(text string) ([]layoutItem, error) {
		layout, err := parseLayout(text)
		for _, item := range layout {
			if strings.IndexByte("GVUW", item.verb) >= 0 {
				return nil, fmt.Errorf("%s cannot read %%%c", name, item.verb)
			}
		}
		return layout, err
	})
	misfit := target{try: name == "try_strptime"}.failure(errLayout)
	return apply(name, timestampType, intRows(func(r row) (int64, error) {
		layout, err := layoutOf(r)
		if err != nil {
			return 0, err
		}
		if micros, ok := readTime(r.text(0), layout); ok {
			return micros, nil
		}
		return 0, misfit
	}), args...), err
}

// timeReader takes the fields of a time from the front of rest.
type timeReader struct {
	rest                       []byte
	year, month, day, yearDay  int
	hour, minute, second, nano int
	half                       int // 1 for AM, 2 for PM
	east                       int // minutes
}

func readTime(text []byte, layout []layoutItem) (int64, bool) {
	t := timeReader{rest: bytes.TrimSpace(text), year: 1900, month: 1, day: 1}
	for _, item := range layout {
		if !t.read(item) {
			return 0, false
		}
	}
	days, ok := column.Days(t.year, t.month, t.day)
	if t.yearDay > 0 {
		days, ok = column.Days(t.year, 1, 1)
		days += int64(t.yearDay - 1)
		ok = ok && timeOf(days*column.MicrosPerDay).Year() == t.year
	}
	if t.half > 0 {
		ok = ok && t.hour <= 12
		t.hour = t.hour%12 + 12*(t.half-1)
	}
	micros := days*column.MicrosPerDay + int64((t.hour*60+t.minute-t.east)*60+t.second)*microsPerSecond + int64(t.nano+500)/1000
	return micros, ok && len(t.rest) == 0 && checkTime(micros) == nil
}

func (t *timeReader) read(item layoutItem) bool {
	switch item.verb {
	case 0:
		return t.readText(item.text)
	case 'a', 'A':
		return t.readName(7, item.verb == 'a', func(i int) string { return time.Weekday(i).String() }) > 0
	case 'b', 'h', 'B':
		t.month = t.readName(12, item.verb != 'B', func(i int) string { return time.Month(i + 1).String() })
		return t.month > 0
	case 'p':
		t.half = t.readName(2, false, func(i int) string { return [...]string{"AM", "PM"}[i] })
		return t.half > 0
	case 'z':
		return t.readOffset()
	}
	n, digits := t.readNumber(numericVerbs[item.verb].width)
	ok := digits > 0
	switch item.verb {
	case 'Y':
		t.year = n
	case 'y':
		t.year = 1900 + n + 100*int(bit(n < 69))
	case 'm':
		t.month = n
	case 'd':
		t.day = n
	case 'j':
		t.yearDay, ok = n, n > 0
	case 'H':
		t.hour, ok = n, ok && n < 24
	case 'I':
		t.hour, ok = n, n >= 1 && n <= 12
	case 'M':
		t.minute, ok = n, ok && n < 60
	case 'S':
		t.second, ok = n, ok && n < 60
	case 'g', 'f', 'n':
		t.nano = n * int(column.Pow10(9-digits).Lo)
	}
	return ok
}

// readText lets a run of spaces match any other.
func (t *timeReader) readText(text string) bool {
	for text != "" {
		if len(t.rest) == 0 || t.rest[0] != text[0] {
			return len(t.rest) == 0 && strings.TrimSpace(text) == ""
		}
		if text[0] == ' ' {
			text, t.rest = strings.TrimLeft(text, " "), bytes.TrimLeft(t.rest, " ")
		} else {
			text, t.rest = text[1:], t.rest[1:]
		}
	}
	return true
}

// readName returns which of count names comes next, from 1, or 0 for none.
func (t *timeReader) readName(count int, short bool, nameOf func(int) string) int {
	for i := range count {
		name := nameOf(i)
		if short {
			name = name[:3]
		}
		if len(t.rest) >= len(name) && bytes.EqualFold(t.rest[:len(name)], []byte(name)) {
			t.rest = t.rest[len(name):]
			return i + 1
		}
	}
	return 0
}

func (t *timeReader) readNumber(width int) (n, digits int) {
	digits = min(digitsAt(t.rest, 0), width)
	for _, c := range t.rest[:digits] {
		n = n*10 + int(c-'0')
	}
	t.rest = t.rest[digits:]
	return n, digits
}

func (t *timeReader) readOffset() bool {
	sign := t.readName(3, false, func(i int) string { return "-Z+"[i : i+1] }) - 2
	if sign == 0 || sign < -1 {
		return sign == 0
	}
	hours, digits := t.readNumber(2)
	t.rest = bytes.TrimPrefix(t.rest, []byte(":"))
	minutes, _ := t.readNumber(2)
	t.east = sign * (hours*60 + minutes)
	return digits == 2 && hours < 24 && minutes < 60
}
