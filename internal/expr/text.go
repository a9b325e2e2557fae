package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"unicode"
	"unicode/utf8"

	"sluice/internal/column"
)

var (
	lowerKernel = mapRunes(unicode.ToLower)

	lower      = plain(textType, lowerKernel, textType)
	upper      = plain(textType, mapRunes(unicode.ToUpper), textType)
	length     = plain(integerType, intRows(func(r row) (int64, error) { return runeCount(r.text(0)), nil }), textType)
	substring  = plain(textType, slicing(substringOf), textType, integerType, integerType).optional(1)
	position   = plain(integerType, intRows(positionOf), textType, textType)
	startsWith = textTest(bytes.HasPrefix)
	endsWith   = textTest(bytes.HasSuffix)
)

var textFunctions = map[string]function{
	"lower": lower, "lcase": lower,
	"upper": upper, "ucase": upper,
	"length": length, "len": length, "char_length": length,
	"substring": substring, "substr": substring,
	"strpos": position, "instr": position, "position": position,
	"starts_with": startsWith, "prefix": startsWith,
	"ends_with": endsWith, "suffix": endsWith,
	"contains":   textTest(bytes.Contains),
	"trim":       trimming(bytes.TrimFunc),
	"ltrim":      trimming(bytes.TrimLeftFunc),
	"rtrim":      trimming(bytes.TrimRightFunc),
	"left":       plain(textType, slicing(leftOf), textType, integerType),
	"right":      plain(textType, slicing(rightOf), textType, integerType),
	"split_part": plain(textType, slicing(splitPart), textType, textType, integerType),
	"replace":    plain(textType, textRows(appendReplaced), textType, textType, textType),
	"lpad":       padding(true),
	"rpad":       padding(false),
	"repeat":     plain(textType, textRows(appendRepeated), textType, integerType),
	"reverse":    plain(textType, textRows(appendReversed), textType),
	"md5":        plain(textType, textRows(appendMD5), textType),
	"sha256":     plain(textType, textRows(appendSHA256), textType),
	"concat":     {1, unlimited, bindJoin},
	"concat_ws":  {2, unlimited, bindJoin},
}

func runeCount(text []byte) int64 { return int64(utf8.RuneCount(text)) }

// runeOffset returns where the first n characters end.
func runeOffset(text []byte, n int64) int {
	at := 0
	for ; n > 0 && at < len(text); n-- {
		at++
		for at < len(text) && !utf8.RuneStart(text[at]) {
			at++
		}
	}
	return at
}

func mapRunes(f func(rune) rune) kernel {
	var ascii [utf8.RuneSelf]byte
	for c := range ascii {
		ascii[c] = byte(f(rune(c)))
	}
	return textRows(func(dst []byte, r row) ([]byte, error) {
		for text := r.text(0); len(text) > 0; {
			if text[0] < utf8.RuneSelf {
				dst, text = append(dst, ascii[text[0]]), text[1:]
				continue
			}
			c, size := utf8.DecodeRune(text)
			dst, text = utf8.AppendRune(dst, f(c)), text[size:]
		}
		return dst, nil
	})
}

func textTest(test func(text, part []byte) bool) function {
	return plain(booleanType, intRows(func(r row) (int64, error) { return bit(test(r.text(0), r.text(1))), nil }), textType, textType)
}

// slicing is a kernel for a function that returns a part of its argument.
func slicing(f func(row) []byte) kernel {
	return textRows(func(dst []byte, r row) ([]byte, error) { return append(dst, f(r)...), nil })
}

func trimming(trim func([]byte, func(rune) bool) []byte) function {
	isSpace := func(c rune) bool { return c == ' ' || c >= utf8.RuneSelf && unicode.Is(unicode.Zs, c) }
	return plain(textType, slicing(func(r row) []byte {
		if !r.has(1) {
			return trim(r.text(0), isSpace)
		}
		return trim(r.text(0), func(c rune) bool { return bytes.ContainsRune(r.text(1), c) })
	}), textType, textType).optional(1)
}

// bounded keeps sums of positions from wrapping around.
func bounded(n int64) int64 { return min(max(n, -1<<61), 1<<61) }

func substringOf(r row) []byte {
	text, start := r.text(0), bounded(r.int(1))-1
	if start < -1 {
		start = max(start+runeCount(text)+1, 0)
	}
	end := int64(len(text))
	if r.has(2) {
		end = start + bounded(r.int(2))
		start, end = min(start, end), max(start, end)
	}
	text = text[:runeOffset(text, end)]
	return text[runeOffset(text, start):]
}

func leftOf(r row) []byte {
	text, n := r.text(0), r.int(1)
	if n < 0 {
		n += runeCount(text)
	}
	return text[:runeOffset(text, n)]
}

func rightOf(r row) []byte {
	text, skip := r.text(0), -bounded(r.int(1))
	if skip <= 0 {
		skip += runeCount(text)
	}
	return text[runeOffset(text, skip):]
}

func positionOf(r row) (int64, error) {
	at := bytes.Index(r.text(0), r.text(1))
	if at < 0 {
		return 0, nil
	}
	return runeCount(r.text(0)[:at]) + 1, nil
}

func splitPart(r row) []byte {
	text, separator, n := r.text(0), r.text(1), r.int(2)
	if n < 0 && len(separator) == 0 {
		n += runeCount(text) + 1
	} else if n < 0 {
		n += int64(bytes.Count(text, separator)) + 2
	}
	for part := range bytes.SplitSeq(text, separator) {
		if n <= 0 {
			break
		}
		if n--; n == 0 {
			return part
		}
	}
	return nil
}

func appendReplaced(dst []byte, r row) ([]byte, error) {
	text, from, to := r.text(0), r.text(1), r.text(2)
	for start := len(dst); len(from) > 0; {
		before, after, found := bytes.Cut(text, from)
		if !found {
			break
		}
		dst, text = append(append(dst, before...), to...), after
		if len(to) > len(from) && len(dst)-start+len(text) > maxText {
			return nil, errTooLong
		}
	}
	return append(dst, text...), nil
}

var errNoPadding = errors.New("the padding is empty")

func padding(before bool) function {
	return plain(textType, textRows(func(dst []byte, r row) ([]byte, error) {
		text, width, fill := r.text(0), max(r.int(1), 0), r.text(2)
		missing := width - runeCount(text)
		switch {
		case missing <= 0:
			return append(dst, text[:runeOffset(text, width)]...), nil
		case len(fill) == 0:
			return nil, errNoPadding
		}
		times, last := missing/runeCount(fill), fill[:runeOffset(fill, missing%runeCount(fill))]
		if times > maxText || int(times)*len(fill)+len(last)+len(text) > maxText {
			return nil, errTooLong
		}
		if before {
			return append(append(appendTimes(dst, fill, times), last...), text...), nil
		}
		return append(appendTimes(append(dst, text...), fill, times), last...), nil
	}), textType, integerType, textType)
}

func appendRepeated(dst []byte, r row) ([]byte, error) {
	text, times := r.text(0), r.int(1)
	switch {
	case len(text) == 0 || times <= 0:
		return dst, nil
	case times > int64(maxText/len(text)):
		return nil, errTooLong
	}
	return appendTimes(dst, text, times), nil
}

func appendTimes(dst, text []byte, times int64) []byte {
	dst = slices.Grow(dst, len(text)*int(times))
	for range times {
		dst = append(dst, text...)
	}
	return dst
}

// appendReversed keeps accents with their letters.
func appendReversed(dst []byte, r row) ([]byte, error) {
	text := r.text(0)
	for start := len(text); start > 0; {
		c, size := utf8.DecodeLastRune(text[:start])
		if start -= size; start == 0 || c < utf8.RuneSelf || !unicode.IsMark(c) {
			dst, text = append(dst, text[start:]...), text[:start]
		}
	}
	return dst, nil
}

func appendMD5(dst []byte, r row) ([]byte, error) {
	sum := md5.Sum(r.text(0))
	return hex.AppendEncode(dst, sum[:]), nil
}

func appendSHA256(dst []byte, r row) ([]byte, error) {
	sum := sha256.Sum256(r.text(0))
	return hex.AppendEncode(dst, sum[:]), nil
}

// bindJoin binds ||, which is null if a part is, and concat and concat_ws, which pass over nulls.
func bindJoin(name string, args []*node) (*node, error) {
	if err := castAll(args, textType); err != nil {
		return nil, err
	}
	first := int(bit(name == "concat_ws"))
	join := func(dst []byte, r row) ([]byte, error) {
		start, separator := len(dst), []byte(nil)
		for arg := first; r.has(arg); arg++ {
			if r.isNull(arg) {
				continue
			}
			if dst = append(append(dst, separator...), r.text(arg)...); len(dst)-start > maxText {
				return nil, errTooLong
			}
			if first > 0 {
				separator = r.text(0)
			}
		}
		return dst, nil
	}
	if name == "||" {
		return apply(name, textType, textRows(join), args...), nil
	}
	return applyToNulls(name, textType, func(args []*column.Vector, n int) (*column.Vector, error) {
		return buildText(args, n, nullsOf(args[:first], n), join)
	}, args...), nil
}
