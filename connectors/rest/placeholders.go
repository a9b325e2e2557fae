package rest

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/internal/column"
)

const watermarkMark = "${watermark}"

var (
	placeholder = regexp.MustCompile(`\$\{[A-Za-z_]+\}`)
	wholeNumber = regexp.MustCompile(`^(0|-?[1-9]\d*)$`)
	// positionMarks all stand for where the paging has got to.
	positionMarks = []string{"${cursor}", "${offset}", "${page}"}
)

func isPosition(text string) bool {
	return slices.ContainsFunc(positionMarks, func(mark string) bool { return strings.Contains(text, mark) })
}

// value has no text while there is none.
type value struct {
	text   string
	number bool
}

func guessed(text string) value { return value{text, wholeNumber.MatchString(text)} }

type values struct{ watermark, position value }

func watermarkOf(s Source, from *connectors.Bound) value {
	switch {
	case from == nil:
		return guessed(s.Initial)
	case s.Spell != nil:
		return value{text: s.Spell(*from)}
	}
	return value{from.Before, from.Kind == column.Integer}
}

func (v values) of(mark string) value {
	if mark == watermarkMark {
		return v.watermark
	}
	return v.position
}

// fill reports false if a placeholder has no value yet.
func (v values) fill(text string) (_ string, ok bool) {
	ok = true
	text = placeholder.ReplaceAllStringFunc(text, func(mark string) string {
		ok = ok && v.of(mark).text != ""
		return v.of(mark).text
	})
	return text, ok
}

// fillJSON leaves out the strings that cannot be filled. One that is only the placeholder of a number becomes that.
func (v values) fillJSON(node any) (_ any, ok bool) {
	switch node := node.(type) {
	case string:
		if node != "" && placeholder.FindString(node) == node && v.of(node).number {
			return json.Number(v.of(node).text), true
		}
		return v.fill(node)
	case map[string]any:
		for name, member := range node {
			if node[name], ok = v.fillJSON(member); !ok {
				delete(node, name)
			}
		}
	case []any:
		kept := node[:0]
		for _, item := range node {
			if item, ok = v.fillJSON(item); ok {
				kept = append(kept, item)
			}
		}
		return kept, true
	}
	return node, true
}
