package parquetfile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

// converter appends a value, given its plain bytes.
type converter func(v *column.Vector, raw []byte) error

var (
	text      = column.Of(column.Text)
	double    = column.Of(column.Double)
	timestamp = column.Of(column.Timestamp)
)

// conversion returns a nil converter for a type that the format does not allow.
func conversion(e *format.SchemaElement, width int) (column.Type, converter) {
	physical := e.Type.V
	if width <= 0 && physical != format.ByteArray {
		return text, nil
	}
	integer := physical == format.Int32 || physical == format.Int64
	binary := physical == format.ByteArray || physical == format.FixedLenByteArray
	only := func(allowed bool, c converter) converter {
		if allowed {
			return c
		}
		return nil
	}
	switch t := logicalType(e).(type) {
	case *format.NullType:
		return column.Of(column.Null), func(*column.Vector, []byte) error { return damaged("a column of nulls has a value") }
	case *format.StringType, *format.EnumType:
		return text, only(binary, appendString)
	case *format.JsonType:
		return column.Of(column.JSON), only(binary, appendJSON)
	case *format.UUIDType:
		return text, only(width == 16, appendUUID)
	case *format.Float16Type:
		return double, only(width == 2, appendFloat16)
	case *format.DateType:
		return column.Of(column.Date), only(integer, appendDate)
	case *format.TimestampType:
		return timestamp, only(integer, timestamps(t.Unit))
	case *format.TimeType:
		return text, only(integer, timesOfDay(t.Unit))
	case intervalType:
		return text, only(width == 12, appendInterval)
	case *format.DecimalType:
		typ, convert := decimals(int(t.Precision), int(t.Scale), integer)
		return typ, only(integer || binary, convert)
	case *format.IntType:
		if !t.IsSigned && physical == format.Int64 {
			return column.DecimalOf(column.WideDigits, 0), appendUnsigned
		} else if !t.IsSigned {
			return column.Of(column.Integer), only(integer, appendUnsigned)
		}
	}
	switch physical {
	case format.Boolean:
		return column.Of(column.Boolean), func(v *column.Vector, raw []byte) error { v.AppendInt(int64(raw[0] & 1)); return nil }
	case format.Int32, format.Int64:
		return column.Of(column.Integer), func(v *column.Vector, raw []byte) error { v.AppendInt(signed(raw)); return nil }
	case format.Int96:
		return timestamp, appendInt96
	case format.Float:
		return double, appendFloat32
	case format.Double:
		return double, appendFloat64
	}
	return text, appendBinary
}

func unsigned(raw []byte) uint64 {
	if len(raw) == 4 {
		return uint64(binary.LittleEndian.Uint32(raw))
	}
	return binary.LittleEndian.Uint64(raw)
}

func signed(raw []byte) int64 {
	if len(raw) == 4 {
		return int64(int32(unsigned(raw)))
	}
	return int64(unsigned(raw))
}

var errUTF8 = errors.New("the text is not valid UTF-8")

func appendString(v *column.Vector, raw []byte) error {
	if !utf8.Valid(raw) {
		return errUTF8
	}
	v.Data = column.Room(v.Data, len(raw))
	v.AppendBytes(raw)
	return nil
}

func appendBinary(v *column.Vector, raw []byte) error {
	if !utf8.Valid(raw) {
		raw = hex.AppendEncode([]byte(`\x`), raw)
	}
	v.AppendBytes(raw)
	return nil
}

func appendJSON(v *column.Vector, raw []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil {
		return fmt.Errorf("the value is not valid JSON: %w", err)
	}
	return appendString(v, compact.Bytes())
}

func appendUUID(v *column.Vector, raw []byte) error {
	out := make([]byte, 0, 37)
	for _, n := range [...]int{4, 2, 2, 2, 6} {
		out, raw = append(hex.AppendEncode(out, raw[:n]), '-'), raw[n:]
	}
	v.AppendBytes(out[:36])
	return nil
}
