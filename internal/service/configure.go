package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/catalog"
	"sluice/internal/dataset"
	"sluice/internal/deliver"
	"sluice/internal/delta"
	"sluice/internal/schedule"
	"sluice/internal/table"
	"sluice/internal/wire"
	"sluice/internal/worker"
)

// running is the parts for one version of the definitions. It never changes.
type running struct {
	catalog  *catalog.Snapshot
	tables   []*Table // by name
	byName   map[string]*Table
	byID     map[string]*Table
	hooks    map[string]hookKey  // by key
	couriers map[string]*Courier // by catalog.FollowerKey
}

// Table is a dataset or a view.
type Table struct {
	*table.Table
	Name      string
	Dataset   *Dataset // nil for a view
	announcer *deliver.Announcer
	delta     *delta.Follower
}

func (t *Table) stop() {
	if t.Dataset != nil {
		t.Dataset.follow(config.Definitions{})
		t.Dataset.background.Stop()
		t.Dataset.Stop()
	}
	t.announcer.Stop()
	t.delta.Stop()
}

// Apply checks a document and, unless it is a dry run, stores it and starts what it defines.
// What is wrong with the document comes back as a *config.Error or config.Errors.
func (s *Service) Apply(ctx context.Context, document []byte, dryRun bool) (wire.Applied, error) {
	definitions, err := config.Parse(document)
	if err != nil {
		return wire.Applied{}, err
	}
	applied, err := s.apply(ctx, dryRun, "edited its definition", func(c *catalog.Snapshot) (config.Definitions, error) {
		return connectors.Keeping(definitions, c.Definitions), nil
	})
	if err != nil || dryRun {
		return applied, err
	}
	for name, definition := range definitions.Datasets {
		t := s.running.Load().byName[name]
		if t == nil || t.Dataset == nil {
			continue // it has been deleted already
		}
		t.Dataset.pullAtOnce()
		if err := t.Dataset.awaitColumns(ctx, definition); err != nil { // so that they exist once apply answers
			return applied, err
		}
	}
	return applied, nil
}

// apply stores an edit of the definitions and starts what it defines. The history has the note for
// each object that is updated.
func (s *Service) apply(ctx context.Context, dryRun bool, note string, edit func(*catalog.Snapshot) (config.Definitions, error)) (wire.Applied, error) {
	applied, err := s.catalog.Edit(ctx, edit, dryRun, s.validateSources, s.validateDatasets, validateHooks, s.validateRetention, s.validateCouriers, s.engine.Validate)
	if err != nil || dryRun {
		return applied, err
	}
	for _, change := range applied.Changes {
		switch {
		case change.Kind == catalog.KindConnection:
			s.activity.note(ctx, "", change.Action, change.Action+"d the connection "+change.Name)
		case change.Kind == catalog.KindSubscription || change.Kind == catalog.KindExport:
			key := catalog.FollowerKey(change.Kind, change.Name)
			done, _, _ := strings.Cut(note, " ")
			if change.Action == "create" {
				done = "created"
			}
			s.activity.note(ctx, s.catalog.Head().Followed()[key].Value, "update", done+" the "+key)
		case change.Action == "create":
			s.activity.note(ctx, change.Name, change.Action, "created the "+change.Kind)
		default:
			s.activity.note(ctx, change.Name, change.Action, note)
		}
	}
	return applied, s.configure(context.WithoutCancel(ctx))
}

// Definitions returns all that has been applied, less any secret.
func (s *Service) Definitions(ctx context.Context) (config.Definitions, error) {
	err := s.refresh(ctx)
	return s.connectors.Masked(s.catalog.Head().Definitions), err
}

func (s *Service) validateDatasets(ctx context.Context, p *catalog.Proposal) ([]string, error) {
	var problems config.Errors
	for _, change := range p.Changes {
		if change.Kind != catalog.KindDataset {
			continue
		}
		definition := p.After.Definitions.Datasets[change.Name]
		refuse := func(line int, cause string) {
			problems = append(problems, config.Errorf(line, "dataset %q: %s", change.Name, cause))
		}
		t, err := s.tables.Get(ctx, p.After.Tables[change.Name].ID)
		if err != nil {
			return nil, err
		}
		head, err := t.Refresh(ctx)
		if err != nil {
			return nil, err
		}
		if err := dataset.CheckMerge(head.Layout, definition); err != nil {
			refuse(definition.DeleteWhen.Line, err.Error())
		}
		if len(head.Edits) > 0 && !definition.CellEditing {
			refuse(definition.Line, fmt.Sprintf("cell_editing cannot be turned off while cells are edited (%d); restore them first", len(head.Edits)))
		}
		if why := recipeLock(p, change.Name, head); why != "" {
			refuse(definition.Line, "the recipe can no longer be changed, because "+why)
		}
		err = dataset.CheckConform(ctx, t, definition)
		if refusal, ok := errors.AsType[*dataset.Refusal](err); ok {
			refuse(definition.Line, refusal.Reason)
		} else if err != nil {
			return nil, err
		}
	}
	if problems != nil {
		return nil, problems
	}
	return nil, nil
}

// refresh takes up definitions that another process has applied.
func (s *Service) refresh(ctx context.Context) error {
	if err := s.catalog.Refresh(ctx); err != nil {
		return err
	}
	return s.configure(ctx)
}

// configure makes the running parts match the newest definitions.
func (s *Service) configure(ctx context.Context) error {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	old, c := s.running.Load(), s.catalog.Head()
	if s.ctx.Err() != nil {
		return worker.ErrStopped
	}
	if old.catalog.Version == c.Version {
		return nil
	}
	// All that can fail comes before anything starts.
	opened, err := s.tables.GetAll(ctx, slices.Collect(maps.Keys(c.IDs())))
	if err != nil {
		return err
	}
	if err := s.engine.Configure(c); err != nil {
		return err
	}
	next := &running{catalog: c, byName: map[string]*Table{}, byID: map[string]*Table{}, hooks: map[string]hookKey{}}
	var started []*Table
	var jobs []schedule.Job
	for _, name := range c.Names() {
		definition, isDataset := c.Definitions.Datasets[name]
		id := c.Tables[name].ID
		t := old.byID[id]
		if t == nil {
			log := s.log.With(zap.String("table", name))
			t = &Table{Table: opened[id], Name: name, announcer: deliver.Announce(s.ctx, name, opened[id], s.bus, log)}
			t.delta = delta.Follow(s.ctx, name, t.Table, table.Keep{Grace: s.settings.Grace, Changes: s.settings.KeepChanges}, log)
			if started = append(started, t); isDataset {
				t.Dataset = s.startDataset(name, t.Table, definition, log)
			}
		} else if isDataset && !catalog.Same(old.catalog.Definitions.Datasets[name], definition) {
			t.Dataset.Define(definition)
		}
		if isDataset && (old.byID[id] == nil || !sameSource(old.catalog.Definitions, c.Definitions, name)) {
			t.Dataset.follow(c.Definitions)
		}
		if isDataset && old.byID[id] != nil && !samePull(old.catalog.Definitions, c.Definitions, name) {
			t.Dataset.puller.Interrupt()
		}
		next.tables, next.byName[name], next.byID[t.ID] = append(next.tables, t), t, t
		for _, a := range t.Dataset.automations(definition) {
			jobs = append(jobs, a.Job)
		}
		if definition.Webhook != nil {
			next.addHook(t.Dataset, definition.Webhook, c.Tables[name])
		}
	}
	jobs = append(jobs, s.configureCouriers(old, next)...)
	s.running.Store(next)
	s.scheduler.Set(jobs)
	s.keeper.Set(s.needs(next))
	for _, t := range old.tables {
		if next.byID[t.ID] == nil {
			s.sweeping.Go(t.stop) // a pull of its own may be waiting for this lock
		}
	}
	for _, t := range started {
		t.announcer.Wake() // for commits made before the table could be found by its id
		t.delta.Wake()
		if t.Dataset != nil {
			t.Dataset.pullAtOnce()
		}
	}
	return nil
}

// sameSource reports whether a dataset and its connection are defined alike.
func sameSource(a, b config.Definitions, name string) bool {
	return catalog.Same(a.Datasets[name], b.Datasets[name]) && samePull(a, b, name)
}

// samePull reports whether a dataset's rows are read from the same place, and land in the same way.
func samePull(a, b config.Definitions, name string) bool {
	pulling := func(d config.Dataset) config.Dataset {
		return config.Dataset{Source: d.Source, Update: d.Update, PrimaryKey: d.PrimaryKey}
	}
	source := b.Datasets[name].Source
	return catalog.Same(pulling(a.Datasets[name]), pulling(b.Datasets[name])) &&
		(source == nil || catalog.Same(a.Connections[source.Connection.Value], b.Connections[source.Connection.Value]))
}
