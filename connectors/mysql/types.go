package mysql

import (
	"bytes"
	"database/sql/driver"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/sqlrows"
	"sluice/internal/column"
)

var text = column.Of(column.Text)

func isBinary(c sqlrows.Column) bool {
	return strings.HasSuffix(c.Type, "BLOB") || strings.HasSuffix(c.Type, "BINARY") || c.Type == "GEOMETRY" || c.Type == "VECTOR"
}

// reading goes by the driver's names for types, and by what it makes of the binary protocol.
func reading(c sqlrows.Column) sqlrows.Reading {
	switch name := c.Type; {
	case strings.HasSuffix(name, "INT"), name == "YEAR":
		return sqlrows.Integers
	case name == "DECIMAL":
		return sqlrows.Decimals(c.Precision, c.Scale)
	case name == "FLOAT":
		return sqlrows.Of(column.Of(column.Double), sqlrows.AddFloat32)
	case name == "DOUBLE":
		return sqlrows.Doubles
	case name == "BIT":
		return sqlrows.Of(column.Of(column.Integer), addBits)
	case name == "DATE":
		return sqlrows.Of(column.Of(column.Date), addTime)
	case name == "DATETIME", name == "TIMESTAMP":
		return sqlrows.Of(column.Of(column.Timestamp), addTime)
	case name == "JSON":
		return sqlrows.Of(column.Of(column.JSON), addJSON)
	case name == "NULL":
		return sqlrows.Of(column.Type{}, func(v *column.Vector, _ any) string { return sqlrows.Unreadable(v) })
	case isBinary(c):
		return sqlrows.Of(text, sqlrows.AddHex)
	}
	return sqlrows.Of(text, func(v *column.Vector, x []byte) string {
		v.Data = append(v.Data, x...)
		return sqlrows.EndText(v)
	})
}

func addBits(v *column.Vector, bits []byte) string {
	var x column.Int128
	for _, b := range bits {
		x.Lo = x.Lo<<8 | uint64(b)
	}
	if !x.IsInt64() {
		v.Type = column.DecimalOf(column.WideDigits, 0)
	}
	v.AppendExact(x)
	return ""
}

func addTime(v *column.Vector, x []byte) string {
	micros, kind := column.ParseTime(x)
	if kind == column.Null {
		v.AppendNull()
		return "were no date, such as 0000-00-00, and are null"
	}
	if v.Type.Kind == column.Date {
		micros /= column.MicrosPerDay
	}
	v.AppendInt(micros)
	return ""
}

func addJSON(v *column.Vector, x []byte) string {
	out := bytes.NewBuffer(v.Data)
	if json.Compact(out, x) != nil {
		return sqlrows.Unreadable(v)
	}
	v.Data = out.Bytes()
	return sqlrows.EndText(v)
}

// canOrder leaves out ENUM and SET, which sort by their numbers and compare by their names.
func canOrder(c sqlrows.Column) bool {
	return !slices.Contains([]string{"ENUM", "SET", "JSON", "GEOMETRY", "VECTOR"}, c.Type)
}

func from(key string, c sqlrows.Column, bound connectors.Bound) (string, driver.Value) {
	whole, err := strconv.ParseInt(bound.Text, 10, 64)
	switch {
	case column.Of(bound.Kind).IsTime():
		if bound.Time.Year() < 1 {
			return "", nil
		}
		// A zero date arrives as null, so it is asked for as nulls are: with a value that the type
		// can hold, or no index is used.
		lowest := "0001-01-01"
		if c.Type == "TIMESTAMP" {
			lowest = "1970-01-01 00:00:01"
		}
		return key + " >= ? OR " + key + " < '" + lowest + "'", bound.Time.Format(time.DateTime)
	case isBinary(c):
		return key + " >= UNHEX(?)", strings.TrimPrefix(bound.Text, `\x`)
	case c.Type == "FLOAT":
		// The stored value may lie just below its shortest decimal form.
		x, _ := strconv.ParseFloat(bound.Text, 32)
		return key + " >= ?", x
	case c.Type == "DOUBLE":
		x, _ := strconv.ParseFloat(bound.Text, 64)
		return key + " >= ?", x
	case c.Type == "YEAR" && whole < 100: // which would be taken for a year of two digits
		return "", nil
	case bound.Kind == column.Integer && err == nil:
		return key + " >= ?", whole
	case bound.Kind == column.Integer:
		return key + " >= CAST(? AS DECIMAL(65, 0))", bound.Text
	case c.Type == "DECIMAL":
		return key + " >= CAST(? AS DECIMAL(65, " + strconv.Itoa(c.Scale) + "))", bound.Text
	}
	return key + " >= ?", bound.Text
}
