package expr

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken  tokenKind = iota
	wordToken           // a keyword or a bare name
	nameToken           // a name with quotes or dots, which is never a keyword
	stringToken
	numberToken
	symbolToken
)

type token struct {
	kind tokenKind
	text string // without quotes
	key  string // what the grammar matches: a symbol, or a word in lower case
	at   int    // byte offset
}

// Longer symbols come before their prefixes.
var symbols = strings.Fields("->> -> :: || <= >= <> != == // ** + - * / % ^ = < > ( ) ,")

// errorAt puts the place of a byte offset before a cause.
func errorAt(source string, at int, cause error) error {
	return fmt.Errorf("at character %d: %w", utf8.RuneCountInString(source[:at])+1, cause)
}

func lex(source string) ([]token, error) {
	var tokens []token
	for rest := source; ; {
		rest = skipBlank(rest)
		at := len(source) - len(rest)
		if rest == "" {
			return append(tokens, token{at: at}), nil
		}
		t, after, err := scanToken(rest)
		if err != nil {
			return nil, errorAt(source, at, err)
		}
		t.at, rest = at, after
		tokens = append(tokens, t)
	}
}

func skipBlank(s string) string {
	for {
		s = strings.TrimLeftFunc(s, unicode.IsSpace)
		switch {
		case strings.HasPrefix(s, "--"):
			_, s, _ = strings.Cut(s, "\n")
		case strings.HasPrefix(s, "/*") && strings.Contains(s[2:], "*/"):
			_, s, _ = strings.Cut(s[2:], "*/")
		default:
			return s
		}
	}
}

func scanToken(s string) (token, string, error) {
	first, _ := utf8.DecodeRuneInString(s)
	switch {
	case first == '\'':
		text, rest, err := scanQuoted(s)
		return token{kind: stringToken, text: text}, rest, err
	case first == '"' || first == '_' || unicode.IsLetter(first):
		return scanName(s)
	case digitsAt(s, 0) > 0 || first == '.' && digitsAt(s, 1) > 0:
		return scanNumber(s)
	case strings.HasPrefix(s, "/*"):
		return token{}, "", errors.New("the comment is never closed")
	}
	for _, symbol := range symbols {
		if rest, ok := strings.CutPrefix(s, symbol); ok {
			return token{kind: symbolToken, text: symbol, key: symbol}, rest, nil
		}
	}
	return token{}, "", fmt.Errorf("unexpected %q; text goes in single quotes, and odd names in double quotes", first)
}

// scanQuoted reads from an opening quote to its match. A doubled quote stands for itself.
func scanQuoted(s string) (text, rest string, err error) {
	quote := s[:1]
	for end := 1; ; end++ {
		next := strings.Index(s[end:], quote)
		if next < 0 {
			return "", "", fmt.Errorf("the quote %s is never closed", quote)
		}
		if end += next + 1; !strings.HasPrefix(s[end:], quote) {
			return strings.ReplaceAll(s[1:end-1], quote+quote, quote), s[end:], nil
		}
	}
}

// scanName reads parts joined by dots as one name, since flattened JSON has such columns.
func scanName(s string) (token, string, error) {
	var parts []string
	quoted := s[0] == '"'
	for {
		size := wordSize(s)
		part, rest := s[:size], s[size:]
		if size == 0 {
			var err error
			if part, rest, err = scanQuoted(s); err != nil {
				return token{}, "", err
			}
		}
		parts = append(parts, part)
		if next, dot := strings.CutPrefix(rest, "."); dot && (strings.HasPrefix(next, `"`) || wordSize(next) > 0) {
			s = next
			continue
		}
		if quoted || len(parts) > 1 {
			return token{kind: nameToken, text: strings.Join(parts, ".")}, rest, nil
		}
		return token{kind: wordToken, text: part, key: strings.ToLower(part)}, rest, nil
	}
}

func wordSize(s string) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r == '_' || r == '$' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}))
}

func scanNumber(s string) (token, string, error) {
	end := digitsAt(s, 0)
	if strings.HasPrefix(s[end:], ".") {
		end += 1 + digitsAt(s, end+1)
	}
	if end+1 < len(s) && s[end]|0x20 == 'e' {
		start := end + 1
		if s[start] == '+' || s[start] == '-' {
			start++
		}
		if digits := digitsAt(s, start); digits > 0 {
			end = start + digits
		}
	}
	if extra := wordSize(s[end:]); extra > 0 {
		return token{}, "", fmt.Errorf("%q is not a number; a name that starts with a digit goes in double quotes", clip(s[:end+extra]))
	}
	return token{kind: numberToken, text: s[:end]}, s[end:], nil
}

// digitsAt counts the digits that start at s[from].
func digitsAt[T string | []byte](s T, from int) int {
	end := from
	for end < len(s) && s[end]-'0' <= 9 {
		end++
	}
	return end - from
}

// clip shortens text for a message.
func clip(s string) string { return clipTo(s, 60) }

func clipTo(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "…"
}
