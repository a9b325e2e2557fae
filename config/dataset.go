package config

import (
	"time"

	"go.yaml.in/yaml/v3"
)

var columnTypes = []string{"text", "number", "boolean", "date", "timestamp", "json"}

func (r reader) connection(e entry) Connection {
	s := r.settings(e.value, "type", "path")
	kind := r.require(s, e.key.Line, "type", "write type: files")
	if kind != nil && isNull(kind) {
		r.in("type").expected(kind, "files")
	}
	folder := r.in("path").optional(s.get("path"), "a folder")
	r.in("path").checkInside(folder)
	return Connection{Line: e.key.Line, Type: r.in("type").choice(kind, "files"), Path: folder.Value}
}

func (r reader) dataset(e entry) Dataset {
	s := r.settings(e.value, "update", "columns", "webhook", "source")
	d := Dataset{
		Line:    e.key.Line,
		Update:  r.in("update").choice(s.get("update"), UpdateAdd, UpdateReplace),
		Columns: r.in("columns").declaredColumns(s.get("columns")),
	}
	if n := s.get("webhook"); n != nil {
		d.Webhook = r.in("webhook").webhook(n)
	}
	if n := s.get("source"); n != nil {
		d.Source = r.in("source").source(n)
	}
	return d
}

func (r reader) declaredColumns(n *yaml.Node) []Column {
	var columns []Column
	seen := columnSet{}
	for _, item := range r.list(n, "a list of {name, type}") {
		if item.Kind != yaml.MappingNode {
			r.expected(item, "{name, type}")
			continue
		}
		s := r.settings(item, "name", "type")
		columns = append(columns, Column{
			Line: item.Line,
			Name: r.column(r.require(s, item.Line, "name", "the column's name"), seen).Value,
			Type: r.in("type").choice(s.get("type"), columnTypes...),
		})
	}
	return columns
}

func (r reader) webhook(n *yaml.Node) *Webhook {
	if !isNull(n) && n.Kind != yaml.MappingNode {
		r.expected(n, "a mapping ({} for the defaults)")
		return nil
	}
	s := r.settings(n, "verify", "batch_window")
	r.in("verify").choice(s.get("verify"), "none")
	return &Webhook{BatchWindow: r.in("batch_window").duration(s.get("batch_window"))}
}

func (r reader) duration(n *yaml.Node) Duration {
	if isNull(n) {
		return 0
	}
	d, err := time.ParseDuration(n.Value)
	if err != nil || d <= 0 {
		r.expected(n, "a positive duration such as 500ms, 30s, 1m or 2h")
	}
	return Duration(d)
}
