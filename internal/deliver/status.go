package deliver

import (
	"context"
	"errors"
	"time"

	"sluice/internal/wire"
)

// Status says how far the destination is.
func (c *Courier) Status(ctx context.Context) (wire.Delivery, error) {
	r, _, err := c.load(ctx)
	head := c.Table.Head()
	latest := c.latest(head)
	status := wire.Delivery{Table: c.Name, Status: "ready", Error: r.Error, TableVersion: latest}
	if !r.Delivered.IsZero() {
		status.LastDelivery = &r.Delivered
	}
	if !r.Snapshot {
		status.Version = min(r.Version, latest)
	}
	if status.Lag = latest - status.Version; c.behind(r.Position, head) {
		status.Status = "running"
		for e, err := range c.Table.Walk(ctx, max(status.Version, c.Table.Floor()), latest) {
			if err == nil && !e.Change.Empty() {
				status.LagSeconds = time.Since(e.Time).Seconds()
				break
			}
		}
	}
	if r.Error != "" {
		status.Status = "failed"
	}
	return status, err
}

// Lag says how long a change has been waiting for this process to deliver it, and whether the latest try failed.
func (c *Courier) Lag() (lag time.Duration, failing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.owedSince.IsZero() {
		lag = time.Since(c.owedSince)
	}
	return lag, c.failing
}

func (c *Courier) noteOwed(owed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !owed {
		c.owedSince = time.Time{}
	} else if c.owedSince.IsZero() {
		c.owedSince = time.Now()
	}
}

func (c *Courier) noteShift(began time.Time, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failing = err != nil && !errors.Is(err, errClaimed) && !errors.Is(err, errMoved); err == nil {
		c.owedSince = began
	}
}
