package ingest

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func hexEscape(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(code), err == nil
}

// unescape decodes a checked string in place, and returns its new length.
func unescape(text []byte) int {
	out, rest := text[:0], text
	for {
		plain := bytes.IndexByte(rest, '\\')
		if plain < 0 {
			return len(append(out, rest...))
		}
		out, rest = append(out, rest[:plain]...), rest[plain:]
		r, isCode := hexEscape(rest)
		if !isCode {
			out, rest = append(out, shortEscapes[rest[1]]), rest[2:]
			continue
		}
		rest = rest[6:]
		if low, _ := hexEscape(rest); utf16.DecodeRune(r, low) != utf8.RuneError {
			r, rest = utf16.DecodeRune(r, low), rest[6:]
		}
		out = utf8.AppendRune(out, r)
	}
}

// compact removes the white space between the tokens of a checked value, in place, and returns its new length.
func compact(value []byte) int {
	n := 0
	for i := 0; i < len(value); i++ {
		if c := value[i]; c == '"' {
			end := stringEnd(value, i)
			n, i = n+copy(value[n:], value[i:end+1]), end
		} else if c > ' ' {
			value[n] = c
			n++
		}
	}
	return n
}

// stringEnd returns the place of the quote that closes the string opened at open, or at least len(data).
func stringEnd(data []byte, open int) int {
	at := nextOf(data, open+1, '"', '\\')
	for at < len(data) && data[at] == '\\' {
		at = nextOf(data, at+2, '"', '\\')
	}
	return at
}
