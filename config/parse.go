package config

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// MaxBytes is the size of the largest document that Parse reads.
const MaxBytes = 4 << 20

const (
	maxNameLength = 64
	emptyDocument = "the document defines nothing; it needs connections, datasets or views"
)

var (
	nameCharacters = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	looksLikeJSON  = regexp.MustCompile(`^\s*\{\s*"`)
)

// Parse reads a YAML or JSON document strictly. Its error is an Errors.
// It checks each object alone: not that the tables and columns named exist, nor that expressions are sound.
func Parse(data []byte) (Definitions, error) {
	if len(data) > MaxBytes {
		return Definitions{}, Errors{Errorf(0, "the document is larger than %d MiB; apply it in parts", MaxBytes>>20)}
	}
	root, fault := parseDocument(bytes.TrimPrefix(data, []byte("\ufeff")))
	if fault != nil {
		return Definitions{}, Errors{fault}
	}
	defs, err := read(root)
	if err == nil && len(defs.Connections)+len(defs.Datasets)+len(defs.Views)+len(defs.Subscriptions)+len(defs.Exports) == 0 {
		return Definitions{}, Errors{Errorf(0, emptyDocument)}
	}
	return defs, err
}

// parseDocument gives JSON its own parser, since YAML's refuses some of it: surrogate pairs, long keys.
func parseDocument(data []byte) (*yaml.Node, *Error) {
	if utf8.Valid(data) && json.Valid(data) {
		return parseJSON(data, true)
	}
	root, fault := parseYAML(data)
	if fault != nil && looksLikeJSON.Match(data) {
		if jsonFault := jsonSyntaxError(data); jsonFault != nil {
			return nil, jsonFault
		}
	}
	return root, fault
}

func read(root *yaml.Node) (Definitions, error) {
	r := newReader()
	defs := Definitions{
		Connections: map[string]Connection{},
		Datasets:    map[string]Dataset{},
		Views:       map[string]View{},
	}
	top := r.settings(root, "connections", "datasets", "views", "subscriptions", "exports")
	for _, e := range r.in("connections").objects(top.get("connections")) {
		defs.Connections[e.key.Value] = r.in("connection %q", clip(e.key.Value)).connection(e)
	}
	for _, e := range r.in("datasets").objects(top.get("datasets")) {
		defs.Datasets[e.key.Value] = r.in("dataset %q", clip(e.key.Value)).dataset(e)
	}
	for _, e := range r.in("views").objects(top.get("views")) {
		defs.Views[e.key.Value] = r.in("view %q", clip(e.key.Value)).view(e)
	}
	for _, e := range r.in("subscriptions").objects(top.get("subscriptions")) {
		defs.Subscriptions = with(defs.Subscriptions, e.key.Value, r.in("subscription %q", clip(e.key.Value)).subscription(e))
	}
	for _, e := range r.in("exports").objects(top.get("exports")) {
		defs.Exports = with(defs.Exports, e.key.Value, r.in("export %q", clip(e.key.Value)).export(e))
	}
	for _, name := range slices.Sorted(maps.Keys(defs.Views)) {
		if _, taken := defs.Datasets[name]; taken {
			r.in("view %q", clip(name)).errorf(defs.Views[name].Line,
				"a dataset has the same name; datasets and views share one name space")
		}
	}
	if err := r.err(); err != nil {
		return Definitions{}, err
	}
	return defs, nil
}

func with[T any](objects map[string]T, name string, object T) map[string]T {
	if objects == nil {
		objects = map[string]T{}
	}
	objects[name] = object
	return objects
}

// objects reads a mapping of names to definitions.
func (r reader) objects(n *yaml.Node) []entry {
	entries, _ := r.mapping(n)
	for _, e := range entries {
		r.checkName(e.key)
	}
	return entries
}

// reference reads the name of a table or a connection.
func (r reader) reference(n *yaml.Node) Text {
	name, ok := r.text(n, "a name")
	if ok {
		r.checkName(name)
	}
	return name
}

func (r reader) checkName(name Text) {
	switch {
	case !nameCharacters.MatchString(name.Value):
		r.errorf(name.Line, "invalid name %q; use only letters A to Z, digits, _ and -", clip(name.Value))
	case len(name.Value) > maxNameLength:
		r.errorf(name.Line, "the name %q is longer than %d characters", clip(name.Value), maxNameLength)
	}
}
