package service

import (
	"context"
	"fmt"
	"slices"

	"sluice/config"
	"sluice/internal/catalog"
	"sluice/internal/schedule"
	"sluice/internal/table"
	"sluice/internal/wire"
	"sluice/retention"
)

// automation is something that a dataset's definition has run on a schedule.
type automation struct {
	schedule.Job
	kind, summary string
	// pause changes a definition so that the automation is paused or not, and nothing else is.
	pause func(definition *config.Dataset, paused bool)
}

func (d *Dataset) automations(definition config.Dataset) (all []automation) {
	add := func(a automation, when config.Schedule, run func(context.Context) error) {
		a.Folder, a.Schedule = d.Key("_sluice_schedule/"+a.kind+"/"), when
		a.Run = func(ctx context.Context) error { return run(table.WithActor(ctx, table.BySchedule)) }
		all = append(all, a)
	}
	if definition.Schedule.Spec.Value != "" {
		add(automation{kind: "refresh", summary: "Pulls what is new in the source", pause: pauseRefresh}, definition.Schedule,
			func(ctx context.Context) error {
				_, err := d.pull(ctx, false)
				return err
			})
	}
	if definition.Retention != nil {
		add(automation{kind: "retention", summary: retention.Summary(*definition.Retention), pause: pauseRetention}, definition.RetentionSchedule(),
			d.retainOnSchedule)
	}
	return all
}

func pauseRefresh(definition *config.Dataset, paused bool) {
	retention := definition.RetentionSchedule().Paused
	if definition.Schedule.Paused = paused; definition.Retention != nil {
		pauseRetention(definition, retention)
	}
}

func pauseRetention(definition *config.Dataset, paused bool) {
	definition.Retention = new(*definition.Retention)
	if definition.Retention.Paused = nil; paused != definition.Schedule.Paused {
		definition.Retention.Paused = &paused
	}
}

func (d *Dataset) scheduledExports() []*Courier {
	return slices.DeleteFunc(d.service.couriers(catalog.KindExport), func(c *Courier) bool { return c.Name != d.name || c.schedule.Spec.Value == "" })
}

// Automations lists what runs on the dataset on a schedule.
func (d *Dataset) Automations(ctx context.Context) (wire.Automations, error) {
	out := wire.Automations{Automations: []wire.Automation{}}
	all := d.automations(d.definition())
	for _, c := range d.scheduledExports() {
		all = append(all, automation{
			Folder: c.scheduleFolder(), Schedule: c.schedule, kind: catalog.FollowerKey(c.kind, c.name), summary: "Exports its rows",
		})
	}
	for _, a := range all {
		status, err := d.service.scheduler.Status(ctx, a.Folder)
		if err != nil {
			return out, err
		}
		line := wire.Automation{
			Kind: a.kind, Summary: a.summary, Schedule: a.Schedule.Spec.Value, Timezone: a.Schedule.Location().String(), Paused: a.Schedule.Paused,
		}
		if !status.Next.IsZero() {
			line.NextRun = new(status.Next.UTC())
		}
		if last := status.Last; last != nil {
			if line.LastRun = (&wire.ScheduledRun{Started: last.Started.UTC(), Error: last.Error}); !last.Finished.IsZero() {
				line.LastRun.Finished = new(last.Finished.UTC())
			}
		}
		out.Automations = append(out.Automations, line)
	}
	return out, nil
}

func pauseNote(paused bool) string {
	if paused {
		return "paused"
	}
	return "resumed"
}

// Pause pauses or resumes one of the dataset's automations, by editing its definition.
func (d *Dataset) Pause(ctx context.Context, kind string, paused bool) error {
	for _, c := range d.scheduledExports() {
		if kind == catalog.FollowerKey(c.kind, c.name) {
			return c.Pause(ctx, paused)
		}
	}
	_, err := d.service.apply(ctx, false, pauseNote(paused)+" its "+kind, func(c *catalog.Snapshot) (config.Definitions, error) {
		definition := c.Definitions.Datasets[d.name]
		all := d.automations(definition)
		at := slices.IndexFunc(all, func(a automation) bool { return a.kind == kind })
		if at < 0 {
			return config.Definitions{}, NotFound(fmt.Sprintf("%s has no automation %.40q; it can have refresh and retention, and export NAME", d.name, kind))
		}
		all[at].pause(&definition, paused)
		return config.Definitions{Datasets: map[string]config.Dataset{d.name: definition}}, nil
	})
	return err
}
