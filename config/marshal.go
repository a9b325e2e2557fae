package config

import (
	"bytes"
	"encoding/json"
	"errors"
)

// The bytes written here are stored, and compared to detect an edit. Changing the form
// of an existing setting would make every object that uses it look edited.

// MarshalJSON writes the definitions in the shape that Parse reads, objects in order of name.
func (d Definitions) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Connections map[string]Connection `json:"connections,omitempty"`
		Datasets    map[string]Dataset    `json:"datasets,omitempty"`
		Views       map[string]View       `json:"views,omitempty"`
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
	return marshal(struct {
		Type string `json:"type"`
		Path string `json:"path,omitempty"`
	}{c.Type, c.Path})
}

// MarshalJSON writes the dataset as users do.
func (d Dataset) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Update  string   `json:"update,omitempty"`
		Columns []Column `json:"columns,omitempty"`
		Webhook *Webhook `json:"webhook,omitempty"`
		Source  *Source  `json:"source,omitempty"`
	}{d.Update, d.Columns, d.Webhook, d.Source})
}

// MarshalJSON writes the column as users do.
func (c Column) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Name string `json:"name"`
		Type string `json:"type,omitempty"`
	}{c.Name, c.Type})
}

// MarshalJSON writes the webhook as users do.
func (w Webhook) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		BatchWindow Duration `json:"batch_window,omitzero"`
	}(w))
}

// MarshalJSON writes the duration as a string.
func (d Duration) MarshalJSON() ([]byte, error) { return marshal(d.String()) }

// MarshalJSON writes the source as users do.
func (s Source) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Connection string `json:"connection,omitempty"`
		Path       string `json:"path"`
	}{s.Connection.Value, s.Path.Value})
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
