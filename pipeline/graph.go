package pipeline

import (
	"maps"
	"slices"
	"strings"

	"sluice/config"
)

// graph is every node, each after those that its inputs depend on.
type graph []*node

// newGraph returns a *config.Error if there is a cycle.
func newGraph(views map[string]config.View) (graph, error) {
	names := slices.Sorted(maps.Keys(views))
	senders := map[string][]string{} // the views that send to each dataset
	for _, name := range names {
		for _, s := range views[name].Steps {
			if s.SendTo != nil {
				senders[s.SendTo.Dataset.Value] = append(senders[s.SendTo.Dataset.Value], name)
			}
		}
	}
	var g graph
	var path []string
	done := map[string]bool{}
	var visit func(name string) error
	visit = func(name string) error {
		if done[name] {
			return nil
		}
		if at := slices.Index(path, name); at >= 0 {
			return cycleError(append(path[at:], name), views)
		}
		view, isView := views[name]
		above := senders[name]
		if isView {
			above = inputsOf(view, nil)
		}
		path = append(path, name)
		for _, in := range above {
			if err := visit(in); err != nil {
				return err
			}
		}
		if path, done[name] = path[:len(path)-1], true; isView {
			g = append(g, nodesOf(name, views)...)
		}
		return nil
	}
	for _, name := range names {
		if err := visit(name); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func cycleError(cycle []string, views map[string]config.View) error {
	var text strings.Builder
	line := 0
	for i, name := range cycle {
		view, isView := views[name]
		line = max(line, view.Line)
		switch text.WriteString(name); {
		case i == len(cycle)-1:
		case isView:
			text.WriteString(" reads ")
		default:
			text.WriteString(" is sent rows by ")
		}
	}
	return config.Errorf(line, "views form a cycle: %s", text.String())
}

// teams parts the nodes into those that must run together. Where paths from one table meet in a
// node, every node on them has to see the same version of it. All others run apart.
func (g graph) teams() [][]*node {
	above := map[string]map[string]bool{} // each node and all that it comes from
	leader := map[string]string{}
	find := func(name string) string {
		for leader[name] != "" {
			name = leader[name]
		}
		return name
	}
	for _, n := range g {
		own, shared := map[string]bool{n.name: true}, []string{}
		for _, in := range n.inputs {
			lineage := above[in]
			if lineage == nil {
				lineage = map[string]bool{in: true}
			}
			for source := range lineage {
				if own[source] {
					shared = append(shared, source)
				}
				own[source] = true
			}
		}
		above[n.name] = own
		for member := range own {
			onPath := slices.ContainsFunc(shared, func(source string) bool { return above[member][source] })
			if a, b := find(member), find(n.name); onPath && a != b {
				leader[a] = b
			}
		}
	}
	var teams [][]*node
	at := map[string]int{}
	for _, n := range g {
		if _, ok := at[find(n.name)]; !ok {
			at[find(n.name)], teams = len(teams), append(teams, nil)
		}
		teams[at[find(n.name)]] = append(teams[at[find(n.name)]], n)
	}
	return teams
}
