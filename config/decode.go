package config

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Setting describes one field of a struct that declares options. Its tags are:
//
//	key       its name; a field without one is passed over, and an embedded struct adds its own
//	doc       what it means, as a sentence without the full stop
//	aliases   other names for it, with commas between; not for a secret
//	required  "true" if it must be given
//	default   the value if it is not
//	choices   the words that it may be, with commas between
//	secret    "true" if it must never be shown; "url" if only its password and query must not;
//	          "query" for a path whose query may have credentials. Of a mapping or JSON, only
//	          the members that are named as credentials are secret
//
// A field is a string, bool, int, float64, time.Duration, []string, map[string]string,
// json.RawMessage (any value, or a string that holds JSON), or a pointer to a struct of the same kind.
// If the first setting of such a struct has choices, one of those words may stand for the whole.
type Setting struct {
	Name        string    `json:"name"`
	Aliases     []string  `json:"aliases,omitempty"`
	Type        string    `json:"type"`
	Description string    `json:"description"`
	Required    bool      `json:"required,omitempty"`
	Default     string    `json:"default,omitempty"`
	Choices     []string  `json:"choices,omitempty"`
	Secret      bool      `json:"secret,omitempty"`
	Settings    []Setting `json:"settings,omitempty"`

	index []int
	url   bool
	query bool
}

var typeNames = map[reflect.Type]string{
	reflect.TypeFor[string](): "text", reflect.TypeFor[bool](): "boolean", reflect.TypeFor[int](): "integer",
	reflect.TypeFor[float64](): "number", reflect.TypeFor[time.Duration](): "duration", reflect.TypeFor[[]string](): "list",
	reflect.TypeFor[map[string]string](): "mapping", reflect.TypeFor[json.RawMessage](): "json",
}

// Describe lists the settings that a pointer to a struct declares.
func Describe(target any) []Setting { return describe(reflect.TypeOf(target).Elem()) }

func describe(t reflect.Type) []Setting {
	all := []Setting{}
	for _, f := range reflect.VisibleFields(t) {
		secret := f.Tag.Get("secret")
		s := Setting{
			Name: f.Tag.Get("key"), Type: typeNames[f.Type], Description: f.Tag.Get("doc"), Required: f.Tag.Get("required") != "",
			Default: f.Tag.Get("default"), Secret: secret != "" && secret != "query", url: secret == "url", query: secret == "query", index: f.Index,
		}
		if s.Name == "" {
			continue
		}
		if choices := f.Tag.Get("choices"); choices != "" {
			s.Choices = strings.Split(choices, ",")
		}
		if aliases := f.Tag.Get("aliases"); aliases != "" {
			s.Aliases = strings.Split(aliases, ",")
		}
		if s.Type == "" {
			s.Type, s.Settings = "settings", describe(f.Type.Elem())
		}
		all = append(all, s)
	}
	return all
}

// Checker is a struct of settings that can tell whether they make sense together.
type Checker interface{ Check() error }

// Decoding is how options are read.
type Decoding struct {
	// Where starts each error, as in `connection "shop"`.
	Where string
	// Others are the keys that stand beside the options, for the hint on a misspelt one.
	Others []string
	// Secrets fills in ${secret:NAME}. Unless Anywhere is set, that is done only in secret settings.
	Secrets  *Secrets
	Anywhere bool
}

// Decode fills a struct from the options, strictly. Its error is an Errors.
func (o Options) Decode(target any, how Decoding) error {
	r := newReader().in("%s", how.Where)
	decoder{r, how}.fill(reflect.ValueOf(target).Elem(), o.entries, o.line, how.Others)
	return r.err()
}

type decoder struct {
	reader
	Decoding
}

func (d decoder) fill(target reflect.Value, entries []entry, line int, names []string) {
	declared, given, faults := describe(target.Type()), settings{}, len(*d.faults)
	for _, s := range declared {
		names = append(slices.Clip(names), s.Name)
	}
	for _, e := range entries {
		if at := slices.IndexFunc(declared, func(s Setting) bool { return slices.Contains(s.Aliases, e.key.Value) }); at >= 0 {
			e.key.Value = declared[at].Name
		}
		if given.get(e.key.Value) != nil {
			d.errorf(e.key.Line, "%q is given twice, under different names", e.key.Value)
		}
		if given.entries = append(given.entries, e); !slices.Contains(names, e.key.Value) {
			d.errorf(e.key.Line, "unknown key %q%s", clip(e.key.Value), Hint(e.key.Value, names))
			given.blamed = append(given.blamed, Nearest(e.key.Value, names))
		}
	}
	for _, s := range declared {
		n := given.get(s.Name)
		if s.Required {
			n = d.require(given, line, s.Name, s.Description)
		} else if isNull(n) && s.Default != "" {
			n = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s.Default}
		} else if isNull(n) {
			continue
		}
		if n != nil {
			decoder{d.in("%s", s.Name), d.Decoding}.set(target.FieldByIndex(s.index), s, n)
		}
	}
	if checker, ok := target.Addr().Interface().(Checker); ok && len(*d.faults) == faults {
		if err := checker.Check(); err != nil {
			d.errorf(line, "%s", d.Secrets.Scrub(err.Error()))
		}
	}
}

func (d decoder) set(field reflect.Value, s Setting, n *yaml.Node) {
	switch field := field.Addr().Interface().(type) {
	case *string:
		if s.Choices != nil {
			*field = d.choice(n, s.Choices...)
		} else if *field = d.value(s, n); s.Required && strings.TrimSpace(*field) == "" && n.Kind == yaml.ScalarNode && !strings.Contains(n.Value, secretMark) {
			d.expected(n, "text")
		}
	case *bool:
		*field = d.flag(n)
	case *int:
		*field = int(d.count(n, 0))
	case *float64:
		var err error
		if *field, err = strconv.ParseFloat(n.Value, 64); err != nil || !(*field > 0) {
			d.expected(n, "a positive number")
		}
	case *time.Duration:
		*field = d.span(n)
	case *[]string:
		for _, item := range d.oneOrMore(n) {
			*field = append(*field, d.value(s, item))
		}
	case *map[string]string:
		entries, _ := d.mapping(n)
		*field = map[string]string{}
		for _, e := range entries {
			(*field)[e.key.Value] = decoder{d.in("%s", clip(e.key.Value)), d.Decoding}.value(s, e.value, e.key.Value)
		}
	case *json.RawMessage:
		*field = d.document(s, n)
	default:
		if n.Kind == yaml.ScalarNode && s.Settings[0].Choices != nil {
			key := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s.Settings[0].Name, Line: n.Line}
			n = &yaml.Node{Kind: yaml.MappingNode, Line: n.Line, Content: []*yaml.Node{key, n}}
		}
		if entries, ok := d.mapping(n); ok {
			pointer := reflect.ValueOf(field).Elem()
			pointer.Set(reflect.New(pointer.Type().Elem()))
			d.fill(pointer.Elem(), entries, n.Line, nil)
		}
	}
}

// value reads the text at a path within a setting.
func (d decoder) value(s Setting, n *yaml.Node, path ...string) string {
	text := d.optional(n, "text").Value
	if s.query && strings.Contains(text, Kept) {
		d.errorf(n.Line, "%v", errNothingKept)
		return ""
	}
	d.Secrets.noteWritten(s, path, text)
	if !s.Secret && !d.Anywhere {
		return text
	}
	filled, err := d.Secrets.Fill(text)
	if err != nil {
		d.errorf(n.Line, "%v", err)
	}
	if s.url {
		for _, secret := range secretsInURL(filled) {
			d.Secrets.Note(secret)
		}
	}
	return filled
}

// document reads JSON. Secrets are filled in string by string, so any character is safe in one.
func (d decoder) document(s Setting, n *yaml.Node) json.RawMessage {
	written, root := appendNode(nil, n), n
	if n.Kind == yaml.ScalarNode {
		written, root = []byte(n.Value), jsonIn(n.Value)
	}
	switch {
	case n.Value == Kept:
		d.errorf(n.Line, "%v", errNothingKept)
	case !json.Valid(written) || root == nil:
		d.expected(n, "a mapping, a list, or JSON in a string")
	case s.Secret:
		changed := false
		filled := rewriteScalars(nil, root, func(path []string, scalar *yaml.Node) {
			if !mayBeSecret(scalar) {
				return
			}
			scalar.Line = cmp.Or(scalar.Line, n.Line)
			if text := d.value(s, scalar, path...); text != scalar.Value {
				scalar.Value, scalar.Tag, changed = text, "!!str", true
			}
		})
		if changed {
			return appendNode(nil, filled)
		}
	}
	return written
}

// span reads a duration that may be zero, and in which m means minutes.
func (r reader) span(n *yaml.Node) time.Duration {
	if d, err := time.ParseDuration(n.Value); err == nil && d >= 0 {
		return d
	}
	age, err := parseAge(n.Value, "min")
	months, rest := age.split()
	if err != nil || months > 0 {
		r.expected(n, "a duration such as 30s, 5m, 2h or 3d")
	}
	return rest
}
