package catalog

import (
	"maps"
	"slices"

	"sluice/config"
)

// Follower is what a subscription or an export keeps through edits, for as long as it has the same
// table and, if it is an export, the same destination.
type Follower struct {
	ID string `json:"id"`
	// Since is the table's version when it was defined.
	Since int64 `json:"since"`
}

// FollowerKey is a follower's key in a snapshot.
func FollowerKey(kind, name string) string { return kind + " " + name }

// Followed returns the table of each subscription and export, by its FollowerKey.
func (s *Snapshot) Followed() map[string]config.Text {
	tables := map[string]config.Text{}
	for name, subscription := range s.Definitions.Subscriptions {
		tables[FollowerKey(KindSubscription, name)] = subscription.Table
	}
	for name, export := range s.Definitions.Exports {
		tables[FollowerKey(KindExport, name)] = export.Table
	}
	return tables
}

// identifyFollowers gives those that are new an id.
func (p *Proposal) identifyFollowers() (problems config.Errors) {
	before, after := p.Before.Followed(), p.After.Followed()
	p.After.Followers = map[string]Follower{}
	for _, key := range slices.Sorted(maps.Keys(after)) {
		name := after[key]
		if p.After.Kind(name.Value) == "" {
			problems = append(problems, config.Errorf(name.Line, "%s: unknown table %q%s", key, name.Value, config.Hint(name.Value, p.After.Names())))
		}
		if p.After.Followers[key] = p.Before.Followers[key]; before[key].Value != name.Value {
			p.After.Followers[key] = Follower{ID: randomText(8)}
		}
	}
	for name, export := range p.After.Definitions.Exports {
		was := p.Before.Definitions.Exports[name]
		if was.Schedule = export.Schedule; !Same(was, export) {
			p.After.Followers[FollowerKey(KindExport, name)] = Follower{ID: randomText(8)}
		}
	}
	return problems
}
