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

// planner builds one plan. Its methods return a *config.Error where a definition does not fit.
type planner struct {
	layouts map[string]table.Layout // of the inputs, by name
	// inline has the views whose steps are planned in place of reading their tables.
	inline  map[string]config.View
	prefix  string // of labels, within such a view
	current *step
	label   string
	first   *step // the source that the steps start from
}

// finish works out what each step must compute.
func (p *planner) finish() *plan {
	all := p.current.noDemand()
	all.add(p.current.positions()...)
	all.key = true
	p.current.prune(all)

	shape := []table.Layout{p.current.Layout}
	for _, s := range p.current.all() {
		read := table.Layout{Key: s.Key}
		for c, f := range s.Columns {
			if s.demand.columns[c] {
				read.Columns = append(read.Columns, f)
			}
		}
		if s.logic == nil {
			shape = append(shape, read)
		}
	}
	return &plan{p.current, digest(shape)}
}

func digest(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // definitions and layouts always encode
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

// view plans a whole view.
func (p *planner) view(view config.View) error {
	if err := p.steps(view, len(view.Steps)); err != nil || len(view.Hidden) == 0 {
		return err
	}
	p.label = p.prefix + "hidden"
	if err := p.drop(view.Hidden); err != nil {
		return err
	}
	return p.someColumns(view.Hidden[0].Line)
}

// steps plans a view's first n steps.
func (p *planner) steps(view config.View, n int) (err error) {
	if p.current, err = p.source(view.From.Value); err != nil {
		return err
	}
	p.first = p.current.all()[0]
	for i, definition := range view.Steps[:n] {
		p.label = p.prefix + stepLabel(i, definition)
		if err := p.add(definition); err != nil {
			return err
		}
		if err := p.someColumns(definition.Line); err != nil {
			return err
		}
	}
	return nil
}

func stepLabel(i int, s config.Step) string { return fmt.Sprintf("step %d (%s)", i+1, s.Kind()) }

func (p *planner) someColumns(line int) error {
	if len(p.current.Columns) == 0 {
		return p.errorf(line, "no column is left")
	}
	return nil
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
	case s.Lookup != nil:
		return p.lookup(*s.Lookup)
	case s.Union != nil:
		return p.union(*s.Union)
	case s.Aggregate != nil:
		return p.aggregate(*s.Aggregate)
	case s.Dedupe != nil:
		return p.dedupe(*s.Dedupe)
	case s.Sort != nil:
		return p.sort(s.Sort)
	case s.Limit != nil:
		p.limit(*s.Limit)
	case s.Window != nil:
		return p.window(*s.Window)
	case s.Explode != nil:
		return p.explode(*s.Explode)
	case s.Unpivot != nil:
		return p.unpivot(*s.Unpivot)
	case s.Pivot != nil:
		return p.pivot(*s.Pivot)
	case s.Check != nil:
		return p.check(*s.Check)
	}
	return nil // send_to passes rows on; what it sends is planned apart
}

func (p *planner) source(name string) (*step, error) {
	if view, ok := p.inline[name]; ok {
		within := &planner{layouts: p.layouts, inline: p.inline, prefix: name + ": "}
		err := within.view(view)
		return within.current, err
	}
	layout := p.layouts[name]
	return &step{Columns: layout.Columns.Unmapped(), Key: layout.KeyTypes(), label: "read " + name, table: name}, nil
}

// push adds a step on the current one and on others.
func (p *planner) push(l logic, columns column.Schema, key []column.Type, others ...*step) {
	p.current = &step{
		Columns: columns, Key: key, label: p.label, logic: l,
		inputs: append([]*step{p.current}, others...),
	}
}

func (p *planner) errorf(line int, format string, args ...any) error {
	return config.Errorf(line, "%s: %s", p.label, fmt.Sprintf(format, args...))
}

func (p *planner) columnError(pair config.Pair, err error) error {
	return p.errorf(pair.Value.Line, "column %q: %v", pair.Name.Value, err)
}

// find returns the position of a column of s.
func (p *planner) find(s *step, name config.Text) (int, error) {
	if at := s.Columns.Find(name.Value); at >= 0 {
		return at, nil
	}
	where := ""
	if s.logic == nil {
		where = " in " + s.table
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
