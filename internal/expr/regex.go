package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"sluice/internal/column"
)

var regexFunctions = map[string]function{
	"regexp_matches":    typed(bindMatches, textType, textType, textType).optional(1),
	"regexp_full_match": typed(bindMatches, textType, textType, textType).optional(1),
	"regexp_extract":    typed(bindExtract, textType, textType, integerType, textType).optional(2),
	"regexp_replace":    typed(bindReplace, textType, textType, textType, textType).optional(1),
}

type regexOptions struct{ ignoreCase, literal, dotAll, global bool }

// optionsOf reads the letters in args[at], if there is such an argument.
func optionsOf(name string, args []*node, at int) (o regexOptions, err error) {
	if at >= len(args) {
		return o, nil
	}
	letters, err := constantText("the options of "+name, args[at])
	for _, letter := range letters {
		switch {
		case letter == 'i' || letter == 'c':
			o.ignoreCase = letter == 'i'
		case strings.ContainsRune("smnp", letter):
			o.dotAll = letter == 's'
		case letter == 'l':
			o.literal = true
		case letter == 'g' && name == "regexp_replace":
			o.global = true
		default:
			return o, fmt.Errorf("%s has no option %q", name, letter)
		}
	}
	return o, err
}

func (o regexOptions) compile(pattern string) (*regexp.Regexp, error) {
	if o.literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	if o.ignoreCase {
		pattern = "(?i)" + pattern
	}
	if o.dotAll {
		pattern = "(?s)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, errors.New(clipTo(err.Error(), 200))
	}
	return re, nil
}

func bindMatches(name string, args []*node) (*node, error) {
	o, err := optionsOf(name, args, 2)
	if err != nil {
		return nil, err
	}
	full := name == "regexp_full_match"
	patternOf, err := prepare(args, 1, func(pattern string) (*regexp.Regexp, error) {
		re, err := o.compile(pattern)
		if err != nil || !full {
			return re, err
		}
		return regexOptions{}.compile(`\A(?:` + re.String() + `)\z`)
	})
	return apply(name, booleanType, intRows(func(r row) (int64, error) {
		re, err := patternOf(r)
		return bit(err == nil && re.Match(r.text(0))), err
	}), args...), err
}

// regexRows binds a function that makes text or JSON from a pattern in its second argument.
func regexRows(name string, t column.Type, args []*node, optionsAt int,
	f func(dst []byte, r row, re *regexp.Regexp, o regexOptions) ([]byte, error),
) (*node, error) {
	o, err := optionsOf(name, args, optionsAt)
	if err != nil {
		return nil, err
	}
	patternOf, err := prepare(args, 1, o.compile)
	return apply(name, t, textRows(func(dst []byte, r row) ([]byte, error) {
		re, err := patternOf(r)
		if err != nil {
			return nil, err
		}
		return f(dst, r, re, o)
	}), args...), err
}

var errGroup = errors.New("the pattern has no such group")

func bindExtract(name string, args []*node) (*node, error) {
	return regexRows(name, textType, args, 3, func(dst []byte, r row, re *regexp.Regexp, _ regexOptions) ([]byte, error) {
		switch {
		case !r.has(2) || r.int(2) == 0:
			return append(dst, re.Find(r.text(0))...), nil
		case r.int(2) < 0:
			return nil, errGroup
		}
		return appendGroup(dst, r.text(0), re.FindSubmatchIndex(r.text(0)), r.int(2)), nil
	})
}

func appendGroup(dst, text []byte, match []int, group int64) []byte {
	if group >= int64(len(match)/2) || match[2*group] < 0 {
		return dst
	}
	return append(dst, text[match[2*group]:match[2*group+1]]...)
}

var errBackslash = errors.New(`in the replacement, \ must be followed by a digit or another \`)

func bindReplace(name string, args []*node) (*node, error) {
	return regexRows(name, textType, args, 3, func(dst []byte, r row, re *regexp.Regexp, o regexOptions) ([]byte, error) {
		text, with, start, done := r.text(0), r.text(2), len(dst), 0
		for _, match := range re.FindAllSubmatchIndex(text, 1-2*int(bit(o.global))) {
			dst, done = append(dst, text[done:match[0]]...), match[1]
			for i := 0; i < len(with); i++ {
				switch {
				case with[i] != '\\':
					dst = append(dst, with[i])
				case i+1 < len(with) && with[i+1] == '\\':
					dst, i = append(dst, '\\'), i+1
				case digitsAt(with, i+1) == 0:
					return nil, errBackslash
				case int(with[i+1]-'0') > re.NumSubexp():
					return nil, errGroup
				default:
					dst, i = appendGroup(dst, text, match, int64(with[i+1]-'0')), i+1
				}
				if len(dst)-start > maxText {
					return nil, errTooLong
				}
			}
		}
		return append(dst, text[done:]...), nil
	})
}
