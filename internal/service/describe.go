package service

import (
	"cmp"
	"context"
	"fmt"

	"sluice/internal/access"
	"sluice/internal/catalog"
	"sluice/internal/dataset"
	"sluice/internal/render"
	"sluice/internal/table"
	"sluice/internal/wire"
	"sluice/pipeline"
	"sluice/retention"
)

// Describe describes tables. The origin is the scheme and host for their webhooks' URLs.
func (s *Service) Describe(ctx context.Context, origin string, tables ...*Table) (all []wire.Table, err error) {
	s.gather(ctx)
	all = make([]wire.Table, len(tables))
	for i, t := range tables {
		if all[i], err = s.describe(ctx, t, origin); err != nil {
			return nil, err
		}
		if out := &all[i]; !s.Explains(access.Of(ctx), t.Name) {
			if out.Error != "" {
				out.Error = HiddenCause
			}
			if len(out.Warnings) > 0 {
				out.Warnings = []string{"it has a warning; " + HiddenCause}
			}
		}
		if !access.Of(ctx).Role.Includes(access.Editor) {
			all[i].Webhook = nil // whoever has the URL can add rows
		}
	}
	return all, nil
}

func (s *Service) describe(ctx context.Context, t *Table, origin string) (out wire.Table, _ error) {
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
	_, warnings, err := s.engine.Needed(ctx, t.ID)
	if err != nil {
		return out, err
	}
	own := s.standing(t)
	if own.Upkeep != "" {
		warnings = append(warnings, "its files cannot be compacted or erased: "+own.Upkeep)
	}
	if s.home(t.ID) == "" {
		warnings = append(warnings, "nothing lands or runs, because "+ErrNoWorker.Error())
	}
	if out.Warnings = append(out.Warnings, warnings...); t.Dataset != nil {
		describeDataset(t.Dataset, own, head, c, origin, &out)
		return out, nil
	}
	status, err := s.engine.Status(ctx, t.Name, head)
	out.Status, out.Error, out.Columns = status.Status, status.Error, render.Columns(status.Columns)
	out.Warnings = append(out.Warnings, status.Warnings...)
	out.LastRun = lastRun(head)
	return out, err
}

func describeDataset(d *Dataset, own standing, head *table.State, c *catalog.Snapshot, origin string, out *wire.Table) {
	out.EditedCells = len(head.Edits)
	definition := c.Definitions.Datasets[d.name]
	if out.Status = pipeline.Ready; head.Remembered != nil {
		out.Read = &head.Remembered.Reading
	}
	if own.Landing != "" {
		out.Status, out.Error = pipeline.Failed, own.Landing
	} else if own.Pull != "" && definition.Source != nil {
		out.Status, out.Error = pipeline.Failed, own.Pull
	}
	if source := definition.Source; source != nil {
		mark := dataset.WatermarkOf(head)
		out.Source = &wire.SourceStatus{Connection: source.Connection.Value, KeyColumn: mark.Key, Watermark: cmp.Or(mark.Value, mark.Cursor), Pull: own.Progress}
	}
	if policy := definition.Retention; policy != nil {
		out.Retention = retention.Summary(*policy)
		if own.Retention != "" {
			out.Warnings = append(out.Warnings, "its retention failed: "+own.Retention)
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
