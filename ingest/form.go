package ingest

import (
	"encoding/json"
	"net/url"
	"strings"
	"unicode/utf8"

	"sluice/internal/column"
	"sluice/internal/dataset"
)

// MaxFormValues bounds the memory that reading one form takes.
const MaxFormValues = 100_000

// Form is the fields of a form or a query string, in the order of first appearance.
type Form []FormField

// FormField is a name with all of its values.
type FormField struct {
	Name   string
	Values []string
}

// ParseForm reads urlencoded text. Its error is a *dataset.Refusal.
func ParseForm(text string) (Form, error) {
	if strings.Count(text, "&") >= MaxFormValues {
		return nil, dataset.Refuse("the form has more than %d values", MaxFormValues)
	}
	var form Form
	places := map[string]int{}
	for pair := range strings.SplitSeq(strings.TrimSpace(text), "&") {
		if pair == "" {
			continue
		}
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil {
			return nil, dataset.Refuse("the field %.40q has a %% that starts no escape; write it as %%25", rawName)
		}
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return nil, dataset.Refuse("the field %.40q is not UTF-8", rawName)
		}
		at, seen := places[name]
		if !seen {
			at, places[name], form = len(form), len(form), append(form, FormField{Name: name})
		}
		form[at].Values = append(form[at].Values, value)
	}
	if form == nil {
		return nil, dataset.Refuse("the form has no fields")
	}
	return form, nil
}

// Get returns the first value of a name, and whether there is one.
func (f Form) Get(name string) (string, bool) {
	for _, field := range f {
		if field.Name == name {
			return field.Values[0], true
		}
	}
	return "", false
}

// appendCell appends the field's value: like a CSV field if there is one, and else as a JSON array.
func (f FormField) appendCell(data []byte) ([]byte, column.Cell) {
	if len(f.Values) == 1 {
		return appendCell(data, strings.TrimSpace(f.Values[0]), column.Loose)
	}
	items := make([]any, len(f.Values))
	for i, value := range f.Values {
		if value = strings.TrimSpace(value); isLiteral(value) {
			items[i] = json.RawMessage(value)
		} else if value != "" {
			items[i] = value
		}
	}
	var array strings.Builder
	encoder := json.NewEncoder(&array)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(items) // every item is valid
	return appendCell(data, strings.TrimSpace(array.String()), column.Nested)
}

// isLiteral reports whether text is a JSON number, true or false.
func isLiteral(text string) bool {
	const longestNumber = 38
	s := jsonScanner{data: []byte(text)}
	spelling, _, ok := s.skipScalar()
	return ok && spelling == column.Literal && s.at == len(text) && len(text) <= longestNumber
}

// appendCell gives null for empty text.
func appendCell(data []byte, text string, spelling column.Spelling) ([]byte, column.Cell) {
	if text == "" {
		return data, column.Cell{}
	}
	return append(data, text...), column.NewCell(len(data), len(data)+len(text), spelling)
}
