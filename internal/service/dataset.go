package service

import (
	"context"
	"sync/atomic"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/connectors/files"
	"sluice/ingest"
	"sluice/internal/dataset"
	"sluice/internal/table"
	"sluice/internal/worker"
	"sluice/webhook"
)

// Dataset is a dataset with all the ways into it.
type Dataset struct {
	*ingest.Dataset
	name    string
	service *Service
	hook    *webhook.Hook
	source  *files.Source
	// pulls runs the pulls that nobody asked for by name: at the start, and after an apply.
	pulls *worker.Loop
	due   atomic.Bool
	// Why the latest pull, and the latest scheduled retention run, failed.
	pullError, retentionError atomic.Pointer[string]
}

// SourceError is why a pull failed.
type SourceError struct{ error }

func (s *Service) startDataset(name string, t *table.Table, definition config.Dataset, log *zap.Logger) *Dataset {
	d := &Dataset{name: name, service: s}
	d.Dataset = ingest.Start(s.ctx, t, definition, ingest.Options{Bus: s.bus, Log: log, Spool: s.local("spool")})
	d.hook = webhook.New(d.Dataset)
	d.source = &files.Source{Folder: s.settings.FilesFolder(), Private: s.settings.Data, Dataset: d.Dataset}
	d.due.Store(definition.Source != nil && d.source.Folder != "" && !definition.Schedule.Paused)
	d.pulls = worker.Start(s.ctx, func(ctx context.Context) error {
		if d.due.Swap(false) {
			if _, err := d.Pull(ctx); err != nil && ctx.Err() == nil {
				log.Warn("a pull failed; see the dataset's status for the cause")
			}
		}
		return nil
	}, nil)
	return d
}

// pullSoon has the source pulled in the background.
func (d *Dataset) pullSoon() {
	d.due.Store(true)
	d.pulls.Wake()
}

// Pull reads what is new in the dataset's source, and returns the batches once they have landed.
func (d *Dataset) Pull(ctx context.Context) ([]*table.Batch, error) {
	definitions := d.service.catalog.Head().Definitions
	source := definitions.Datasets[d.name].Source
	if source == nil {
		return nil, dataset.Refuse("%s has no source to refresh from", d.name)
	}
	batches, err := d.source.Pull(ctx, definitions.Connections[source.Connection.Value], *source)
	if ctx.Err() != nil {
		return batches, err
	}
	if d.noteFailure(ctx, &d.pullError, "refresh", err); err != nil {
		return batches, &SourceError{err}
	}
	return batches, nil
}

// noteFailure keeps the outcome of some work, and tells the history when that changes.
func (d *Dataset) noteFailure(ctx context.Context, latest *atomic.Pointer[string], work string, err error) {
	if err == nil && latest.Swap(nil) != nil {
		d.service.activity.note(ctx, d.name, "recovered", "its "+work+" works again")
	} else if err != nil && latest.Swap(new(err.Error())) == nil {
		d.service.activity.note(ctx, d.name, "failed", "its "+work+" failed; its status gives the cause")
	}
}

// definition returns the newest that this process knows.
func (d *Dataset) definition() config.Dataset {
	return d.service.catalog.Head().Definitions.Datasets[d.name]
}

func (d *Dataset) sync(ctx context.Context) error {
	if err := d.pulls.Sync(ctx); err != nil {
		return err
	}
	return d.Sync(ctx)
}
