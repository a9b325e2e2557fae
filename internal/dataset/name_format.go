package dataset

import (
	"strings"
	"unicode"
)

// nameFormats join the words of a name, which are in lower case.
var nameFormats = map[string]func(words []string) string{
	"snake_case": func(words []string) string { return strings.Join(words, "_") },
	"camelCase":  func(words []string) string { return words[0] + strings.Join(capitalized(words[1:]), "") },
	"Title Case": func(words []string) string { return strings.Join(capitalized(words), " ") },
}

func capitalized(words []string) []string {
	out := make([]string, len(words))
	for i, word := range words {
		letters := []rune(word)
		letters[0] = unicode.ToTitle(letters[0])
		out[i] = string(letters)
	}
	return out
}

// wordsOf splits a name at spaces, punctuation and changes of case.
func wordsOf(name string) (words []string) {
	for _, run := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }) {
		letters, start := []rune(run), 0
		for i := 1; i < len(letters); i++ {
			// The last capital of HTTPServer starts a word, but not that of IDs.
			leads := i+1 < len(letters) && unicode.IsLower(letters[i+1]) && string(letters[i+1:]) != "s"
			if unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || leads) {
				words, start = append(words, strings.ToLower(string(letters[start:i]))), i
			}
		}
		words = append(words, strings.ToLower(string(letters[start:])))
	}
	return words
}
