package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// settleLimit is how long a server that is left alone may go on changing.
const settleLimit = 10 * time.Minute

// settle returns once a figure has stayed the same for a quiet spell.
func settle(ctx context.Context, what string, quiet time.Duration, read func() (int64, error)) error {
	start := time.Now()
	for last, changed := int64(-1), start; time.Since(start) < settleLimit; {
		switch figure, err := read(); {
		case err != nil:
			return err
		case figure != last:
			last, changed = figure, time.Now()
		case time.Since(changed) >= quiet:
			return nil
		}
		if err := pause(ctx, quiet/10); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s still changed after %s", what, settleLimit)
}

// awaitCompaction returns once the server has stopped making versions of its own accord.
func (t *trial) awaitCompaction(ctx context.Context) error {
	return settle(ctx, "the tables' versions", shorten(5*time.Second, t.size, time.Second), func() (sum int64, err error) {
		tables, err := t.sluice.Tables(ctx)
		for _, table := range tables {
			sum += table.Version
		}
		return sum, err
	})
}

// mostFiles is the number of live files of the table that has most.
func (t *trial) mostFiles(ctx context.Context) (most int, err error) {
	tables, err := t.sluice.Tables(ctx)
	for _, table := range tables {
		most = max(most, len(table.Files))
	}
	return most, err
}

func (t *trial) storeSize() (int64, error) {
	if t.bucket != nil {
		return 0, errors.New("the store's size is measured only on a folder; leave out -s3")
	}
	return folderSize(t.path("data/store"))
}

// shorten scales a time down, never up, to a multiple of unit.
func shorten(full time.Duration, scale float64, unit time.Duration) time.Duration {
	return max(unit, time.Duration(float64(full)*min(scale, 1)).Round(unit))
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
