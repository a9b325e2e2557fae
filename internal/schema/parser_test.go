package schema

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/config"
)

const stranger = "zzzzzzzz"

var hint = regexp.MustCompile(`unknown (?:key|value) "` + stranger + `"; expected one of (.*?)(?: and (\d+) more)?(?:\n|$)`)

// TestSchemaHasWhatTheParserHas asks the parser, at each place in a document, which words it takes there.
func TestSchemaHasWhatTheParserHas(t *testing.T) {
	root := builtinSchema()
	// The parser leaves the rest of these to a connector.
	dataset := root.Properties["datasets"].AdditionalProperties
	wantKeys(t, dataset.Properties["source"], config.SourceKeys)
	wantKeys(t, root.Properties["subscriptions"].AdditionalProperties, config.SubscriptionKeys)
	dataset.Properties["source"], root.Properties["connections"] = &node{}, &node{}
	compareAt(t, "%s", root)
}

func wantKeys(t *testing.T, n *node, keys []string) {
	for _, key := range keys {
		if n.Properties[key] == nil {
			t.Errorf("the schema lacks %q", key)
		}
	}
}

// compareAt takes a place as a document with %s in it.
func compareAt(t *testing.T, place string, n *node) {
	if n == nil {
		return
	}
	inside := func(part string) string { return fmt.Sprintf(place, part) }
	for _, shape := range n.AnyOf {
		compareAt(t, place, shape)
	}
	compareAt(t, inside("[%s]"), n.Items)
	if n.Properties == nil {
		compareAt(t, inside("{a: %s}"), n.AdditionalProperties)
	} else if !strings.HasPrefix(place, "{subscriptions:") {
		compareWords(t, inside("{%s: 1}"), slices.Collect(maps.Keys(n.Properties)))
	}
	for key, value := range n.Properties {
		if n.Properties["verify"] != nil && key != "verify" {
			key = "verify: hmac, " + key // some keys are read only with it
		}
		compareAt(t, inside("{"+key+": %s}"), value)
	}
	var words []string
	for _, value := range n.Enum {
		// The parser's hint leaves out the singular of a unit.
		if word, ok := value.(string); ok && !slices.Contains(words, word+"s") {
			words = append(words, word)
		}
	}
	if words != nil {
		compareWords(t, place, words)
	} else if n.AnyOf == nil && n.Type != "array" && hint.MatchString(complaint(place, stranger)) {
		t.Errorf("%s: the parser has choices, and the schema none", place)
	}
}

func complaint(place, word string) string {
	_, err := config.Parse(fmt.Appendf(nil, place, word))
	return fmt.Sprint(err)
}

// compareWords counts as well, since a hint lists only the first few.
func compareWords(t *testing.T, place string, words []string) {
	found := hint.FindStringSubmatch(complaint(place, stranger))
	if found == nil {
		t.Errorf("%s: the parser gives no choices: %s", place, complaint(place, stranger))
		return
	}
	if more, _ := strconv.Atoi(found[2]); len(strings.Split(found[1], ", "))+more != len(words) {
		t.Errorf("%s: the schema has %v, but the parser says: %s", place, words, found[0])
	}
	for _, word := range words {
		if regexp.MustCompile(`unknown (key|value) "` + word + `"`).MatchString(complaint(place, word)) {
			t.Errorf("%s: the parser lacks %q", place, word)
		}
	}
}
