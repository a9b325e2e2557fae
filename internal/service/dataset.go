package service

import (
	"context"
	"sync/atomic"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/connectors/refresh"
	"sluice/ingest"
	"sluice/internal/table"
	"sluice/internal/worker"
	"sluice/webhook"
)

// Dataset is a dataset with all the ways into it.
type Dataset struct {
	*ingest.Dataset
	name       string
	service    *Service
	log        *zap.Logger
	hook       *webhook.Hook
	puller     *refresh.Puller
	background background
	// Why the latest pull, and the latest scheduled retention run, failed.
	pullError, retentionError atomic.Pointer[string]
}

func (s *Service) startDataset(name string, t *table.Table, definition config.Dataset, log *zap.Logger) *Dataset {
	d := &Dataset{name: name, service: s, log: log}
	d.Dataset = ingest.Start(s.ctx, t, definition, ingest.Options{Bus: s.bus, Log: log, Spool: s.local("spool")})
	d.hook, d.puller = webhook.New(d.Dataset), refresh.New(d.Dataset, s.local("spool"))
	d.background.Loop = worker.Start(s.ctx, d.pullIfDue, nil)
	return d
}

// noteFailure keeps the outcome of some work, and tells the history when that changes.
func (d *Dataset) noteFailure(ctx context.Context, latest *atomic.Pointer[string], work string, err error) {
	var now *string
	if err != nil {
		now = new(err.Error())
	}
	d.service.activity.outcome(ctx, d.name, work, err, (latest.Swap(now) == nil) != (err == nil))
}

// definition returns the newest that this process knows.
func (d *Dataset) definition() config.Dataset {
	return d.service.catalog.Head().Definitions.Datasets[d.name]
}

func (d *Dataset) sync(ctx context.Context) error {
	if err := d.background.Sync(ctx); err != nil {
		return err
	}
	return d.Sync(ctx)
}
