package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"

	"sluice/internal/column"
)

var (
	errNotBoolean = errors.New("it is not true or false")
	errNotNumber  = errors.New("it is not a number")
	errNotTime    = errors.New("it is not a date or a time like 2026-03-04 05:06:07; strptime reads other layouts")
	errNotJSON    = errors.New("it is not valid JSON")
)

// parseKernel casts from text or JSON.
func parseKernel(to target) kernel {
	switch to.typ.Kind {
	case column.JSON:
		return textRows(func(dst []byte, r row) ([]byte, error) {
			out, err := appendCompact(dst, r.text(0))
			if err != nil {
				return nil, to.failure(err)
			}
			return out, nil
		})
	case column.Boolean:
		return intRows(parsing(to, errNotBoolean, parseBoolean))
	case column.Date:
		return intRows(parsing(to, errNotTime, parseDate))
	case column.Timestamp:
		return intRows(parsing(to, errNotTime, parseTimestamp))
	case column.Double:
		return floatRows(parsing(to, errNotNumber, parseDouble))
	}
	number := parsing(to, errNotNumber, parseNumber)
	return exactRows(to.typ, func(r row) (column.Int128, error) {
		n, err := number(r)
		if err != nil {
			return zero, err
		}
		return to.fit(n.value, n.scale)
	})
}

// parsing hands parse a row's text without outer spaces, or a JSON string's contents.
func parsing[T any](to target, cause error, parse func([]byte) (T, bool)) func(row) (T, error) {
	return func(r row) (none T, _ error) {
		text := bytes.TrimSpace(r.text(0))
		if r.args[0].Type == jsonType {
			if string(text) == "null" {
				return none, errNull
			}
			text = bytes.TrimSpace(unquote(text))
		}
		if value, ok := parse(text); ok {
			return value, nil
		}
		return none, to.failure(cause)
	}
}

func appendCompact(dst, text []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	if json.Compact(out, text) != nil {
		return nil, errNotJSON
	}
	return out.Bytes(), nil
}

// unquote returns the contents of a JSON string, or any other JSON value as it is.
func unquote(value []byte) []byte {
	switch {
	case len(value) < 2 || value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	var s string
	if json.Unmarshal(value, &s) != nil {
		return value
	}
	return []byte(s)
}

var booleanWords = [2][]string{{"false", "f", "no", "n", "0"}, {"true", "t", "yes", "y", "1"}}

func parseBoolean(text []byte) (int64, bool) {
	for value, words := range booleanWords {
		for _, word := range words {
			if bytes.EqualFold(text, []byte(word)) {
				return int64(value), true
			}
		}
	}
	return 0, false
}

type scaled struct {
	value column.Int128
	scale int
}

func parseNumber(text []byte) (scaled, bool) {
	x, t, ok := column.ParseExact(text)
	return scaled{x, int(t.Scale)}, ok
}

func parseDouble(text []byte) (float64, bool) {
	if bytes.ContainsAny(text, "xX") {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(text), 64)
	return f, err == nil
}

func parseTimestamp(text []byte) (int64, bool) {
	micros, kind := column.ParseTime(text)
	if kind == column.Null {
		var buf [48]byte
		micros, kind = column.ParseTime(appendISO(buf[:0], text))
	}
	return micros, kind != column.Null && checkTime(micros) == nil
}

// parseDate takes the day as it is written, whatever time and zone follow.
func parseDate(text []byte) (int64, bool) {
	var buf [48]byte
	micros, kind := column.ParseTime(text)
	if kind == column.Null {
		text = appendISO(buf[:0], text)
		micros, kind = column.ParseTime(text)
	}
	if kind == column.Timestamp {
		micros, _ = column.ParseTime(text[:len("2006-01-02")])
	}
	return micros / column.MicrosPerDay, kind != column.Null
}

// appendISO respells the likes of 2026/3/4 5:06 with dashes and two digits.
func appendISO(dst, text []byte) []byte {
	if len(text) < 5 || text[4] != '-' && text[4] != '/' {
		return dst
	}
	dst = append(dst, text[:4]...)
	separator, rest := text[4], text[4:]
	for field := 0; field < 5 && len(rest) > 0; field++ {
		mark, digits := rest[0], digitsAt(rest, 1)
		if field > 2 && mark != ':' {
			break
		}
		if field < 2 && mark == separator {
			mark = '-'
		}
		if dst = append(dst, mark); digits == 1 {
			dst = append(dst, '0')
		}
		dst, rest = append(dst, rest[1:1+digits]...), rest[1+digits:]
	}
	return append(dst, rest...)
}
