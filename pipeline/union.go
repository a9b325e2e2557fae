package pipeline

import (
	"slices"
	"strconv"

	"sluice/config"
	"sluice/internal/column"
)

// union puts inputs end to end. Its row key is the input's place and then that input's own key,
// packed into bytes if the inputs' keys differ in kind.
type union struct {
	byRow
	opaque
	sources [][]int // for each output column: its place in each input, or -1
	packed  bool
}

func (p *planner) union(definition config.Union) error {
	var inputs []*step
	for _, name := range definition.With {
		if name.Value == config.Self {
			inputs = append(inputs, p.current)
			continue
		}
		in, err := p.source(name.Value)
		if err != nil {
			return err
		}
		inputs = append(inputs, in)
	}
	named, sources, err := p.lineUp(definition, inputs)
	if err != nil {
		return err
	}
	var l union
	var columns column.Schema
	for c, places := range sources {
		if definition.CommonOnly && slices.Contains(places, -1) {
			continue
		}
		f := named[c]
		for i, at := range places {
			if at >= 0 {
				f.Withheld = f.Withheld || inputs[i].Columns[at].Withheld
				f.Type = holding(f.Type, inputs[i].Columns[at].Type)
			}
		}
		l.sources, columns = append(l.sources, places), append(columns, f)
	}
	key := inputs[0].Key
	if l.packed = slices.ContainsFunc(inputs, func(in *step) bool { return !slices.Equal(in.Key, key) }); l.packed {
		key = []column.Type{binaryType}
	}
	p.current = inputs[0]
	p.push(l, columns, slices.Concat([]column.Type{integerType}, key), inputs[1:]...)
	return nil
}

// lineUp returns the output's columns, still without types, and where each comes from.
func (p *planner) lineUp(definition config.Union, inputs []*step) (columns column.Schema, sources [][]int, err error) {
	add := func(name string) int {
		columns, sources = append(columns, column.Field{Name: name}), append(sources, slices.Repeat([]int{-1}, len(inputs)))
		return len(columns) - 1
	}
	for _, m := range definition.Map {
		c := add(m.Name.Value)
		for i, source := range m.Sources {
			if source.Value == "" {
				continue
			}
			if sources[c][i], err = p.find(inputs[i], source); err != nil {
				return nil, nil, err
			}
		}
	}
	if definition.By == config.ByManual {
		return columns, sources, nil
	}
	for i, in := range inputs {
		width := len(columns)
		for at, c := range in.Columns.Match(columns) {
			f := in.Columns[at]
			if definition.By == config.ByPosition {
				if c = at; at < width {
					sources[c][i] = at
					continue
				}
				c = -1
			}
			if c < 0 {
				name := f.Name
				for n := 2; columns.Named(name) >= 0; n++ {
					name = f.Name + "_" + strconv.Itoa(n)
				}
				c = add(name)
			}
			sources[c][i], columns[c] = at, columns[c].Formerly(f.FormerNames()...)
		}
	}
	return columns, sources, nil
}

func (l union) demands(s *step) []demand {
	demands := make([]demand, len(s.inputs))
	for i, in := range s.inputs {
		demands[i] = in.noDemand()
		demands[i].key = s.demand.key
		for c, places := range l.sources {
			if s.demand.columns[c] && places[i] >= 0 {
				demands[i].add(places[i])
			}
		}
	}
	return demands
}

func (l union) start(s *step) operator { return uniter{l, s} }

type uniter struct {
	union
	step *step
}

func (u uniter) apply(_ *flow, in []input, out emitter) error {
	for i := range in {
		var emit emitter
		if out != nil {
			emit = func(f column.Frame, removed bool) error {
				f, err := u.align(i, f)
				if err != nil {
					return err
				}
				return out(f, removed)
			}
		}
		if err := in[i].change(emit); err != nil {
			return err
		}
	}
	return nil
}

func (u uniter) align(input int, f column.Frame) (out column.Frame, err error) {
	out = column.Frame{Len: f.Len, Columns: make([]*column.Vector, len(u.sources))}
	for c, places := range u.sources {
		switch t := u.step.Columns[c].Type; {
		case !u.step.demand.columns[c]:
		case places[input] < 0:
			out.Columns[c] = column.AllNull(t, f.Len)
		default:
			if out.Columns[c], err = coerce(f.Columns[places[input]], t); err != nil {
				return out, err
			}
		}
	}
	if u.step.demand.key {
		if u.packed {
			f.Key = []*column.Vector{column.Keys(f.Key, f.Len)}
		}
		out.Key = append([]*column.Vector{column.FromInts(integerType, slices.Repeat([]int64{int64(input)}, f.Len))}, f.Key...)
	}
	return out, nil
}
