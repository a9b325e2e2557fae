package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// layoutItem is a directive such as %Y, or else plain text.
type layoutItem struct {
	verb     byte
	unpadded bool
	text     string
}

// numericVerb is a directive that stands for a number.
type numericVerb struct {
	width int
	of    func(time.Time) int
}

var numericVerbs = map[byte]numericVerb{
	'Y': {4, time.Time.Year},
	'y': {2, func(t time.Time) int { return t.Year() % 100 }},
	'm': {2, dateParts["month"]},
	'd': {2, time.Time.Day},
	'j': {3, time.Time.YearDay},
	'H': {2, time.Time.Hour},
	'I': {2, func(t time.Time) int { return (t.Hour()+11)%12 + 1 }},
	'M': {2, time.Time.Minute},
	'S': {2, time.Time.Second},
	'g': {3, func(t time.Time) int { return t.Nanosecond() / 1e6 }},
	'f': {6, func(t time.Time) int { return t.Nanosecond() / 1e3 }},
	'n': {9, time.Time.Nanosecond},
	'w': {1, dateParts["dayofweek"]},
	'u': {1, dateParts["isodow"]},
	'G': {4, dateParts["isoyear"]},
	'V': {2, dateParts["week"]},
	'U': {2, func(t time.Time) int { return (t.YearDay() + 6 - int(t.Weekday())) / 7 }},
	'W': {2, func(t time.Time) int { return (t.YearDay() + 6 - (int(t.Weekday())+6)%7) / 7 }},
}

// wordVerbs are the other directives, in the layouts of package time.
var wordVerbs = map[byte]string{'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'p': "PM", 'z': "-07"}

var shorthands = strings.NewReplacer("%%", "%%", "%c", "%Y-%m-%d %H:%M:%S", "%x", "%Y-%m-%d", "%X", "%H:%M:%S", "%T", "%H:%M:%S")

func parseLayout(layout string) ([]layoutItem, error) {
	var items []layoutItem
	for rest := shorthands.Replace(layout); ; rest = rest[1:] {
		text, after, found := strings.Cut(rest, "%")
		if text != "" {
			items = append(items, layoutItem{text: text})
		}
		if !found {
			return items, nil
		}
		var item layoutItem
		if rest, item.unpadded = strings.CutPrefix(after, "-"); rest == "" {
			return nil, errors.New("the layout ends with %; write %% for a percent sign")
		}
		switch item.verb = rest[0]; {
		case item.verb == '%':
			item = layoutItem{text: "%"}
		case numericVerbs[item.verb].of == nil && wordVerbs[item.verb] == "":
			return nil, fmt.Errorf("unknown directive %%%.1s in the layout", rest)
		}
		items = append(items, item)
	}
}

// bindStrftime takes the time and the layout in either order.
func bindStrftime(name string, args []*node) (*node, error) {
	if args[0].typ == textType && args[1].typ != textType {
		args[0], args[1] = args[1], args[0]
	}
	return typed(func(name string, args []*node) (*node, error) {
		layoutOf, err := prepare(args, 1, parseLayout)
		return apply(name, textType, textRows(func(dst []byte, r row) ([]byte, error) {
			layout, err := layoutOf(r)
			t := timeOf(r.int(0))
			for _, item := range layout {
				dst = item.appendTo(dst, t)
			}
			return dst, err
		}), args...), err
	}, timestampType, textType).bind(name, args)
}

func (item layoutItem) appendTo(dst []byte, t time.Time) []byte {
	if item.verb == 0 {
		return append(dst, item.text...)
	}
	verb, numeric := numericVerbs[item.verb]
	if !numeric {
		return t.AppendFormat(dst, wordVerbs[item.verb])
	}
	var buf [20]byte
	digits := strconv.AppendInt(buf[:0], int64(verb.of(t)), 10)
	for i := len(digits); i < verb.width && !item.unpadded; i++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
