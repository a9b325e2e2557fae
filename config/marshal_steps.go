package config

import "encoding/json"

// MarshalJSON writes the view as users do.
func (v View) MarshalJSON() ([]byte, error) {
	var autoSync *bool
	if v.Paused {
		autoSync = new(false)
	}
	return marshal(struct {
		From      Text     `json:"from"`
		Steps     []Step   `json:"steps,omitempty"`
		AutoSync  *bool    `json:"auto_sync,omitempty"`
		Hidden    []Text   `json:"hidden,omitempty"`
		TimeLimit Duration `json:"time_limit,omitzero"`
	}{v.From, v.Steps, autoSync, v.Hidden, v.TimeLimit})
}

// MarshalJSON writes the step as users do.
func (s Step) MarshalJSON() ([]byte, error) {
	kind, content := s.content()
	if kind == "" {
		return marshal(struct{}{})
	}
	return marshal(map[string]any{kind: content})
}

// MarshalJSON writes the join as users do. Empty Columns are written, and nil ones are not.
func (j Join) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		With       Text   `json:"with"`
		Type       string `json:"type,omitempty"`
		Keys       []Key  `json:"keys"`
		Columns    []Text `json:"columns,omitzero"`
		Prefix     string `json:"prefix,omitempty"`
		AllowEmpty bool   `json:"allow_empty,omitempty"`
		MaxRows    int64  `json:"max_rows,omitempty"`
	}(j))
}

// MarshalJSON writes the key as users do. An equality on a shared name is just that name.
func (k Key) MarshalJSON() ([]byte, error) {
	var near Range
	if k.Range != nil {
		near = *k.Range
	} else if k.Left.Value == k.Right.Value {
		return marshal(k.Left)
	}
	return marshal(struct {
		Left    Text        `json:"left"`
		Right   string      `json:"right,omitempty"`
		Below   json.Number `json:"below,omitempty"`
		Above   json.Number `json:"above,omitempty"`
		Unit    string      `json:"unit,omitempty"`
		Between []Text      `json:"between,omitempty"`
	}{k.Left, k.Right.Value, json.Number(near.Below), json.Number(near.Above), near.Unit, k.Between})
}

// MarshalJSON writes the lookup as users do.
func (l Lookup) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		With  Text   `json:"with"`
		Keys  []Key  `json:"keys"`
		Value Text   `json:"value"`
		Into  Text   `json:"into"`
		Type  string `json:"type,omitempty"`
	}(l))
}

// MarshalJSON writes the union as users do.
func (u Union) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		With       []Text   `json:"with"`
		By         string   `json:"by,omitempty"`
		CommonOnly bool     `json:"common_only,omitempty"`
		Map        mappings `json:"map,omitempty"`
	}{u.With, u.By, u.CommonOnly, u.Map})
}

// MarshalJSON writes the step as users do.
func (s SendTo) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Dataset       Text   `json:"dataset"`
		Update        string `json:"update,omitempty"`
		Keys          []Text `json:"keys,omitempty"`
		Columns       pairs  `json:"columns,omitempty"`
		Where         *Text  `json:"where,omitempty"`
		IncludeHidden bool   `json:"include_hidden,omitempty"`
		AtEnd         bool   `json:"at_end,omitempty"`
	}{s.Dataset, s.Update, s.Keys, s.Columns, s.Where, s.IncludeHidden, s.AtEnd})
}

// MarshalJSON writes the aggregate as users do.
func (a Aggregate) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		By      []Text `json:"by,omitempty"`
		Columns pairs  `json:"columns,omitempty"`
	}{a.By, a.Columns})
}

// MarshalJSON writes the term as a string.
func (o Order) MarshalJSON() ([]byte, error) { return marshal(o.String()) }

// MarshalJSON writes the step as users do.
func (d Dedupe) MarshalJSON() ([]byte, error) {
	keep := ""
	if d.KeepLast {
		keep = keepLast
	}
	return marshal(struct {
		Keys    []Text  `json:"keys,omitempty"`
		Keep    string  `json:"keep,omitempty"`
		OrderBy []Order `json:"order_by,omitempty"`
	}{d.Keys, keep, d.OrderBy})
}

// MarshalJSON writes the window as users do.
func (w Window) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		PartitionBy []Text  `json:"partition_by,omitempty"`
		OrderBy     []Order `json:"order_by,omitempty"`
		Columns     pairs   `json:"columns"`
	}{w.PartitionBy, w.OrderBy, w.Columns})
}

// MarshalJSON writes the step as users do.
func (e Explode) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Column    Text   `json:"column"`
		Into      Text   `json:"into"`
		Type      string `json:"type,omitempty"`
		Position  string `json:"position,omitempty"`
		KeepEmpty bool   `json:"keep_empty,omitempty"`
	}{e.Column, e.Into, e.Type, e.Position.Value, e.KeepEmpty})
}

// MarshalJSON writes the step as users do.
func (u Unpivot) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Columns   []Text `json:"columns"`
		Name      Text   `json:"name"`
		Value     Text   `json:"value"`
		KeepNulls bool   `json:"keep_nulls,omitempty"`
	}(u))
}

// MarshalJSON writes the pivot as users do.
func (p Pivot) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		By     []Text `json:"by,omitempty"`
		Column Text   `json:"column"`
		Values []Text `json:"values"`
		Value  Text   `json:"value"`
	}(p))
}

// MarshalJSON writes the check as users do.
func (c Check) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Expr   Text   `json:"expr"`
		OnFail string `json:"on_fail,omitempty"`
	}(c))
}

type pairs []Pair

func (p pairs) MarshalJSON() ([]byte, error) {
	return object(p, func(pair Pair) (Text, any) { return pair.Name, pair.Value })
}

type mappings []Mapping

func (m mappings) MarshalJSON() ([]byte, error) {
	return object(m, func(output Mapping) (Text, any) {
		sources := make([]any, len(output.Sources))
		for i, source := range output.Sources {
			if source.Value != "" {
				sources[i] = source
			}
		}
		return output.Name, sources
	})
}
