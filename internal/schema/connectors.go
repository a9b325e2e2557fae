package schema

import (
	"reflect"
	"slices"
	"strings"

	"sluice/config"
	"sluice/internal/wire"
)

// connection has the settings of the connector that its type names.
func connection(connectors []wire.Connector) *node {
	kind := &node{Description: "The connector"}
	n := &node{Type: "object", Properties: fields{"type": kind}, Required: []string{"type"}}
	for _, c := range connectors {
		kind.Enum = append(kind.Enum, c.Type)
		n.AllOf = append(n.AllOf, &node{
			If:   &node{Properties: fields{"type": {Const: new(any(c.Type))}}, Required: []string{"type"}},
			Then: declared(c.Summary, c.Settings, fields{"type": {}}),
		})
	}
	return n
}

// source has the settings of all connectors, since its connection may be defined in another document.
func source(connectors []wire.Connector) *node {
	type variant struct {
		shape *node
		users []string
	}
	variants := map[string][]*variant{}
	for _, c := range connectors {
		for key, shape := range declared("", c.SourceSettings, fields{}).Properties {
			if at := slices.IndexFunc(variants[key], func(v *variant) bool { return reflect.DeepEqual(v.shape, shape) }); at >= 0 {
				variants[key][at].users = append(variants[key][at].users, c.Type)
			} else {
				variants[key] = append(variants[key], &variant{shape, []string{c.Type}})
			}
		}
	}
	keys := fields{
		"connection": reference("The connection to read through; by default the server's --files folder"),
		"path":       text("A file, a glob, or a pattern with <yyyy>, <mm>, <dd>, <hh> and <mi>"),
		"key_column": text("The column whose rising values tell what is new"),
		"lookback":   text("How far behind the watermark late rows are still found: a time, or a count of ids"),
	}
	for key, all := range variants {
		var shapes []*node
		var lines []string
		for _, v := range all {
			lines = append(lines, strings.Join(v.users, ", ")+": "+v.shape.Description)
			v.shape.Description, shapes = "", append(shapes, v.shape)
		}
		if keys[key] = shapes[0]; len(shapes) > 1 {
			keys[key] = either("", shapes...)
		}
		keys[key].Description = strings.Join(lines, "\n")
	}
	return object("What the dataset pulls", keys)
}

// declared is an object of the settings and some other keys.
func declared(about string, settings []config.Setting, keys fields, required ...string) *node {
	var aliased []*node
	for _, s := range settings {
		var present []*node
		for _, name := range append([]string{s.Name}, s.Aliases...) {
			keys[name], present = setting(s), append(present, &node{Required: []string{name}})
		}
		if s.Required && s.Aliases == nil {
			required = append(required, s.Name)
		} else if s.Required {
			aliased = append(aliased, either("", present...))
		}
	}
	n := object(about, keys, required...)
	n.AllOf = aliased
	return n
}

func setting(s config.Setting) *node {
	about := s.Explain()
	switch s.Type {
	case "text", "duration":
		if s.Choices != nil {
			return choice(about, s.Choices...)
		}
		return text(about)
	case "boolean":
		return flag(about)
	case "integer":
		return count(about, 0)
	case "number":
		return &node{Description: about, Types: []string{"number", "string", "null"}, ExclusiveMinimum: new(0.0), Pattern: `^[0-9.eE+-]+$`}
	case "list":
		return texts(about)
	case "mapping":
		return mapping(about, text(""))
	case "settings":
		whole := declared("", s.Settings, fields{})
		if words := s.Settings[0].Choices; words != nil {
			return either(about, whole, choice("", words...))
		}
		return either(about, whole, &node{Type: "null"})
	}
	return &node{Description: about} // JSON, which may be any value
}
