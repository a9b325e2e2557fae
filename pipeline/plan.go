package pipeline

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
)

// plan is a view's steps, bound to the columns of its inputs.
type plan struct {
	*step
	// digest changes when the view's rows might, though its definition and its inputs' rows did not.
	digest string
}

// planner builds one view's plan.
type planner struct {
	layouts map[string]table.Layout // of the inputs, by name
	current *step
	label   string
}

// newPlan returns a *config.Error if the definition does not fit its inputs.
func newPlan(view config.View, layouts map[string]table.Layout) (*plan, error) {
	p := &planner{layouts: layouts}
	p.current = p.source(view.From.Value)
	for i, definition := range view.Steps {
		p.label = fmt.Sprintf("step %d (%s)", i+1, definition.Kind())
		if err := p.add(definition); err != nil {
			return nil, err
		}
		if len(p.current.Columns) == 0 {
			return nil, p.errorf(definition.Line, "no column is left")
		}
	}
	all := p.current.noDemand()
	for c := range all.columns {
		all.add(c)
	}
	all.key = true
	p.current.prune(all)

	shape := []table.Layout{p.current.Layout}
	for _, s := range p.current.sources() {
		read := table.Layout{Key: s.Key}
		for c, f := range s.Columns {
			if s.demand.columns[c] {
				read.Columns = append(read.Columns, f)
			}
		}
		shape = append(shape, read)
	}
	return &plan{p.current, digest(shape)}, nil
}

func digest(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // definitions and layouts always encode
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

func (p *planner) add(s config.Step) error {
	switch {
	case s.Filter != nil:
		return p.filter(*s.Filter)
	case s.Set != nil:
		return p.set(s.Set)
	case s.Select != nil:
		return p.selectColumns(s.Select)
	case s.Drop != nil:
		return p.drop(s.Drop)
	case s.Rename != nil:
		return p.rename(s.Rename)
	case s.Join != nil:
		return p.join(*s.Join)
	}
	return p.aggregate(*s.Aggregate)
}

func (p *planner) source(name string) *step {
	layout := p.layouts[name]
	return &step{Layout: table.Layout{Columns: layout.Columns, Key: layout.KeyTypes()}, table: name}
}

// push adds a step on the current one and on others.
func (p *planner) push(l logic, columns column.Schema, key []column.Type, others ...*step) {
	p.current = &step{
		Layout: table.Layout{Columns: columns, Key: key}, label: p.label, logic: l,
		inputs: append([]*step{p.current}, others...),
	}
}

func (p *planner) errorf(line int, format string, args ...any) error {
	return config.Errorf(line, "%s: %s", p.label, fmt.Sprintf(format, args...))
}

// find returns the position of a column of s.
func (p *planner) find(s *step, name config.Text) (int, error) {
	if at := s.Columns.Find(name.Value); at >= 0 {
		return at, nil
	}
	where := ""
	if s.logic == nil {
		where = fmt.Sprintf(" in %s", s.table)
	}
	return 0, p.errorf(name.Line, "unknown column %q%s%s", name.Value, where, config.Hint(name.Value, s.Columns.Names()))
}

func (p *planner) findAll(s *step, names []config.Text) ([]int, error) {
	positions := make([]int, len(names))
	for i, name := range names {
		var err error
		if positions[i], err = p.find(s, name); err != nil {
			return nil, err
		}
	}
	return positions, nil
}

// distinct refuses two columns with one name.
func (p *planner) distinct(columns column.Schema, line int) error {
	positions := columns.Positions()
	for i, f := range columns {
		if positions[column.Fold(f.Name)] != i {
			return p.errorf(line, "two columns would be named %q", f.Name)
		}
	}
	return nil
}
