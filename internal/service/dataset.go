package service

import (
	"context"
	"io"

	"go.uber.org/atomic"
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
	ctx        context.Context // ends when it is deleted
	cancel     context.CancelFunc
	// Why the latest pull, and the latest scheduled retention run, failed.
	pullError, retentionError atomic.String
}

func (s *Service) newDataset(name string, t *table.Table, definition config.Dataset, log *zap.Logger) *Dataset {
	d := &Dataset{name: name, service: s, log: log}
	d.ctx, d.cancel = context.WithCancel(s.ctx)
	d.Dataset = ingest.New(s.ctx, t, definition, ingest.Options{Home: datasetHome{s, t.ID}, Bus: s.bus, Log: log, Spool: s.local("spool")})
	d.hook, d.puller = webhook.New(d.Dataset), refresh.New(d.Dataset, s.local("spool"))
	d.background.Loop = worker.New(s.ctx, d.pullIfDue, worker.Options{Here: s.hereFunc(t.ID)})
	return d
}

// noteFailure keeps the outcome of some work, and tells the history when that changes.
func (d *Dataset) noteFailure(ctx context.Context, latest *atomic.String, work string, err error) {
	var now string
	if err != nil {
		now = err.Error()
	}
	news := (latest.Swap(now) == "") != (err == nil)
	if d.service.outcome(ctx, d.name, work, err, news); news {
		d.service.tell(notice{Standing: true})
	}
}

// Upload refuses a file that no process could land, so that sending it again is safe.
func (d *Dataset) Upload(ctx context.Context, name, sheet string, stream io.Reader, size int64) (*table.Batch, error) {
	if d.service.home(d.ID) == "" {
		return nil, ErrNoWorker
	}
	return d.Dataset.Upload(ctx, name, sheet, stream, size)
}

// definition returns the newest that this process knows.
func (d *Dataset) definition() config.Dataset {
	return d.service.catalog.Head().Definitions.Datasets[d.name]
}
