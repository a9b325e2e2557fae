package sqlserver

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/sqlrows"
	"sluice/internal/column"
)

var text = column.Of(column.Text)

// reading goes by the driver's names for types. To it, a rowversion is BINARY.
func reading(c sqlrows.Column) sqlrows.Reading {
	switch c.Type {
	case "TINYINT", "SMALLINT", "INT", "BIGINT":
		return sqlrows.Integers
	case "BIT":
		return sqlrows.Of(column.Of(column.Boolean), addBit)
	case "DECIMAL":
		return sqlrows.Decimals(c.Precision, c.Scale)
	case "MONEY":
		return sqlrows.Decimals(19, 4)
	case "SMALLMONEY":
		return sqlrows.Decimals(10, 4)
	case "FLOAT":
		return sqlrows.Doubles
	case "REAL":
		return sqlrows.Reading{Type: column.Of(column.Double), Add: addReal}
	case "DATE":
		return sqlrows.Of(column.Of(column.Date), addTime)
	case "SMALLDATETIME", "DATETIME", "DATETIME2", "DATETIMEOFFSET":
		return sqlrows.Of(column.Of(column.Timestamp), addTime)
	case "TIME":
		return sqlrows.Of(text, func(v *column.Vector, x time.Time) string {
			v.Data = x.AppendFormat(v.Data, "15:04:05.9999999")
			return sqlrows.EndText(v)
		})
	case "UNIQUEIDENTIFIER":
		return sqlrows.Of(text, addGUID)
	case "SQL_VARIANT":
		return sqlrows.Reading{Type: text, Add: addAny, Select: plainVariant}
	}
	return sqlrows.Reading{Type: text, Add: addAny}
}

func addBit(v *column.Vector, x bool) string {
	if x {
		v.AppendInt(1)
	} else {
		v.AppendInt(0)
	}
	return ""
}

// addReal takes both, as the driver gives float64 for a column that may be null.
func addReal(v *column.Vector, value driver.Value) string {
	switch x := value.(type) {
	case float32:
		return sqlrows.AddFloat32(v, x)
	case float64:
		return sqlrows.AddFloat32(v, float32(x))
	}
	return sqlrows.Unreadable(v)
}

func addTime(v *column.Vector, x time.Time) (loss string) {
	micros := x.UnixMicro()
	if v.Type.Kind == column.Date {
		micros /= column.MicrosPerDay
	}
	if v.AppendInt(micros); x.Nanosecond()%1000 != 0 {
		return "had a seventh decimal of a second, which was cut"
	}
	return ""
}

// addGUID writes capitals, as SQL Server does.
func addGUID(v *column.Vector, x []byte) string {
	const digits = "0123456789ABCDEF"
	for i, b := range x {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			v.Data = append(v.Data, '-')
		}
		v.Data = append(v.Data, digits[b>>4], digits[b&15])
	}
	return sqlrows.EndText(v)
}

func addAny(v *column.Vector, value driver.Value) string {
	switch x := value.(type) {
	case string:
		v.Data = append(v.Data, x...)
	case []byte:
		return sqlrows.AddHex(v, x)
	case time.Time:
		v.Data = x.UTC().AppendFormat(v.Data, time.RFC3339Nano)
	default:
		v.Data = fmt.Append(v.Data, x)
	}
	return sqlrows.EndText(v)
}

// plainVariant has the server write out the values whose type the driver would not let us tell:
// it gives a decimal, money and a GUID as it does binary, and a date or a time as it does a timestamp.
func plainVariant(name string) string {
	out := "CASE CAST(SQL_VARIANT_PROPERTY(" + name + ", 'BaseType') AS sysname)"
	for _, c := range [][2]string{
		{"decimal"}, {"numeric"}, {"uniqueidentifier"}, {"money", "decimal(19, 4)"}, {"smallmoney", "decimal(19, 4)"}, {"date", "date"}, {"time", "time"},
	} {
		value := name
		if c[1] != "" {
			value = "CAST(" + name + " AS " + c[1] + ")"
		}
		out += " WHEN '" + c[0] + "' THEN CAST(CAST(" + value + " AS nvarchar(64)) AS sql_variant)"
	}
	return out + " ELSE " + name + " END"
}

func canOrder(c sqlrows.Column) bool {
	return !slices.Contains([]string{"XML", "TEXT", "NTEXT", "IMAGE", "SQL_VARIANT", "GEOMETRY", "GEOGRAPHY", "HIERARCHYID"}, c.Type)
}

var firstYears = map[string]int{"DATE": 1, "DATETIME2": 1, "DATETIMEOFFSET": 1, "DATETIME": 1753, "SMALLDATETIME": 1900}

// from casts the parameter to the key's type. Otherwise the server would convert the column, and scan.
func from(key string, c sqlrows.Column, bound connectors.Bound) (string, driver.Value) {
	as := func(kind string) string { return key + " >= CAST(@p1 AS " + kind + ")" }
	if first, timed := firstYears[c.Type]; timed {
		if bound.Time.Year() < first {
			return "", nil
		}
		if c.Type == "SMALLDATETIME" { // which would round up
			bound.Time = bound.Time.Truncate(time.Minute)
		}
		// This spelling is read alike whatever the login's language.
		return as(c.Type), bound.Time.Format("2006-01-02T15:04:05")
	}
	switch digits := len(strings.TrimPrefix(bound.Text, "-")); c.Type {
	case "TINYINT", "SMALLINT", "INT", "BIGINT":
		if whole, err := strconv.ParseInt(bound.Text, 10, 64); err == nil {
			return key + " >= @p1", whole
		}
	case "DECIMAL":
		if digits <= c.Precision-c.Scale {
			return as(fmt.Sprintf("DECIMAL(%d, %d)", c.Precision, c.Scale)), bound.Text
		}
	case "MONEY", "SMALLMONEY":
		if digits < 15 {
			return as("MONEY"), bound.Text
		}
	case "FLOAT", "REAL":
		x, _ := strconv.ParseFloat(bound.Text, 64)
		return as(c.Type), x
	case "BINARY", "VARBINARY":
		if x, err := hex.DecodeString(strings.TrimPrefix(bound.Text, `\x`)); err == nil {
			return key + " >= @p1", x
		}
	case "CHAR", "VARCHAR":
		return as("VARCHAR(8000)"), bound.Text
	case "TIME", "UNIQUEIDENTIFIER":
		return as(c.Type), bound.Text
	default:
		return key + " >= @p1", bound.Text
	}
	return "", nil
}
