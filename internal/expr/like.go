package expr

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// Bytes that UTF-8 never uses stand for the wildcards.
const (
	anyRun  = 0xff
	anyRune = 0xfe
)

type likePattern struct {
	marks []byte
	parts [][]byte // what lies between the runs; nil if the pattern has an anyRune
}

var bindLike = typed(func(name string, args []*node) (*node, error) {
	if name == "ilike" {
		for i, arg := range args {
			args[i] = apply(name, textType, lowerKernel, arg)
		}
	}
	escape := rune(-1)
	if len(args) > 2 {
		text, err := constantText("ESCAPE", args[2])
		if err != nil {
			return nil, err
		}
		if utf8.RuneCountInString(text) > 1 {
			return nil, errors.New("ESCAPE takes a single character")
		}
		for _, r := range text {
			escape = r
		}
	}
	patternOf, err := prepare(args, 1, func(text string) (likePattern, error) { return parseLike(text, escape) })
	return apply(name, booleanType, intRows(func(r row) (int64, error) {
		pattern, err := patternOf(r)
		return bit(err == nil && pattern.matches(r.text(0))), err
	}), args...), err
}, textType, textType, textType).bind

func parseLike(text string, escape rune) (likePattern, error) {
	var p likePattern
	escaped := false
	for _, r := range text {
		switch {
		case escaped:
			p.marks, escaped = utf8.AppendRune(p.marks, r), false
		case r == escape:
			escaped = true
		case r == '%':
			p.marks = append(p.marks, anyRun)
		case r == '_':
			p.marks = append(p.marks, anyRune)
		default:
			p.marks = utf8.AppendRune(p.marks, r)
		}
	}
	if escaped {
		return p, errors.New("the pattern ends with its escape character")
	}
	if bytes.IndexByte(p.marks, anyRune) < 0 {
		p.parts = bytes.Split(p.marks, []byte{anyRun})
	}
	return p, nil
}

func (p likePattern) matches(text []byte) bool {
	switch len(p.parts) {
	case 0:
		return p.matchesMarks(text)
	case 1:
		return bytes.Equal(text, p.marks)
	}
	last := len(p.parts) - 1
	text, ok := bytes.CutPrefix(text, p.parts[0])
	for i := 1; i < last && ok; i++ {
		_, text, ok = bytes.Cut(text, p.parts[i])
	}
	return ok && bytes.HasSuffix(text, p.parts[last])
}

// matchesMarks only ever goes back to the latest run, so it takes at most text × pattern steps.
func (p likePattern) matchesMarks(text []byte) bool {
	at, mark, retryAt, retryMark := 0, 0, 0, -1
	for at < len(text) {
		more := mark < len(p.marks)
		switch {
		case more && p.marks[mark] == anyRun:
			mark++
			retryAt, retryMark = at, mark
		case more && p.marks[mark] == anyRune:
			at, mark = at+runeOffset(text[at:], 1), mark+1
		case more && p.marks[mark] == text[at]:
			at, mark = at+1, mark+1
		case retryMark < 0:
			return false
		default:
			retryAt += runeOffset(text[retryAt:], 1)
			at, mark = retryAt, retryMark
		}
	}
	for mark < len(p.marks) && p.marks[mark] == anyRun {
		mark++
	}
	return mark == len(p.marks)
}
