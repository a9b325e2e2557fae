package config

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

var (
	columnTypes = []string{"text", "number", "boolean", "date", "timestamp", "json"}
	batchFacts  = []string{"id", "date", "source", "name", "row_count"}
)

func (r reader) connection(e entry) Connection {
	s, options := r.options(e.value, e.key.Line, "type")
	kind, _ := r.in("type").text(r.require(s, e.key.Line, "type", "the connector, such as postgres"), "a connector, such as postgres")
	return Connection{Line: e.key.Line, Type: kind, Options: options}
}

func (r reader) dataset(e entry) Dataset {
	s := r.settings(e.value, "update", "primary_key", "version_column", "delete_when", "columns", "require_all_columns",
		"on_new_columns", "on_type_change", "on_new_layout", "read", "batch_info", "cell_editing", "webhook", "source",
		"schedule", "timezone", "paused", "retention")
	d := Dataset{
		Line:              e.key.Line,
		Update:            r.in("update").choice(s.get("update"), UpdateAdd, UpdateReplace, UpdateNewest, UpdateMerge),
		Columns:           r.in("columns").declaredColumns(s.get("columns")),
		RequireAllColumns: r.in("require_all_columns").flag(s.get("require_all_columns")),
		OnNewColumns:      r.in("on_new_columns").choice(s.get("on_new_columns"), Add, Hold),
		OnTypeChange:      r.in("on_type_change").choice(s.get("on_type_change"), ToText, ToEmpty, Reject),
		OnNewLayout:       r.in("on_new_layout").choice(s.get("on_new_layout"), Add, Hold),
		Read:              r.in("read").fileReading(s.get("read")),
		BatchInfo:         r.in("batch_info").batchInfo(s.get("batch_info")),
		CellEditing:       r.in("cell_editing").flag(s.get("cell_editing")),
		Schedule:          r.schedule(s),
	}
	if n := s.get("webhook"); n != nil {
		d.Webhook = r.in("webhook").webhook(n)
	}
	if n := s.get("source"); n != nil {
		d.Source = r.in("source").source(n)
	}
	if d.Webhook != nil {
		d.Webhook.Replaces = d.UpdateMethod() == UpdateReplace
	}
	r.fillMerge(&d, s)
	if d.Update == UpdateNewest && (d.Source == nil && !s.mentions("source") || d.Source != nil && !d.Source.Incremental()) {
		r.errorf(s.get("update").Line, "update: newest needs a source that can tell what is new, by a key_column or a pattern of files")
	}
	if n := s.get("retention"); n != nil {
		d.Retention = r.in("retention").retention(n)
	}
	return d
}

func (r reader) fillMerge(d *Dataset, s settings) {
	if d.Update != UpdateMerge {
		// A misspelt update is already reported, and may have meant merge.
		if slices.Contains(s.blamed, "update") || !slices.Contains([]string{"", UpdateAdd, UpdateReplace, UpdateNewest}, d.Update) {
			return
		}
		for _, key := range []string{"primary_key", "version_column", "delete_when"} {
			if n := s.get(key); key == "primary_key" && !isNull(n) && d.Source != nil && d.Source.KeyColumn.Value != "" {
				d.PrimaryKey = r.in("%s", key).columns(n, columnSet{}) // it tells an updated row from a new one
			} else if !isNull(n) {
				r.errorf(n.Line, "%q goes only with update: merge", key)
			}
		}
		return
	}
	d.PrimaryKey = r.requiredColumns(s, d.Line, "primary_key", "the column or columns that identify a row", columnSet{})
	d.VersionColumn = r.in("version_column").columnOr(s.get("version_column"), Text{}, columnSet{})
	if n := s.get("delete_when"); !isNull(n) {
		d.DeleteWhen, _ = r.in("delete_when").text(n, "an expression")
	}
	r.in("primary_key").checkNotIgnored(d.Columns, d.PrimaryKey...)
	r.in("version_column").checkNotIgnored(d.Columns, d.VersionColumn)
}

func (r reader) checkNotIgnored(columns []Column, names ...Text) {
	ignored := map[string]bool{}
	for _, column := range columns {
		for _, heading := range append([]string{column.Name}, column.Aliases...) {
			ignored[fold(heading)] = column.Ignore
		}
	}
	for _, name := range names {
		if name.Value != "" && ignored[fold(name.Value)] {
			r.errorf(name.Line, "column %q is ignored, but merge needs its values", clip(name.Value))
		}
	}
}

func (r reader) declaredColumns(n *yaml.Node) []Column {
	var columns []Column
	seen := columnSet{}
	for _, item := range r.list(n, "a list of {name, type}") {
		if item.Kind != yaml.MappingNode {
			r.expected(item, "{name, type}")
			continue
		}
		s := r.settings(item, "name", "type", "aliases", "ignore")
		c := Column{
			Line:   item.Line,
			Name:   r.column(r.require(s, item.Line, "name", "the column's name"), seen).Value,
			Type:   r.in("type").choice(s.get("type"), columnTypes...),
			Ignore: r.in("ignore").flag(s.get("ignore")),
		}
		c.Aliases = r.in("aliases").aliases(s.get("aliases"), c.Name, seen)
		if c.Ignore && c.Type != "" {
			r.errorf(item.Line, `"ignore" does not go with "type": an ignored column holds no values`)
		}
		columns = append(columns, c)
	}
	return columns
}

// aliases may repeat their own column's headings, but not another's.
func (r reader) aliases(n *yaml.Node, name string, seen columnSet) []string {
	var aliases []string
	own := map[string]bool{fold(name): true}
	for _, item := range r.oneOrMore(n) {
		alias, ok := r.text(item, "a heading")
		if ok && !own[fold(alias.Value)] {
			r.checkColumn(alias, seen)
		}
		own[fold(alias.Value)] = true
		aliases = append(aliases, alias.Value)
	}
	return aliases
}

func (r reader) batchInfo(n *yaml.Node) []string {
	var facts []string
	for _, item := range r.oneOrMore(n) {
		switch fact := r.choice(item, batchFacts...); {
		case isNull(item):
			r.expected(item, "one of "+strings.Join(batchFacts, ", "))
		case slices.Contains(facts, fact):
			r.errorf(item.Line, "%q is named twice", fact)
		case slices.Contains(batchFacts, fact):
			facts = append(facts, fact)
		}
	}
	return facts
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
