package schema

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A node must not be in a schema twice, so each shape is a function.
type (
	node   = jsonschema.Schema
	fields = map[string]*node
)

// The parser reads a scalar as it was written, whatever type YAML would give it, and takes null for absent.
func scalarOr(others ...string) []string {
	return append([]string{"string", "number", "boolean", "null"}, others...)
}

func text(about string) *node { return &node{Description: about, Types: scalarOr()} }

// texts is a list, for which one item may stand.
func texts(about string) *node {
	return &node{Description: about, Types: scalarOr("array"), Items: text("")}
}

func flag(about string) *node {
	return &node{Description: about, Types: []string{"boolean", "string", "null"}, Pattern: `^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])$`}
}

func count(about string, least float64) *node {
	return &node{Description: about, Types: []string{"integer", "string", "null"}, Minimum: &least, Pattern: `^\+?[0-9]+$`}
}

func choice(about string, words ...string) *node {
	n := &node{Description: about}
	for _, word := range words {
		n.Enum = append(n.Enum, word)
	}
	n.Enum = append(n.Enum, nil)
	return n
}

func list(about string, item *node) *node {
	return &node{Description: about, Types: []string{"array", "null"}, Items: item}
}

func either(about string, shapes ...*node) *node { return &node{Description: about, AnyOf: shapes} }

func oneOrMore(about string, item *node) *node {
	return either(about, item, &node{Type: "array", Items: item.CloneSchemas()})
}

// mapping has keys that the user chooses.
func mapping(about string, value *node) *node {
	return &node{Description: about, Types: []string{"object", "null"}, AdditionalProperties: value}
}

// object has only the given keys.
func object(about string, keys fields, required ...string) *node {
	n := &node{Description: about, Type: "object", Properties: keys, Required: required, AdditionalProperties: &node{Not: &node{}}}
	if len(required) == 0 {
		n.Type, n.Types = "", []string{"object", "null"}
	}
	return n
}

// orShort lets the value of one key, which is text or texts, stand for a whole object.
func orShort(key string, n *node) *node {
	short := n.Properties[key].CloneSchemas()
	n.Type, n.Types, n.Items = "", slices.Concat(short.Types, []string{"object"}), short.Items
	return n
}

// step is an object with exactly one of the keys.
func step(kinds fields) *node {
	n := object("", kinds)
	n.Type, n.Types, n.MinProperties, n.MaxProperties = "object", nil, new(1), new(1)
	return n
}

const namePattern = `^[A-Za-z0-9_-]{1,64}$`

// reference names a table or a connection.
func reference(about string) *node {
	return &node{Description: about, Types: scalarOr(), Pattern: namePattern}
}

func named(about string, definition *node) *node {
	n := mapping(about, definition)
	n.PropertyNames = &node{Pattern: namePattern}
	return n
}
