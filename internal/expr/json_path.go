package expr

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// pathStep leads into an object by key or into an array by index. A JSON pointer's may do either.
type pathStep struct {
	key               string
	index             int64 // from the end if negative
	inObject, inArray bool
}

var (
	dollarStep     = regexp.MustCompile(`^(?:\."((?:[^"\\]|\\.)*)"|\.([^.\["*][^.\[]*)|\[(?:#?(-\d+)|(\d+))\])`)
	quotedEscapes  = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")
)

// parsePath reads $.a[0], the pointer /a/0, or a single key.
func parsePath(text string) ([]pathStep, error) {
	var path []pathStep
	if rest, ok := strings.CutPrefix(text, "/"); ok {
		for part := range strings.SplitSeq(rest, "/") {
			index, err := strconv.ParseUint(part, 10, 63)
			path = append(path, pathStep{pointerEscapes.Replace(part), int64(index), true, err == nil})
		}
		return path, nil
	}
	rest, ok := strings.CutPrefix(text, "$")
	if !ok {
		return []pathStep{{key: text, inObject: true}}, nil
	}
	for rest != "" {
		match := dollarStep.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("cannot read the JSON path at '%s'; write it like $.items[0].name, without wildcards", clip(rest))
		}
		step := pathStep{key: quotedEscapes.Replace(match[1]) + match[2], inObject: rest[0] == '.', inArray: rest[0] == '['}
		step.index, _ = strconv.ParseInt(match[3]+match[4], 10, 64) // one too large is clamped, and finds nothing
		path, rest = append(path, step), rest[len(match[0]):]
	}
	return path, nil
}

// follow returns the value at the end of path, or errNull. Like the rest of this file it takes
// the JSON to be valid, and so never has to read past what it looks for.
func follow(value []byte, path []pathStep) ([]byte, error) {
	value = bytes.TrimSpace(value)
	for _, step := range path {
		switch {
		case step.inObject && firstByte(value) == '{':
			value = member(value, step.key)
		case step.inArray && firstByte(value) == '[':
			value = element(value, step.index)
		default:
			value = nil
		}
	}
	if len(value) == 0 {
		return nil, errNull
	}
	return value, nil
}

func firstByte(value []byte) byte {
	if len(value) == 0 {
		return 0
	}
	return value[0]
}

func member(object []byte, key string) []byte {
	for name, rest := nextValue(object[1:]); len(name) > 0; name, rest = nextValue(rest) {
		var value []byte
		if value, rest = nextValue(rest); string(unquote(name)) == key {
			return value
		}
	}
	return nil
}

func element(array []byte, index int64) []byte {
	if index < 0 {
		index += arrayLength(array)
	}
	for value, rest := nextValue(array[1:]); len(value) > 0 && index >= 0; value, rest = nextValue(rest) {
		if index--; index < 0 {
			return value
		}
	}
	return nil
}

// arrayLength is 0 for any other value.
func arrayLength(array []byte) (length int64) {
	Elements(array, func([]byte) { length++ })
	return length
}

// Elements calls each for the elements of a valid JSON array. It returns false for any other value.
func Elements(array []byte, each func(element []byte)) bool {
	if firstByte(array) != '[' {
		return false
	}
	for value, rest := nextValue(array[1:]); len(value) > 0; value, rest = nextValue(rest) {
		each(value)
	}
	return true
}

// nextValue returns the next key or value inside an object or array, or nothing at its end.
func nextValue(b []byte) (value, rest []byte) {
	for len(b) > 0 && (b[0] <= ' ' || b[0] == ',' || b[0] == ':') {
		b = b[1:]
	}
	for i, depth := 0, 0; i < len(b); i++ {
		switch c := b[i]; {
		case depth == 0 && (c <= ' ' || c == ',' || c == ']' || c == '}'):
			return b[:i], b[i:]
		case c == '"':
			for i++; i < len(b) && b[i] != '"'; i++ {
				i += int(bit(b[i] == '\\'))
			}
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		default:
			continue
		}
		if depth == 0 && i < len(b) {
			return b[:i+1], b[i+1:]
		}
	}
	return b, nil
}
