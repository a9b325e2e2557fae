package expr

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"sluice/internal/column"
)

var (
	splitText  = typed(bindSplit, textType, textType)
	splitRegex = typed(bindSplitRegex, textType, textType, textType).optional(1)
)

// jsonBuilders make JSON. Those that give a list in DuckDB give an array.
var jsonBuilders = map[string]function{
	"string_split": splitText, "str_split": splitText, "split": splitText, "string_to_array": splitText,
	"regexp_split_to_array": splitRegex, "string_split_regex": splitRegex,
	"json_keys":   {1, 2, lookingUp(jsonType, appendKeys)},
	"json_array":  {0, unlimited, bindArray},
	"json_object": {0, unlimited, bindObject},
	"to_json": {1, 1, func(name string, args []*node) (*node, error) {
		return apply(name, jsonType, textRows(appendJSON), args...), nil
	}},
}

func appendJSON(dst []byte, r row) ([]byte, error) { return r.args[0].AppendJSON(dst, r.index(0)), nil }

// composite writes an array or an object. Each item is followed by a mark, and close takes the last one back.
type composite struct {
	out   []byte
	start int
}

func open(dst []byte, bracket byte) composite { return composite{append(dst, bracket), len(dst)} }

func (c *composite) addText(text []byte) { c.out = append(column.AppendQuoted(c.out, text), ',') }

func (c *composite) tooLong() bool { return len(c.out)-c.start > maxText }

func (c *composite) close(bracket byte) ([]byte, error) {
	if c.tooLong() {
		return nil, errTooLong
	}
	return append(bytes.TrimSuffix(c.out, []byte{','}), bracket), nil
}

func appendKeys(dst, value []byte) ([]byte, error) {
	keys := open(dst, '[')
	if firstByte(value) == '{' {
		for name, rest := nextValue(value[1:]); len(name) > 0; name, rest = nextValue(rest) {
			keys.addText(unquote(name))
			_, rest = nextValue(rest)
		}
	}
	return keys.close(']')
}

func bindArray(name string, args []*node) (*node, error) { return compose(name, args, "[]", ",,") }

var errNullKey = errors.New("a key is null")

func bindObject(name string, args []*node) (_ *node, err error) {
	if len(args)%2 != 0 {
		return nil, fmt.Errorf("%s takes a value after each key", name)
	}
	for i := 0; i < len(args); i += 2 {
		if args[i], err = coerce(name, args[i], textType); err != nil {
			return nil, err
		}
	}
	return compose(name, args, "{}", ":,")
}

// compose writes the arguments between two brackets, each followed by one of two marks in turn.
func compose(name string, args []*node, brackets, marks string) (*node, error) {
	if len(args) == 0 {
		return cast(textLiteral(brackets), targetOf(jsonType))
	}
	write := func(dst []byte, r row) ([]byte, error) {
		c := open(dst, brackets[0])
		for arg := 0; r.has(arg) && !c.tooLong(); arg++ {
			mark := marks[arg%2]
			if mark == ':' && r.isNull(arg) {
				return nil, errNullKey
			}
			c.out = append(r.args[arg].AppendJSON(c.out, r.index(arg)), mark)
		}
		return c.close(brackets[1])
	}
	return applyToNulls(name, jsonType, func(args []*column.Vector, n int) (*column.Vector, error) {
		return buildText(args, n, nil, write)
	}, args...), nil
}

// bindSplit leaves the text whole where the separator is null, and parts its characters where that is empty.
func bindSplit(name string, args []*node) (*node, error) {
	write := func(dst []byte, r row) ([]byte, error) {
		parts := open(dst, '[')
		if r.isNull(1) || len(r.text(0)) == 0 {
			parts.addText(r.text(0))
			return parts.close(']')
		}
		for part := range bytes.SplitSeq(r.text(0), r.text(1)) {
			parts.addText(part)
		}
		return parts.close(']')
	}
	return applyToNulls(name, jsonType, func(args []*column.Vector, n int) (*column.Vector, error) {
		return buildText(args, n, nullsOf(args[:1], n), write)
	}, args...), nil
}

func bindSplitRegex(name string, args []*node) (*node, error) {
	return regexRows(name, jsonType, args, 2, func(dst []byte, r row, re *regexp.Regexp, _ regexOptions) ([]byte, error) {
		parts := open(dst, '[')
		if len(r.text(0)) == 0 {
			parts.addText(nil)
			return parts.close(']')
		}
		for _, part := range re.Split(string(r.text(0)), -1) {
			parts.addText([]byte(part))
		}
		return parts.close(']')
	})
}
