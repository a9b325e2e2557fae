// Package parquet stores column vectors as Parquet and reads its own files back.
//
// It builds on parquet-go's encodings and metadata, below that library's value-by-value writer:
// a vector is encoded in one call, and an encoded chunk can move between files untouched.
package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

const wideBytes = 16

func physical(t column.Type) format.Type {
	switch {
	case t.Kind == column.Boolean:
		return format.Boolean
	case t.Kind == column.Null, t.Kind == column.Date:
		return format.Int32
	case t.Kind == column.Double:
		return format.Double
	case t.IsWide():
		return format.FixedLenByteArray
	case t.IsBytes():
		return format.ByteArray
	}
	return format.Int64
}

func element(f column.Field) format.SchemaElement {
	e := format.SchemaElement{Name: f.Name, Type: thrift.New(physical(f.Type)), RepetitionType: thrift.New(format.Optional)}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
	}
	switch f.Type.Kind {
	case column.Null:
		e.LogicalType.Value = &format.NullType{}
	case column.Decimal:
		scale, precision := int32(f.Type.Scale), int32(f.Type.Precision)
		annotate(&format.DecimalType{Scale: scale, Precision: precision}, deprecated.Decimal)
		e.Scale, e.Precision = thrift.New(scale), thrift.New(precision)
		if f.Type.IsWide() {
			e.TypeLength = thrift.New[int32](wideBytes)
		}
	case column.Date:
		annotate(&format.DateType{}, deprecated.Date)
	case column.Timestamp:
		micros := format.TimeUnit{Value: &format.MicroSeconds{}}
		annotate(&format.TimestampType{IsAdjustedToUTC: true, Unit: micros}, deprecated.TimestampMicros)
	case column.Text:
		annotate(&format.StringType{}, deprecated.UTF8)
	case column.JSON:
		annotate(&format.JsonType{}, deprecated.Json)
	}
	return e
}

func typeOf(e format.SchemaElement) (column.Type, error) {
	switch logical := e.LogicalType.Value.(type) {
	case *format.NullType:
		return column.Of(column.Null), nil
	case *format.DecimalType:
		return column.DecimalOf(int(logical.Precision), int(logical.Scale)), nil
	case *format.DateType:
		return column.Of(column.Date), nil
	case *format.TimestampType:
		return column.Of(column.Timestamp), nil
	case *format.StringType:
		return column.Of(column.Text), nil
	case *format.JsonType:
		return column.Of(column.JSON), nil
	}
	for _, k := range []column.Kind{column.Boolean, column.Integer, column.Double, column.Binary} {
		if physical(column.Of(k)) == e.Type.V {
			return column.Of(k), nil
		}
	}
	return column.Type{}, fmt.Errorf("column %q has the unexpected type %v", e.Name, e.Type.V)
}
