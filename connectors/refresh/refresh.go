// Package refresh pulls a dataset's source through any connector: it decides what is new, and
// commits how far it has read together with the rows.
package refresh

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"sluice/config"
	"sluice/connectors"
	"sluice/ingest"
	"sluice/internal/table"
	"sluice/internal/wire"
)

// Puller pulls one dataset, one pull at a time.
type Puller struct {
	dataset *ingest.Dataset
	spool   string
	turn    chan struct{}
	running atomic.Pointer[pull]
}

// New returns a puller, which may keep downloads in spool.
func New(d *ingest.Dataset, spool string) *Puller {
	return &Puller{dataset: d, spool: spool, turn: make(chan struct{}, 1)}
}

// pull is one pull under way.
type pull struct {
	*Puller
	client     connectors.Opened
	definition config.Dataset
	source     config.Source
	full       bool
	started    time.Time
	edited     context.Context
	interrupt  context.CancelFunc
	rows       atomic.Int64
	file       atomic.Pointer[string]
}

// Turn waits for any other pull to end. The next one waits until done is called.
func (p *Puller) Turn(ctx context.Context) (done func(), _ error) {
	select {
	case p.turn <- struct{}{}:
		return func() { <-p.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ErrEdited ends a pull that was interrupted. Nothing of it has landed.
var ErrEdited = errors.New("the source was edited during the pull")

// Interrupt stops the reading of rows under a definition that no longer holds.
func (p *Puller) Interrupt() {
	if own := p.running.Load(); own != nil {
		own.interrupt()
	}
}

// Pull lands what is new in the source, and returns its batches. With full, it reads everything,
// which takes the place of what the source brought before. The caller has the turn.
func (p *Puller) Pull(ctx context.Context, client connectors.Opened, definition config.Dataset, full bool) ([]*table.Batch, error) {
	own := &pull{Puller: p, client: client, definition: definition, source: *definition.Source, full: full, started: time.Now()}
	own.edited, own.interrupt = context.WithCancel(context.WithoutCancel(ctx))
	defer own.interrupt()
	p.running.Store(own)
	defer p.running.Store(nil)
	defer p.dataset.HoldFrom(table.NoVersion)()
	// A pull that was cut off may have left its rows in the inbox.
	if err := p.dataset.Sync(ctx); err != nil {
		return nil, err
	}
	if reader, ok := client.Client.(connectors.FileReader); ok {
		return own.pullFiles(ctx, reader)
	}
	return own.pullRows(ctx, client.Client.(connectors.RowReader), nil)
}

// Progress describes the pull that is under way, or is nil.
func (p *Puller) Progress() *wire.Pull {
	own := p.running.Load()
	if own == nil {
		return nil
	}
	progress := &wire.Pull{Started: own.started.UTC(), Rows: own.rows.Load()}
	if file := own.file.Load(); file != nil {
		progress.File = *file
	}
	return progress
}
