package catalog

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"sluice/config"
	"sluice/internal/store"
	"sluice/internal/table"
	"sluice/internal/wire"
)

// Proposal is what an apply would do.
type Proposal struct {
	Before, After *Snapshot
	Changes       []wire.Change
}

// Changed reports whether the proposal creates or updates an object.
func (p *Proposal) Changed(kind, name string) bool {
	return slices.ContainsFunc(p.Changes, func(c wire.Change) bool { return c.Kind == kind && c.Name == name })
}

// Validator returns warnings about a proposal, or config.Errors if it must not be applied. It may
// fill in what its own part keeps in the snapshot.
type Validator func(context.Context, *Proposal) (warnings []string, err error)

// Apply replaces the objects that a document names, all or none, and leaves the rest alone.
func (c *Catalog) Apply(ctx context.Context, document config.Definitions, dryRun bool, validators ...Validator) (wire.Applied, error) {
	return c.Edit(ctx, func(*Snapshot) (config.Definitions, error) { return document, nil }, dryRun, validators...)
}

// Edit is Apply for a document that is made from the definitions which it changes.
func (c *Catalog) Edit(ctx context.Context, edit func(*Snapshot) (config.Definitions, error), dryRun bool, validators ...Validator) (wire.Applied, error) {
	for {
		if err := c.Refresh(ctx); err != nil {
			return wire.Applied{}, err
		}
		before := c.Head()
		document, err := edit(before)
		if err != nil {
			return wire.Applied{}, err
		}
		p, err := Propose(before, document)
		if err != nil {
			return wire.Applied{}, err
		}
		applied := wire.Applied{Changes: p.Changes, Warnings: []string{}}
		for _, validate := range validators {
			warnings, err := validate(ctx, p)
			if err != nil {
				return wire.Applied{}, err
			}
			applied.Warnings = append(applied.Warnings, warnings...)
		}
		if dryRun || len(p.Changes) == 0 {
			return applied, nil
		}
		if err := c.commit(ctx, before, p.After); !errors.Is(err, store.ErrExists) {
			return applied, err
		}
	}
}

// Propose returns what applying a document to a snapshot would give.
func Propose(before *Snapshot, document config.Definitions) (*Proposal, error) {
	document = withSendTargets(before, document)
	after := &Snapshot{Version: before.Version + 1, Tables: map[string]Identity{}, Retired: map[string]int64{}, Tokens: map[string]Token{}}
	p := &Proposal{Before: before, After: after, Changes: []wire.Change{}}
	after.Definitions = config.Definitions{
		Connections:   overlay(p, KindConnection, before.Definitions.Connections, document.Connections),
		Datasets:      overlay(p, KindDataset, before.Definitions.Datasets, document.Datasets),
		Views:         overlay(p, KindView, before.Definitions.Views, document.Views),
		Subscriptions: overlay(p, KindSubscription, before.Definitions.Subscriptions, document.Subscriptions),
		Exports:       overlay(p, KindExport, before.Definitions.Exports, document.Exports),
	}
	maps.Copy(after.Tables, before.Tables)
	maps.Copy(after.Retired, before.Retired)
	maps.Copy(after.Tokens, before.Tokens)
	var problems config.Errors
	for _, change := range p.Changes {
		name, line := change.Name, document.Datasets[change.Name].Line
		if change.Kind != KindDataset && change.Kind != KindView {
			continue
		} else if change.Kind == KindView {
			line = document.Views[name].Line
		}
		if was := before.Kind(name); was != "" && was != change.Kind {
			problems = append(problems, config.Errorf(line, "%s %q: a %s has that name already", change.Kind, name, was))
		}
		identity := after.Tables[name]
		if identity.ID == "" {
			identity.ID = NewID(name)
		}
		if version, retired := after.Retired[name]; retired {
			identity.ID = table.Succeeding(identity.ID, version)
			delete(after.Retired, name)
		}
		if document.Datasets[name].Webhook != nil && identity.HookKey == "" {
			identity.HookKey = randomText(hookKeyLength)
		}
		after.Tables[name] = identity
	}
	if problems = append(problems, p.identifyFollowers()...); problems != nil {
		return nil, problems
	}
	return p, nil
}

// withSendTargets adds the datasets that send_to steps name and nothing defines.
func withSendTargets(before *Snapshot, document config.Definitions) config.Definitions {
	document.Datasets = maps.Clone(document.Datasets)
	named := &Snapshot{Definitions: document}
	for _, view := range document.Views {
		for _, step := range view.Steps {
			if send := step.SendTo; send != nil && before.Kind(send.Dataset.Value)+named.Kind(send.Dataset.Value) == "" {
				document.Datasets[send.Dataset.Value] = config.Dataset{Line: send.Dataset.Line}
			}
		}
	}
	return document
}

// NewID returns an id for a table with that name.
func NewID(name string) string { return name + "-" + randomText(8) }

// overlay returns old with the given objects put over it, and notes those that differ.
func overlay[T json.Marshaler](p *Proposal, kind string, old, given map[string]T) map[string]T {
	merged := map[string]T{}
	maps.Copy(merged, old)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		merged[name] = given[name]
		if was, ok := old[name]; !ok {
			p.Changes = append(p.Changes, wire.Change{Action: "create", Kind: kind, Name: name})
		} else if !Same(was, given[name]) {
			p.Changes = append(p.Changes, wire.Change{Action: "update", Kind: kind, Name: name})
		}
	}
	return merged
}

// Same reports whether two definitions say the same.
func Same(a, b json.Marshaler) bool {
	first, errA := a.MarshalJSON()
	second, errB := b.MarshalJSON()
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

func randomText(n int) string { return strings.ToLower(rand.Text()[:n]) }
