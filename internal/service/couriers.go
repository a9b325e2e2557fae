package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/access"
	"sluice/internal/catalog"
	"sluice/internal/deliver"
	"sluice/internal/schedule"
	"sluice/internal/store"
	"sluice/internal/wire"
)

// Courier is a subscription or an export.
type Courier struct {
	*deliver.Courier
	service    *Service
	kind, name string
	schedule   config.Schedule
	// definition is all that it was started from.
	definition string
	connection string // an export's
}

// mirrorPatrol is how long the mirror of a quiet table may stay dropped or truncated.
const mirrorPatrol = time.Minute

// validateCouriers checks the subscriptions and exports that change, or whose connection does.
func (s *Service) validateCouriers(ctx context.Context, p *catalog.Proposal) (warnings []string, _ error) {
	var problems config.Errors
	definitions := p.After.Definitions
	for _, name := range slices.Sorted(maps.Keys(definitions.Subscriptions)) {
		if p.Changed(catalog.KindSubscription, name) {
			now := definitions.Subscriptions[name]
			if was, ok := p.Before.Definitions.Subscriptions[name]; ok && was.Table.Value == now.Table.Value && was.Options.Text("url") != now.Options.Text("url") && !now.StartNow {
				warnings = append(warnings, fmt.Sprintf("subscription %q: its url was changed, and it keeps its place; if the receiver is a new one, run `sluice subscriptions replay %s`", name, name))
			}
			_, err := deliver.NewReceiver(name, now)
			faults, _ := errors.AsType[config.Errors](err)
			problems = append(problems, faults...)
		}
	}
	writers := map[[2]string]string{}
	for _, name := range slices.Sorted(maps.Keys(definitions.Exports)) {
		export := definitions.Exports[name]
		file := [2]string{export.Connection.Value, path.Clean(export.Path.Value)}
		if other, taken := writers[file]; taken && export.Path.Value != "" {
			line := cmp.Or(export.Path.Line, definitions.Exports[other].Path.Line)
			problems = append(problems, config.Errorf(line, "the exports %q and %q would write over each other; give one another path", other, name))
		}
		writers[file] = name
		if p.Changed(catalog.KindExport, name) || p.Changed(catalog.KindConnection, export.Connection.Value) {
			_, err := s.connectors.Destination(name, definitions.Connections, export)
			faults, _ := errors.AsType[config.Errors](err)
			problems = append(problems, faults...)
		}
	}
	if problems != nil {
		return nil, problems
	}
	for key, name := range p.After.Followed() {
		if f := p.After.Followers[key]; f.ID != p.Before.Followers[key].ID {
			t, err := s.tables.Get(ctx, p.After.Tables[name.Value].ID)
			if err != nil {
				return nil, err
			}
			head, err := t.Refresh(ctx)
			if err != nil {
				return nil, err
			}
			p.After.Followers[key] = catalog.Follower{ID: f.ID, Since: head.Version}
		}
	}
	return warnings, nil
}

// configureCouriers starts those that are new or edited.
func (s *Service) configureCouriers(old, next *running) {
	next.couriers, next.followers = map[string]*Courier{}, map[string][]*Courier{}
	for key, name := range next.catalog.Followed() {
		c, order := s.planCourier(next.catalog, key, next.byName[name.Value])
		if was := old.couriers[key]; was != nil && was.definition == c.definition {
			c = was
		} else {
			if was != nil {
				was.Stop()
				order.Recheck = order.Recheck || was.connection != c.connection // it may lead somewhere else now
			}
			c.Courier = deliver.Start(s.ctx, order)
		}
		next.followers[c.Table.ID] = append(next.followers[c.Table.ID], c)
		if next.couriers[key] = c; c.schedule.Spec.Value != "" {
			next.jobs = append(next.jobs, job{schedule.Job{Folder: c.scheduleFolder(), Schedule: c.schedule, Run: c.Run}, c.Table.ID})
		}
	}
	for key, was := range old.couriers {
		if now := next.couriers[key]; now == nil || now.Folder != was.Folder {
			was.Stop()
			s.background.Go(func() { _ = store.DeleteAll(s.ctx, was.Table.Store(), was.Folder) }) // what stays is only litter
		}
	}
}

func (c *Courier) scheduleFolder() string { return c.Folder + "schedule/" }

func (s *Service) planCourier(snapshot *catalog.Snapshot, key string, t *Table) (*Courier, deliver.Order) {
	kind, name, _ := strings.Cut(key, " ")
	c, follower, definitions := &Courier{service: s, kind: kind, name: name}, snapshot.Followers[key], snapshot.Definitions
	order := deliver.Order{
		Table: t.Table, Name: t.Name, Folder: t.Key("_sluice_followers/" + follower.ID + "/"), Process: s.process, Start: deliver.Position{Snapshot: true},
		Here:   s.hereFunc(t.ID),
		Failed: func(err error) { s.outcome(s.ctx, t.Name, key, err, true) },
	}
	var text, more []byte
	if subscription := definitions.Subscriptions[name]; kind == catalog.KindSubscription {
		text, _ = subscription.MarshalJSON()
		order.Route, c.schedule.Paused = deliver.Subscribe(name, follower.ID, subscription), subscription.Paused
		if subscription.StartNow {
			order.Start = deliver.Position{Version: follower.Since}
		}
	} else {
		export := definitions.Exports[name]
		text, _ = export.MarshalJSON()
		more, _ = definitions.Connections[export.Connection.Value].MarshalJSON()
		c.schedule, order.Rest = export.Schedule, export.Path.Value != ""
		if order.Columns, c.connection = true, string(more); export.Into.Value != "" {
			order.Recheck, order.Patrol = true, mirrorPatrol
		}
		order.Route = deliver.Export{Export: export, Spool: s.local("spool"), Connect: func() (connectors.Opened, error) {
			return s.connectors.Destination(name, definitions.Connections, export)
		}, Target: connectors.MirrorTarget{
			Into: export.Into.Value, Source: t.ID, Store: snapshot.Store, Owner: follower.ID, Export: name, Live: s.followerLives,
		}}
	}
	order.Follow, c.definition = !c.schedule.Paused && c.schedule.Spec.Value == "", fmt.Sprintf("%s %s %s", order.Folder, text, more)
	return c, order
}

// followerLives asks the store, since another process may only just have defined the follower.
func (s *Service) followerLives(ctx context.Context, id string) (bool, error) {
	err := s.catalog.Refresh(ctx)
	return slices.ContainsFunc(slices.Collect(maps.Values(s.catalog.Head().Followers)), func(f catalog.Follower) bool { return f.ID == id }), err
}

// Courier returns the subscription or export with that name.
func (s *Service) Courier(ctx context.Context, kind, name string) (*Courier, error) {
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	c := s.running.Load().couriers[catalog.FollowerKey(kind, name)]
	if c == nil {
		var names []string
		for _, c := range s.couriers(kind) {
			if access.Of(ctx).Reaches(c.Name) {
				names = append(names, c.name)
			}
		}
		return nil, NotFound(fmt.Sprintf("there is no %s %.64q%s", kind, name, config.Hint(name, names)))
	}
	if !access.Of(ctx).Reaches(c.Name) {
		return nil, access.Denied(fmt.Sprintf("the token is not for the table of the %s %s", kind, name))
	}
	_, err := c.Table.Refresh(ctx)
	return c, err
}

func (s *Service) couriers(kind string) (found []*Courier) {
	all := s.running.Load().couriers
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if all[key].kind == kind {
			found = append(found, all[key])
		}
	}
	return found
}

// Deliveries describes all subscriptions, or all exports, by name.
func (s *Service) Deliveries(ctx context.Context, kind string) ([]wire.Delivery, error) {
	all := []wire.Delivery{}
	for _, c := range s.couriers(kind) {
		if !access.Of(ctx).Reaches(c.Name) {
			continue
		}
		described, err := c.Describe(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, described)
	}
	return all, nil
}

// Describe says how it stands.
func (c *Courier) Describe(ctx context.Context) (wire.Delivery, error) {
	if err := c.Table.Open(ctx); err != nil {
		return wire.Delivery{}, err
	}
	out, err := c.Status(ctx)
	if out.Name = c.name; c.schedule.Paused {
		out.Status = "paused"
	} else if !c.Follow && err == nil {
		if out.Status == "running" {
			out.Status = "ready" // for its next slot
		}
		var status schedule.Status
		if status, err = c.service.scheduler.Status(ctx, c.scheduleFolder()); !status.Next.IsZero() {
			out.NextRun = new(status.Next.UTC())
		}
	}
	return out, err
}

// Deliver delivers now all that was accepted before the call, even if the courier is paused.
func (c *Courier) Deliver(ctx context.Context) error {
	if err := c.service.catchUp(ctx); err != nil {
		return err
	}
	return c.Run(ctx)
}

// Replay has the changes after a version delivered again, or a new snapshot if that is negative.
func (c *Courier) Replay(ctx context.Context, from int64) error {
	to, note := deliver.Position{Snapshot: true}, "asked for a new snapshot for the "
	if from >= 0 {
		_, release, err := c.Table.Feed(ctx, from)
		if release(); err != nil {
			return err
		}
		to, note = deliver.Position{Version: from}, fmt.Sprintf("replayed the changes after version %d to the ", from)
	}
	c.service.activity.note(ctx, c.Name, "replay", note+catalog.FollowerKey(c.kind, c.name))
	return c.Rewind(ctx, to)
}

// Pause pauses or resumes it, by editing its definition.
func (c *Courier) Pause(ctx context.Context, paused bool) error {
	_, err := c.service.apply(ctx, false, pauseNote(paused), func(snapshot *catalog.Snapshot) (document config.Definitions, _ error) {
		if subscription, found := snapshot.Definitions.Subscriptions[c.name]; found && c.kind == catalog.KindSubscription {
			subscription.Paused = paused
			document.Subscriptions = map[string]config.Subscription{c.name: subscription}
		} else if export, found := snapshot.Definitions.Exports[c.name]; found && c.kind == catalog.KindExport {
			export.Schedule.Paused = paused
			document.Exports = map[string]config.Export{c.name: export}
		}
		return document, nil
	})
	return err
}

// Delete takes it out of the definitions. What it has delivered stays.
func (c *Courier) Delete(ctx context.Context) (wire.Applied, error) {
	change, err := c.service.catalog.DeleteFollower(ctx, c.kind, c.name)
	if err != nil {
		return wire.Applied{}, err
	}
	c.service.activity.note(ctx, c.Name, "update", "deleted the "+catalog.FollowerKey(c.kind, c.name))
	return wire.Applied{Changes: []wire.Change{change}, Warnings: []string{}}, c.service.spread(ctx)
}
