package service

import (
	"cmp"
	"context"
	"fmt"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/dataset"
	"sluice/internal/render"
	"sluice/internal/table"
	"sluice/internal/wire"
	"sluice/pipeline"
	"sluice/retention"
)

// NotFound says that something a request names does not exist.
type NotFound string

func (e NotFound) Error() string { return string(e) }

// Tables returns every table, by name.
func (s *Service) Tables() []*Table { return s.running.Load().tables }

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
		return nil, NotFound(fmt.Sprintf("there is no table %q%s", name, config.Hint(name, r.catalog.Names())))
	}
	_, err := t.Refresh(ctx)
	return t, err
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

// Describe returns a table's description. The origin is the scheme and host for its webhook's URL.
func (s *Service) Describe(ctx context.Context, t *Table, origin string) (out wire.Table, _ error) {
	if damage := t.Damage(); damage != nil {
		defer func() { out.Status, out.Error = pipeline.Failed, damage.Error() }()
	}
	head, c := t.Head(), s.running.Load().catalog
	out = wire.Table{
		Name: t.Name, Kind: c.Kind(t.Name), Version: head.Version, Rows: head.Rows, Location: t.Location(),
		Files: make([]string, len(head.Files)), Columns: render.Columns(head.Columns), Warnings: []string{},
	}
	for i, f := range head.Files {
		out.Files[i] = t.FileLocation(f)
	}
	warnings, err := s.upkeepWarnings(ctx, t)
	if err != nil {
		return out, err
	}
	if out.Warnings = append(out.Warnings, warnings...); t.Dataset != nil {
		describeDataset(t.Dataset, head, c, origin, &out)
		return out, nil
	}
	status, err := s.engine.Status(ctx, t.Name, head)
	out.Status, out.Error, out.Columns = status.Status, status.Error, render.Columns(status.Columns)
	out.Warnings = append(out.Warnings, status.Warnings...)
	out.LastRun = lastRun(head)
	return out, err
}

func describeDataset(d *Dataset, head *table.State, c *catalog.Snapshot, origin string, out *wire.Table) {
	out.EditedCells = len(head.Edits)
	definition := c.Definitions.Datasets[d.name]
	if out.Status = pipeline.Ready; head.Remembered != nil {
		out.Read = &head.Remembered.Reading
	}
	if err := d.Err(); err != nil {
		out.Status, out.Error = pipeline.Failed, err.Error()
	} else if err := d.pullError.Load(); err != nil && definition.Source != nil {
		out.Status, out.Error = pipeline.Failed, *err
	}
	if source := definition.Source; source != nil {
		mark := dataset.WatermarkOf(head)
		out.Source = &wire.SourceStatus{Connection: source.Connection.Value, KeyColumn: mark.Key, Watermark: cmp.Or(mark.Value, mark.Cursor), Pull: d.puller.Progress()}
	}
	if policy := definition.Retention; policy != nil {
		out.Retention = retention.Summary(*policy)
		if err := d.retentionError.Load(); err != nil {
			out.Warnings = append(out.Warnings, "its retention failed: "+*err)
		}
	}
	if definition.Webhook != nil {
		out.Webhook = describeHook(c.Tables[d.name], origin)
		if err := d.hook.Err(); err != nil {
			out.Status, out.Error = pipeline.Failed, "its webhook answers 503: "+err.Error()
		}
	}
	if held := len(head.Batches.Waiting(table.Pending)); held > 0 {
		out.Warnings = append(out.Warnings, fmt.Sprintf("held batches: %d; `sluice held` says why", held))
	}
	if asked := len(head.Batches.Waiting(table.PendingDelete)); asked > 0 {
		out.Warnings = append(out.Warnings, fmt.Sprintf("batches that wait for approval of retention: %d; delete or suspend approves, unsuspend declines", asked))
	}
}

// Receipt says what became of a webhook request.
func (s *Service) Receipt(ctx context.Context, id string) (wire.Receipt, error) {
	const unknown = NotFound("there is no such receipt")
	receipt, ok := dataset.ParseReceipt(id)
	t := s.running.Load().byID[receipt.Table]
	if !ok || t == nil || t.Dataset == nil {
		return wire.Receipt{}, unknown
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
