package config

import "maps"

const maxPivotValues = 1000

func (r reader) explode(e entry) *Explode {
	s := r.settingsOrShort(e.value, "column", "into", "type", "position", "keep_empty")
	array := r.in("column").column(r.require(s, e.key.Line, "column", "the column that holds the arrays"), columnSet{})
	outputs := columnSet{}
	return &Explode{
		Column:    array,
		Into:      r.in("into").columnOr(s.get("into"), array, outputs),
		Type:      r.in("type").choice(s.get("type"), columnTypes...),
		Position:  r.in("position").columnOr(s.get("position"), Text{}, outputs),
		KeepEmpty: r.in("keep_empty").flag(s.get("keep_empty")),
	}
}

func (r reader) unpivot(e entry) *Unpivot {
	s := r.settingsOrShort(e.value, "columns", "name", "value", "keep_nulls")
	outputs := columnSet{}
	return &Unpivot{
		Columns:   r.requiredColumns(s, e.key.Line, "columns", "the columns to turn into rows", columnSet{}),
		Name:      r.in("name").columnOr(s.get("name"), Text{Value: "name", Line: e.key.Line}, outputs),
		Value:     r.in("value").columnOr(s.get("value"), Text{Value: "value", Line: e.key.Line}, outputs),
		KeepNulls: r.in("keep_nulls").flag(s.get("keep_nulls")),
	}
}

func (r reader) pivot(e entry) *Pivot {
	s := r.settings(e.value, "by", "column", "values", "value")
	outputs := columnSet{}
	p := &Pivot{By: r.in("by").columns(s.get("by"), outputs)}
	p.Column = r.in("column").column(r.require(s, e.key.Line, "column", "the column whose values become columns"), maps.Clone(outputs))
	p.Values = r.requiredColumns(s, e.key.Line, "values", "they must be listed, because a view's columns are known before it runs", outputs)
	if len(p.Values) > maxPivotValues {
		r.in("values").errorf(s.get("values").Line, "there are %d, and a pivot takes at most %d", len(p.Values), maxPivotValues)
	}
	p.Value, _ = r.in("value").text(r.require(s, e.key.Line, "value", "an aggregate such as sum(total)"), "an expression")
	return p
}
