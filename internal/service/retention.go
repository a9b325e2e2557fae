package service

import (
	"context"
	"errors"
	"fmt"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/wire"
	"sluice/retention"
)

func retentionRun(c *catalog.Snapshot, name string, t *table.Table) retention.Run {
	return retention.Run{
		Dataset: dataset.New(t), Definition: c.Definitions.Datasets[name],
		Sending: func(sender string) bool { return c.Sends[sender].ID != "" },
	}
}

// newestRun returns a run under the store's newest definitions, once all that was accepted has landed.
func (d *Dataset) newestRun(ctx context.Context) (retention.Run, error) {
	err := d.service.catalog.Refresh(ctx)
	if err == nil {
		err = d.Sync(ctx)
	}
	run := retentionRun(d.service.catalog.Head(), d.name, d.Table)
	if err == nil {
		run.Archive, err = d.service.engine.StoppedArchive(ctx, d.ID)
	}
	return run, err
}

// RunRetention runs the dataset's policy for a person, or only says what it would do.
func (d *Dataset) RunRetention(ctx context.Context, dryRun bool) (wire.RetentionRun, error) {
	run, err := d.newestRun(ctx)
	if err != nil {
		return wire.RetentionRun{}, err
	}
	if run.Definition.Retention == nil {
		return wire.RetentionRun{}, dataset.Refuse("%s has no retention policy, so nothing ages out; give it one with retention: {max_age: 90d}", d.name)
	}
	var plan []retention.Decision
	if run.Asked = true; dryRun {
		defer d.Hold()()
		plan, err = run.Plan(ctx, d.Head())
	} else {
		plan, err = run.Do(ctx)
	}
	return retention.Report(*run.Definition.Retention, plan, dryRun), err
}

func (d *Dataset) retainOnSchedule(ctx context.Context) error {
	run, err := d.newestRun(ctx)
	if err == nil && run.Definition.Retention != nil && !run.Definition.RetentionSchedule().Paused {
		_, err = run.Do(ctx)
	}
	if err == nil && run.Archive != "" {
		err = fmt.Errorf("it waits for the view %s, whose archive has stopped", run.Archive)
	}
	if ctx.Err() == nil {
		d.noteFailure(ctx, &d.retentionError, "retention", err)
	}
	return err
}

// validateRetention refuses a bad condition, and warns of what a new policy would remove.
func (s *Service) validateRetention(ctx context.Context, p *catalog.Proposal) (warnings []string, _ error) {
	var problems config.Errors
	for _, change := range p.Changes {
		policy, before := p.After.Definitions.Datasets[change.Name].Retention, p.Before.Definitions.Datasets[change.Name]
		if change.Kind != catalog.KindDataset || policy == nil {
			continue
		}
		if before.Retention != nil && retention.Summary(*before.Retention) == retention.Summary(*policy) &&
			before.UpdateMethod() == p.After.Definitions.Datasets[change.Name].UpdateMethod() {
			continue
		}
		t, err := s.tables.Get(ctx, p.After.Tables[change.Name].ID)
		if err != nil {
			return nil, err
		}
		release := t.Hold()
		plan, err := retentionRun(p.After, change.Name, t).Plan(ctx, t.Head())
		release()
		if wrong, ok := errors.AsType[*config.Error](err); ok {
			problems = append(problems, config.Errorf(wrong.Line, "dataset %q: %s", change.Name, wrong.Message))
		} else if err != nil {
			return nil, err
		}
		if forecast := retention.Forecast(*policy, plan); forecast != "" {
			warnings = append(warnings, fmt.Sprintf("dataset %q: %s", change.Name, forecast))
		}
	}
	if problems != nil {
		return nil, problems
	}
	return warnings, nil
}
