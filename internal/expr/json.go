package expr

import (
	"bytes"
	"encoding/json"

	"sluice/internal/column"
)

var jsonFunctions = map[string]function{
	"json_extract":        {2, 2, lookingUp(jsonType, appendCompact)},
	"json_extract_string": {2, 2, lookingUp(textType, appendJSONText)},
	"json_type":           {1, 2, lookingUp(textType, appendJSONType)},
	"json_array_length":   {1, 2, bindArrayLength},
	"json_valid":          plain(booleanType, intRows(func(r row) (int64, error) { return bit(json.Valid(r.text(0))), nil }), textType),
}

// locate types a document and its optional path, and returns a way to find a row's value.
func locate(name string, args []*node) (find func(row) ([]byte, error), err error) {
	if args[0], err = coerce(name, args[0], jsonType); err != nil {
		return nil, err
	}
	if len(args) == 1 {
		return func(r row) ([]byte, error) { return bytes.TrimSpace(r.text(0)), nil }, nil
	}
	if args[1].typ.IsNumber() {
		args[1], err = coerce(name, args[1], integerType)
		return func(r row) ([]byte, error) {
			return follow(r.text(0), []pathStep{{index: r.int(1), inArray: true}})
		}, err
	}
	if args[1], err = coerce(name, args[1], textType); err != nil {
		return nil, err
	}
	pathOf, err := prepare(args, 1, parsePath)
	return func(r row) ([]byte, error) {
		path, err := pathOf(r)
		if err != nil {
			return nil, err
		}
		return follow(r.text(0), path)
	}, err
}

func lookingUp(t column.Type, write func(dst, value []byte) ([]byte, error)) bindFunc {
	return func(name string, args []*node) (*node, error) {
		find, err := locate(name, args)
		if err != nil {
			return nil, err
		}
		return apply(name, t, textRows(func(dst []byte, r row) ([]byte, error) {
			value, err := find(r)
			if err != nil {
				return nil, err
			}
			return write(dst, value)
		}), args...), nil
	}
}

func bindArrayLength(name string, args []*node) (*node, error) {
	find, err := locate(name, args)
	if err != nil {
		return nil, err
	}
	return apply(name, integerType, intRows(func(r row) (int64, error) {
		value, err := find(r)
		return arrayLength(value), err
	}), args...), nil
}

func appendJSONText(dst, value []byte) ([]byte, error) {
	switch firstByte(value) {
	case 'n':
		return nil, errNull
	case '{', '[':
		return appendCompact(dst, value)
	}
	if n, ok := parseNumber(value); ok {
		return column.AppendDecimal(dst, n.value, n.scale), nil
	}
	return append(dst, unquote(value)...), nil
}

var jsonTypeNames = map[byte]string{'{': "OBJECT", '[': "ARRAY", '"': "VARCHAR", 't': "BOOLEAN", 'f': "BOOLEAN", 'n': "NULL"}

func appendJSONType(dst, value []byte) ([]byte, error) {
	name, known := jsonTypeNames[firstByte(value)]
	if !known {
		n, ok := parseNumber(value)
		switch whole := ok && !bytes.ContainsAny(value, ".eE"); {
		case whole && value[0] != '-' && n.value.Hi == 0:
			name = "UBIGINT"
		case whole && n.value.IsInt64():
			name = "BIGINT"
		default:
			name = "DOUBLE"
		}
	}
	return append(dst, name...), nil
}
