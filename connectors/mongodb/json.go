package mongodb

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"sluice/internal/column"
)

var errDamaged = errors.New("the server sent a damaged document")

// writer turns BSON into plain JSON.
type writer struct {
	json   []byte
	losses map[string]int
}

func (w *writer) lose(field []byte, loss string) {
	if w.losses == nil {
		w.losses = map[string]int{}
	}
	w.losses[fmt.Sprintf("values of %q %s", field, loss)]++
}

func (w *writer) null(field []byte, because string) {
	w.lose(field, because+", and are null")
	w.json = append(w.json, "null"...)
}

func (w *writer) text(field, text []byte) {
	if !utf8.Valid(text) {
		w.lose(field, "had bytes that are not UTF-8, which were replaced")
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	w.json = column.AppendQuoted(w.json, text)
}

func (w *writer) document(raw []byte) error { return w.list(nil, raw, "{}") }

// list writes a document or an array. The items of an array go by the name of its field.
func (w *writer) list(field, raw []byte, brackets string) error {
	if len(raw) < 5 {
		return errDamaged
	}
	w.json = append(w.json, brackets[0])
	for rest := raw[4 : len(raw)-1]; len(rest) > 0; {
		name, after, named := bytes.Cut(rest[1:], []byte{0})
		value, after, whole := bsoncore.ReadValue(after, bsoncore.Type(rest[0]))
		if !named || !whole {
			return errDamaged
		}
		if brackets[0] == '{' {
			field = name
			w.text(name, name)
			w.json = append(w.json, ':')
		}
		if err := w.value(field, bson.RawValue{Type: bson.Type(value.Type), Value: value.Data}); err != nil {
			return err
		}
		if rest = after; len(rest) > 0 {
			w.json = append(w.json, ',')
		}
	}
	w.json = append(w.json, brackets[1])
	return nil
}

func (w *writer) value(field []byte, v bson.RawValue) error {
	switch v.Type {
	case bson.TypeString, bson.TypeSymbol, bson.TypeJavaScript:
		w.text(field, stringOf(v))
	case bson.TypeInt32, bson.TypeInt64, bson.TypeDouble, bson.TypeDecimal128:
		var finite bool
		if w.json, finite = appendNumber(w.json, v); !finite {
			w.null(field, "were NaN or infinite")
		}
	case bson.TypeDateTime:
		if at, ok := timeOf(v); ok {
			w.json = append(at.AppendFormat(append(w.json, '"'), time.RFC3339Nano), '"')
		} else {
			w.null(field, "were dates outside the years 0 to 9999")
		}
	case bson.TypeBoolean:
		w.json = strconv.AppendBool(w.json, v.Value[0] != 0)
	case bson.TypeNull, bson.TypeUndefined:
		w.json = append(w.json, "null"...)
	case bson.TypeObjectID:
		w.json = append(hex.AppendEncode(append(w.json, '"'), v.Value), '"')
	case bson.TypeEmbeddedDocument:
		return w.list(field, v.Value, "{}")
	case bson.TypeArray:
		return w.list(field, v.Value, "[]")
	default:
		return w.unusual(field, v)
	}
	return nil
}

func (w *writer) unusual(field []byte, v bson.RawValue) error {
	if subtype, x, ok := v.BinaryOK(); ok && subtype == bson.TypeBinaryUUID && len(x) == 16 {
		w.json = fmt.Appendf(w.json, `"%x-%x-%x-%x-%x"`, x[:4], x[4:6], x[6:8], x[8:10], x[10:])
	} else if ok {
		w.json = append(hex.AppendEncode(append(w.json, `"\\x`...), x), '"')
	} else if seconds, increment, ok := v.TimestampOK(); ok {
		w.json = fmt.Appendf(w.json, `{"t":%d,"i":%d}`, seconds, increment)
	} else if pattern, flags, ok := v.RegexOK(); ok {
		w.text(field, []byte("/"+pattern+"/"+flags))
	} else if collection, id, ok := v.DBPointerOK(); ok {
		return w.document(bsoncore.NewDocumentBuilder().AppendString("$ref", collection).AppendObjectID("$id", id).Build())
	} else if code, scope, ok := v.CodeWithScopeOK(); ok {
		return w.document(bsoncore.NewDocumentBuilder().AppendString("code", code).AppendDocument("scope", scope).Build())
	} else if v.Type == bson.TypeMinKey {
		w.json = append(w.json, `"MinKey"`...)
	} else if v.Type == bson.TypeMaxKey {
		w.json = append(w.json, `"MaxKey"`...)
	} else {
		return errDamaged
	}
	return nil
}

// stringOf leaves out the length before and the zero after.
func stringOf(v bson.RawValue) []byte { return v.Value[4:max(4, len(v.Value)-1)] }

func timeOf(v bson.RawValue) (_ time.Time, writable bool) {
	const first, end = -62167219200_000, 253402300800_000
	millis := v.DateTime()
	return time.UnixMilli(millis).UTC(), first <= millis && millis < end
}

// appendNumber appends nothing for a number that JSON has no way to write.
func appendNumber(dst []byte, v bson.RawValue) (_ []byte, finite bool) {
	switch v.Type {
	case bson.TypeDouble:
		x := v.Double()
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return dst, false
		}
		if size := math.Abs(x); size >= 1e21 || size < 1e-6 && size != 0 {
			return strconv.AppendFloat(dst, x, 'e', -1, 64), true
		}
		return strconv.AppendFloat(dst, x, 'f', -1, 64), true
	case bson.TypeDecimal128:
		x := v.Decimal128()
		if x.IsNaN() || x.IsInf() != 0 {
			return dst, false
		}
		return append(dst, x.String()...), true
	}
	return strconv.AppendInt(dst, v.AsInt64(), 10), true
}
