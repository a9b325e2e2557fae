package service

import (
	"cmp"
	"context"
	"fmt"

	"sluice/config"
	"sluice/internal/access"
	"sluice/internal/dataset"
	"sluice/internal/wire"
	"sluice/internal/worker"
)

// NotFound says that something a request names does not exist.
type NotFound string

func (e NotFound) Error() string { return string(e) }

// Tables returns every table that the caller may use, by name.
func (s *Service) Tables(ctx context.Context) ([]*Table, error) {
	var tables, unopened []*Table
	grant := access.Of(ctx)
	for _, t := range s.running.Load().tables {
		if grant.Reaches(t.Name) {
			if tables = append(tables, t); !t.Opened() {
				unopened = append(unopened, t)
			}
		}
	}
	return tables, worker.Together(unopened, func(t *Table) error { return t.Open(ctx) })
}

// Empty reports whether no table is defined.
func (s *Service) Empty() bool { return len(s.running.Load().tables) == 0 }

// Table returns the table with that name, at the store's newest version.
func (s *Service) Table(ctx context.Context, name string) (*Table, error) {
	if s.running.Load().byName[name] == nil {
		if err := s.refresh(ctx); err != nil {
			return nil, err
		}
	}
	r := s.running.Load()
	t := r.byName[name]
	if t == nil {
		return nil, NotFound(fmt.Sprintf("there is no table %q%s", name, config.Hint(name, access.Of(ctx).Reached(r.catalog.Names()))))
	}
	return t, s.refreshBriefly(ctx, t)
}

// Dataset is Table for a name that must be a dataset's.
func (s *Service) Dataset(ctx context.Context, name string) (*Dataset, error) {
	t, err := s.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	if t.Dataset == nil {
		return nil, NotFound(fmt.Sprintf("%s is a view; only a dataset has batches", name))
	}
	return t.Dataset, nil
}

// Receipt says what became of a webhook request.
func (s *Service) Receipt(ctx context.Context, id string) (wire.Receipt, error) {
	const unknown = NotFound("there is no such receipt")
	receipt, ok := dataset.ParseReceipt(id)
	t := s.running.Load().byID[receipt.Table]
	if !ok || t == nil || t.Dataset == nil {
		return wire.Receipt{}, unknown
	}
	if err := access.Of(ctx).NeedTables(t.Name); err != nil {
		return wire.Receipt{}, err
	}
	if _, err := t.Refresh(ctx); err != nil {
		return wire.Receipt{}, err
	}
	outcome, err := t.Dataset.Outcome(ctx, receipt)
	if b := outcome.Batch; b != nil && b.Held != nil {
		outcome.Batch = cmp.Or(t.Head().Batch(b.ID), b) // it may have been released
	}
	switch b := outcome.Batch; {
	case err != nil:
		return wire.Receipt{}, err
	case outcome.Duplicate:
		return wire.Receipt{State: "duplicate", Version: outcome.Version}, nil
	case b != nil && b.Held != nil:
		return wire.Receipt{State: "held", Batch: b.ID, Version: outcome.Version, Reason: b.Held.Reason}, nil
	case b != nil:
		return wire.Receipt{State: "landed", Batch: b.ID, Version: outcome.Version}, nil
	case outcome.Version > 0:
		return wire.Receipt{State: "landed", Version: outcome.Version}, nil // it had no rows
	}
	end, err := s.bus.End(ctx)
	if err == nil && (end.Stream != receipt.Stream || end.Seq < receipt.Seq) {
		err = unknown + ", or JetStream lost its disk before the request landed"
	}
	return wire.Receipt{State: "accepted"}, err
}
