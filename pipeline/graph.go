package pipeline

import (
	"maps"
	"slices"
	"strings"

	"sluice/config"
)

// graph is the views, by name. Any other name is a dataset.
type graph map[string]config.View

// order returns the views with each after those that it reads, or a *config.Error about a cycle.
func (g graph) order() ([]string, error) {
	var sorted, path []string
	done := map[string]bool{}
	var visit func(name string) error
	visit = func(name string) error {
		view, isView := g[name]
		if !isView || done[name] {
			return nil
		}
		if at := slices.Index(path, name); at >= 0 {
			line := 0
			for _, member := range path[at:] {
				line = max(line, g[member].Line)
			}
			return config.Errorf(line, "views form a cycle: %s", strings.Join(append(path[at:], name), " reads "))
		}
		path = append(path, name)
		for _, in := range view.Inputs() {
			if err := visit(in.Value); err != nil {
				return err
			}
		}
		path, sorted, done[name] = path[:len(path)-1], append(sorted, name), true
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(g)) {
		if err := visit(name); err != nil {
			return nil, err
		}
	}
	return sorted, nil
}

// teams parts the ordered views into those that must run together. Where paths from one dataset
// meet in a view, every view on them has to see the same version of it. All others run apart.
func (g graph) teams(order []string) [][]string {
	above := map[string]map[string]bool{} // each table and all that it comes from
	lineage := func(name string) map[string]bool {
		if above[name] == nil {
			return map[string]bool{name: true}
		}
		return above[name]
	}
	leader := map[string]string{}
	find := func(name string) string {
		for leader[name] != "" {
			name = leader[name]
		}
		return name
	}
	for _, name := range order {
		own, shared := map[string]bool{name: true}, []string{}
		seen := map[string]bool{}
		for _, in := range g[name].Inputs() {
			if seen[in.Value] {
				continue
			}
			seen[in.Value] = true
			for source := range lineage(in.Value) {
				if own[source] {
					shared = append(shared, source)
				}
				own[source] = true
			}
		}
		above[name] = own
		for member := range own {
			_, isView := g[member]
			onPath := isView && slices.ContainsFunc(shared, func(source string) bool { return above[member][source] })
			if a, b := find(member), find(name); onPath && a != b {
				leader[a] = b
			}
		}
	}
	var teams [][]string
	at := map[string]int{}
	for _, name := range order {
		if _, ok := at[find(name)]; !ok {
			at[find(name)], teams = len(teams), append(teams, nil)
		}
		teams[at[find(name)]] = append(teams[at[find(name)]], name)
	}
	return teams
}
