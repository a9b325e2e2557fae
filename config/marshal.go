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

// MarshalJSON writes the view as users do.
func (v View) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		From  Text   `json:"from"`
		Steps []Step `json:"steps,omitempty"`
	}{v.From, v.Steps})
}

// MarshalJSON writes the step as users do.
func (s Step) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Filter    *Text      `json:"filter,omitempty"`
		Set       pairs      `json:"set,omitempty"`
		Select    []Text     `json:"select,omitempty"`
		Drop      []Text     `json:"drop,omitempty"`
		Rename    pairs      `json:"rename,omitempty"`
		Join      *Join      `json:"join,omitempty"`
		Aggregate *Aggregate `json:"aggregate,omitempty"`
	}{s.Filter, s.Set, s.Select, s.Drop, s.Rename, s.Join, s.Aggregate})
}

// MarshalJSON writes the join as users do. Empty Columns are written, and nil ones are not.
func (j Join) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		With    Text   `json:"with"`
		Type    string `json:"type,omitempty"`
		Keys    []Key  `json:"keys"`
		Columns []Text `json:"columns,omitzero"`
		Prefix  string `json:"prefix,omitempty"`
	}(j))
}

// MarshalJSON writes the key as one name if both sides have it.
func (k Key) MarshalJSON() ([]byte, error) {
	if k.Left.Value == k.Right.Value {
		return marshal(k.Left.Value)
	}
	return marshal(struct {
		Left  Text `json:"left"`
		Right Text `json:"right"`
	}(k))
}

// MarshalJSON writes the aggregate as users do.
func (a Aggregate) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		By      []Text `json:"by,omitempty"`
		Columns pairs  `json:"columns,omitempty"`
	}{a.By, a.Columns})
}

// MarshalJSON writes the value without its line.
func (t Text) MarshalJSON() ([]byte, error) { return marshal(t.Value) }

// pairs is written as an object that keeps its order.
type pairs []Pair

func (p pairs) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(p))
	for i, pair := range p {
		name, nameErr := marshal(pair.Name.Value)
		value, valueErr := marshal(pair.Value.Value)
		if err := errors.Join(nameErr, valueErr); err != nil {
			return nil, err
		}
		members[i] = append(append(name, ':'), value...)
	}
	return append(append([]byte{'{'}, bytes.Join(members, []byte{','})...), '}'), nil
}

// marshal leaves <, > and & alone, since expressions are full of them.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
