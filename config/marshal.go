package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// The bytes written here are stored, and compared to detect an edit. Changing the form
// of an existing setting would make every object that uses it look edited.

// MarshalJSON writes the definitions in the shape that Parse reads, objects in order of name.
func (d Definitions) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Connections   map[string]Connection   `json:"connections,omitempty"`
		Datasets      map[string]Dataset      `json:"datasets,omitempty"`
		Views         map[string]View         `json:"views,omitempty"`
		Subscriptions map[string]Subscription `json:"subscriptions,omitempty"`
		Exports       map[string]Export       `json:"exports,omitempty"`
	}(d))
}

// UnmarshalJSON is Parse for stored definitions: they may be empty or of any size, and have no lines.
func (d *Definitions) UnmarshalJSON(data []byte) error {
	if fault := jsonSyntaxError(data); fault != nil {
		return Errors{fault}
	}
	root, fault := parseJSON(data, false)
	if fault != nil {
		return Errors{fault}
	}
	defs, err := read(root)
	if err == nil {
		*d = defs
	}
	return err
}

// MarshalJSON writes the connection as users do.
func (c Connection) MarshalJSON() ([]byte, error) {
	return withOptions(struct {
		Type Text `json:"type"`
	}{c.Type}, c.Options)
}

// MarshalJSON writes the dataset as users do.
func (d Dataset) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Update            string     `json:"update,omitempty"`
		PrimaryKey        []Text     `json:"primary_key,omitempty"`
		VersionColumn     string     `json:"version_column,omitempty"`
		DeleteWhen        string     `json:"delete_when,omitempty"`
		Columns           []Column   `json:"columns,omitempty"`
		RequireAllColumns bool       `json:"require_all_columns,omitempty"`
		OnNewColumns      string     `json:"on_new_columns,omitempty"`
		OnTypeChange      string     `json:"on_type_change,omitempty"`
		OnNewLayout       string     `json:"on_new_layout,omitempty"`
		Read              Read       `json:"read,omitzero"`
		BatchInfo         []string   `json:"batch_info,omitempty"`
		CellEditing       bool       `json:"cell_editing,omitempty"`
		Webhook           *Webhook   `json:"webhook,omitempty"`
		Source            *Source    `json:"source,omitempty"`
		Schedule          string     `json:"schedule,omitempty"`
		Timezone          string     `json:"timezone,omitempty"`
		Paused            bool       `json:"paused,omitempty"`
		Retention         *Retention `json:"retention,omitempty"`
	}{
		d.Update, d.PrimaryKey, d.VersionColumn.Value, d.DeleteWhen.Value, d.Columns, d.RequireAllColumns,
		d.OnNewColumns, d.OnTypeChange, d.OnNewLayout, d.Read, d.BatchInfo, d.CellEditing, d.Webhook, d.Source,
		d.Schedule.Spec.Value, d.Schedule.Timezone, d.Schedule.Paused, d.Retention,
	})
}

// MarshalJSON writes the column as users do.
func (c Column) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Name    string   `json:"name"`
		Type    string   `json:"type,omitempty"`
		Aliases []string `json:"aliases,omitempty"`
		Ignore  bool     `json:"ignore,omitempty"`
	}{c.Name, c.Type, c.Aliases, c.Ignore})
}

// MarshalJSON writes the settings as users do.
func (r Read) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Delimiter   string       `json:"delimiter,omitempty"`
		SkipRows    int          `json:"skip_rows,omitempty"`
		Header      *bool        `json:"header,omitempty"`
		Encoding    string       `json:"encoding,omitempty"`
		Decimal     string       `json:"decimal,omitempty"`
		DateFormats []string     `json:"date_formats,omitempty"`
		NullValues  []string     `json:"null_values,omitempty"`
		Sheet       string       `json:"sheet,omitempty"`
		Recipe      []RecipeStep `json:"recipe,omitempty"`
	}(r))
}

// MarshalJSON writes the step as users do, without its line, so that equal steps give equal bytes.
func (s RecipeStep) MarshalJSON() ([]byte, error) {
	step := map[string]any{}
	switch {
	case len(s.HeaderRows) == 1:
		step["header_row"] = s.HeaderRows[0]
	case len(s.HeaderRows) > 1:
		step["header_rows"] = s.HeaderRows
	case len(s.DropRows) > 0:
		rows := make([]any, len(s.DropRows))
		for i, span := range s.DropRows {
			if rows[i] = span[0]; span[0] != span[1] {
				rows[i] = fmt.Sprintf("%d-%d", span[0], span[1])
			}
		}
		step["drop_rows"] = rows
	case s.DropLast > 0:
		step["drop_last"] = s.DropLast
	case s.DropMatching != nil:
		step["drop_matching"] = s.DropMatching
	case len(s.FillDown) > 0:
		step["fill_down"] = s.FillDown
	}
	return marshal(step)
}

// MarshalJSON writes the match as users do. One on any column is just its pattern.
func (m Match) MarshalJSON() ([]byte, error) {
	if m.Column == "" {
		return marshal(m.Pattern)
	}
	return marshal(struct {
		Column  string `json:"column"`
		Pattern string `json:"pattern"`
	}(m))
}

// MarshalJSON writes the duration as a string.
func (d Duration) MarshalJSON() ([]byte, error) { return marshal(d.String()) }

// MarshalJSON writes the source as users do.
func (s Source) MarshalJSON() ([]byte, error) {
	return withOptions(struct {
		Connection string `json:"connection,omitempty"`
		Path       string `json:"path,omitempty"`
		KeyColumn  string `json:"key_column,omitempty"`
		Lookback   string `json:"lookback,omitempty"`
	}{s.Connection.Value, s.Path.Value, s.KeyColumn.Value, s.Lookback.Value}, s.Options)
}

// MarshalJSON writes the value without its line.
func (t Text) MarshalJSON() ([]byte, error) { return marshal(t.Value) }

// object writes members as a JSON object that keeps their order.
func object[T any](members []T, parts func(T) (name Text, value any)) ([]byte, error) {
	written := make([][]byte, len(members))
	for i, member := range members {
		key, content := parts(member)
		name, nameErr := marshal(key)
		value, valueErr := marshal(content)
		if err := errors.Join(nameErr, valueErr); err != nil {
			return nil, err
		}
		written[i] = append(append(name, ':'), value...)
	}
	return append(append([]byte{'{'}, bytes.Join(written, []byte{','})...), '}'), nil
}

// marshal leaves <, > and & alone, since expressions are full of them.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
