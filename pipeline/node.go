package pipeline

import (
	"fmt"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/table"
)

// node is something that is kept current: a view, or the hidden view of one of its send_to steps,
// which has the steps before that one and so holds the rows to send.
type node struct {
	name  string
	owner string // the view's name
	view  config.View
	// send is nil for a view. Otherwise it is the step at sendAt, which sends the rows after upTo steps.
	send         *config.SendTo
	sendAt, upTo int
	// inline is set if the node must see every version of its datasets. Views in between skip
	// versions, so it runs their steps itself.
	inline map[string]config.View
	inputs []string
}

// nodesOf returns a view's node and those of its send_to steps.
func nodesOf(name string, views map[string]config.View) []*node {
	view := views[name]
	nodes := []*node{{name: name, owner: name, view: view, inputs: inputsOf(view, nil)}}
	sends := map[string]int{}
	for i, s := range view.Steps {
		if s.SendTo == nil {
			continue
		}
		target := s.SendTo.Dataset.Value
		sends[target]++
		n := &node{name: fmt.Sprintf("%s/%s/%d", name, target, sends[target]), owner: name, view: view, send: s.SendTo, sendAt: i, upTo: i}
		if n.send.AtEnd {
			n.upTo = len(view.Steps)
		}
		if n.send.Update != config.SendReplace {
			n.inline = map[string]config.View{}
		}
		before := config.View{From: view.From, Steps: view.Steps[:n.upTo]}
		n.gather(before, views)
		n.inputs = inputsOf(before, n.inline)
		nodes = append(nodes, n)
	}
	return nodes
}

// gather fills n.inline, if that is set, with every view above one.
func (n *node) gather(view config.View, views map[string]config.View) {
	for _, in := range view.Inputs() {
		above, isView := views[in.Value]
		if _, seen := n.inline[in.Value]; isView && !seen && n.inline != nil {
			n.inline[in.Value] = above
			n.gather(above, views)
		}
	}
}

// inputsOf returns the tables that a view reads, each once, with those of inlined views in their
// place. The first is the one that its steps start from.
func inputsOf(view config.View, inline map[string]config.View) (names []string) {
	seen := map[string]bool{}
	var visit func(config.View)
	visit = func(view config.View) {
		for _, in := range view.Inputs() {
			if seen[in.Value] {
				continue
			}
			seen[in.Value] = true
			if above, ok := inline[in.Value]; ok {
				visit(above)
			} else {
				names = append(names, in.Value)
			}
		}
	}
	visit(view)
	return names
}

// paused reports whether the node runs only when it is told to.
func (n *node) paused() bool {
	for _, above := range n.inline {
		if above.Paused {
			return true
		}
	}
	return n.view.Paused
}

// digest changes with whatever in the definitions decides the node's rows.
func (n *node) digest() string {
	rows := func(v config.View) config.View { return config.View{From: v.From, Steps: v.Steps, Hidden: v.Hidden} }
	views := map[string]config.View{"": rows(n.view)}
	for name, above := range n.inline {
		views[name] = rows(above)
	}
	return digest(views)
}

// plan returns a *config.Error if the node does not fit its inputs.
func (n *node) plan(layouts map[string]table.Layout) (*plan, error) {
	p := &planner{layouts: layouts, inline: n.inline}
	build := p.view
	if n.send != nil {
		build = func(view config.View) error { return p.send(view, n.sendAt, n.upTo) }
	}
	if err := build(n.view); err != nil {
		return nil, err
	}
	return p.finish(), nil
}

// send plans the rows that a view's send_to step sends.
func (p *planner) send(view config.View, at, upTo int) error {
	if err := p.steps(view, upTo); err != nil {
		return err
	}
	send := view.Steps[at].SendTo
	p.label = stepLabel(at, view.Steps[at])
	if send.Where != nil {
		if err := p.filter(*send.Where); err != nil {
			return err
		}
	}
	var hidden []int
	for _, name := range view.Hidden {
		if !send.IncludeHidden {
			hidden = append(hidden, p.current.Columns.Find(name.Value))
		}
	}
	sent := p.current.without(hidden)
	if send.Columns != nil {
		sent = nil
	}
	for _, pair := range send.Columns {
		c, err := p.find(p.current, pair.Name)
		if err != nil {
			return err
		}
		if sent = append(sent, c); slices.Contains(hidden, c) {
			return p.errorf(pair.Name.Line, "column %q is hidden; set include_hidden to send it", pair.Name.Value)
		}
	}
	l, columns := p.keep(sent)
	for i, pair := range send.Columns {
		columns[i] = column.Field{Name: pair.Value.Value, Type: columns[i].Type}
	}
	p.push(l, columns, p.current.Key)
	if _, err := p.findAll(p.current, sentKeys(send)); err != nil {
		return err
	}
	return p.someColumns(view.Steps[at].Line)
}

// sentKeys returns an archive's keys under the names that they are sent as.
func sentKeys(send *config.SendTo) []config.Text {
	keys := slices.Clone(send.Keys)
	for i, key := range keys {
		for _, pair := range send.Columns {
			if column.Fold(pair.Name.Value) == column.Fold(key.Value) {
				keys[i].Value = pair.Value.Value
			}
		}
	}
	return keys
}
