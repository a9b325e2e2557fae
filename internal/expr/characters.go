package expr

import (
	"errors"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var characterFunctions = map[string]function{
	"ascii":         firstCodePoint(0),
	"unicode":       firstCodePoint(-1),
	"chr":           plain(textType, textRows(appendCharacter), integerType),
	"translate":     plain(textType, textRows(appendTranslated), textType, textType, textType),
	"strip_accents": plain(textType, textRows(appendUnaccented), textType),
}

func firstCodePoint(ifEmpty int64) function {
	return plain(integerType, intRows(func(r row) (int64, error) {
		if c, size := utf8.DecodeRune(r.text(0)); size > 0 {
			return int64(c), nil
		}
		return ifEmpty, nil
	}), textType)
}

var errCodePoint = errors.New("there is no such character")

func appendCharacter(dst []byte, r row) ([]byte, error) {
	if code := r.int(0); code < 0 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
		return nil, errCodePoint
	}
	return utf8.AppendRune(dst, rune(r.int(0))), nil
}

// appendTranslated drops the characters that have no counterpart.
func appendTranslated(dst []byte, r row) ([]byte, error) {
	from, to := []rune(string(r.text(1))), []rune(string(r.text(2)))
	for _, c := range string(r.text(0)) {
		if at := slices.Index(from, c); at < 0 {
			dst = utf8.AppendRune(dst, c)
		} else if at < len(to) {
			dst = utf8.AppendRune(dst, to[at])
		}
	}
	return dst, nil
}

func appendUnaccented(dst []byte, r row) ([]byte, error) {
	start := len(dst)
	for _, c := range string(norm.NFD.Bytes(r.text(0))) {
		if c < utf8.RuneSelf || !unicode.IsMark(c) {
			dst = utf8.AppendRune(dst, c)
		}
	}
	// Hangul comes apart too, and must be put together again.
	return append(dst[:start], norm.NFC.Bytes(dst[start:])...), nil
}
