package main

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

// A format is a way to write rows, named by its file extension.
type format string

const (
	asCSV    format = "csv"
	asNDJSON format = "ndjson"
)

var firstOrder = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// A generator writes the rows of a table. Ids 1 to rows span a year; later ids go on at that pace.
type generator struct {
	shape shape
	rows  int64
}

// scaled returns a generator that makes about as many bytes as the given number of orders.
func scaled(s shape, f format, orderRows float64) generator {
	ratio := float64(len(generator{orders, 1000}.sample(f))) / float64(len(generator{s, 1000}.sample(f)))
	return generator{s, max(1, int64(orderRows*ratio))}
}

func (g generator) sample(f format) []byte { return g.appendRows(nil, f, 1, 1000) }

func (g generator) header(f format) []byte {
	if f != asCSV {
		return nil
	}
	names := make([]string, len(g.shape.fields))
	for i, field := range g.shape.fields {
		names[i] = field.name
	}
	return []byte(strings.Join(names, ",") + "\n")
}

// appendRows appends count lines, starting with the row whose id is first.
func (g generator) appendRows(dst []byte, f format, first, count int64) []byte {
	keys, end := jsonKeys(g.shape.fields)
	step := 365 * 24 * time.Hour / time.Duration(max(g.rows, 1000))
	var r row
	for id := first; id < first+count; id++ {
		r.reset(id, firstOrder.Add(time.Duration(id-1)*step))
		if f == asCSV {
			dst = appendCSV(dst, g.shape.fields, &r)
		} else {
			dst = append(appendJSON(dst, g.shape.fields, keys, &r), end...)
		}
	}
	return dst
}

func appendCSV(dst []byte, fields []field, r *row) []byte {
	for _, f := range fields {
		start := len(dst)
		dst = f.write(dst, r)
		if f.sqlType == "VARCHAR" && bytes.IndexByte(dst[start:], ',') >= 0 {
			dst = quoteFrom(dst, start)
		}
		dst = append(dst, ',')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

func appendJSON(dst []byte, fields []field, keys []string, r *row) []byte {
	for i, f := range fields {
		dst = append(dst, keys[i]...)
		start := len(dst)
		dst = f.write(dst, r)
		switch {
		case len(dst) == start:
			dst = append(dst, "null"...)
		case f.sqlType == "VARCHAR" || f.sqlType == "TIMESTAMP":
			dst = quoteFrom(dst, start)
		}
	}
	return dst
}

func quoteFrom(dst []byte, start int) []byte { return append(slices.Insert(dst, start, '"'), '"') }

// jsonKeys returns the text before each field's value and after the last, opening and closing
// objects as the dotted names require.
func jsonKeys(fields []field) (keys []string, end string) {
	var open []string
	separator := "{"
	for _, f := range fields {
		path := strings.Split(f.name, ".")
		shared := 0
		for shared < min(len(open), len(path)-1) && open[shared] == path[shared] {
			shared++
		}
		closing := strings.Repeat("}", len(open)-shared)
		keys = append(keys, closing+separator+`"`+strings.Join(path[shared:], `":{"`)+`":`)
		open, separator = path[:len(path)-1], ","
	}
	return keys, strings.Repeat("}", len(open)) + "}\n"
}
