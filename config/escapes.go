package config

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"sort"
	"strings"
)

// escapeDepth is how many escapings, one over another, are seen through: an HTML page quoted in JSON has two.
const escapeDepth = 2

// escaping is a way to spell characters. Servers differ in which ones they escape, so a text is
// unescaped, rather than searched for every spelling of a secret.
type escaping struct {
	pattern *regexp.Regexp
	meaning func(escape string) string
}

var escapings = []escaping{
	{regexp.MustCompile(`\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|["\\/bfnrt])`), func(escape string) (text string) {
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &text)
		return text
	}},
	{regexp.MustCompile(`&#?[[:alnum:]]+;`), html.UnescapeString},
	{regexp.MustCompile(`%[[:xdigit:]]{2}`), func(escape string) string {
		text, _ := url.PathUnescape(escape)
		return text
	}},
}

type stretch struct{ start, end int }

// shift is a place just after an escape, in the plain text and in the escaped one.
type shift struct{ plain, escaped int }

func (e escaping) undo(text string) (string, []shift) {
	var plain strings.Builder
	var shifts []shift
	done := 0
	for _, at := range e.pattern.FindAllStringIndex(text, -1) {
		plain.WriteString(text[done:at[0]])
		plain.WriteString(e.meaning(text[at[0]:at[1]]))
		done = at[1]
		shifts = append(shifts, shift{plain.Len(), done})
	}
	return plain.String() + text[done:], shifts
}

func escapedPlace(shifts []shift, plain int) int {
	n := sort.Search(len(shifts), func(i int) bool { return shifts[i].plain > plain })
	if n == 0 {
		return plain
	}
	return shifts[n-1].escaped + plain - shifts[n-1].plain
}

// findEscaped returns where a text has any of the secrets, under at most depth escapings.
func findEscaped(text string, secrets []string, depth int) (found []stretch) {
	for _, secret := range secrets {
		for done := 0; ; {
			at := strings.Index(text[done:], secret)
			if at < 0 {
				break
			}
			done += at + len(secret)
			found = append(found, stretch{done - len(secret), done})
		}
	}
	if depth == 0 {
		return found
	}
	for _, e := range escapings {
		if plain, shifts := e.undo(text); shifts != nil {
			for _, in := range findEscaped(plain, secrets, depth-1) {
				found = append(found, stretch{escapedPlace(shifts, in.start), min(escapedPlace(shifts, in.end), len(text))})
			}
		}
	}
	return found
}
