package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/internal/wire"
)

const soakRate = 2000 // orders a second

// soakTimes pace a soak.
type soakTimes struct {
	duration, window, schedule, maxAge, keepChanges, grace, reading time.Duration
}

// timesOfSoak shortens the server's times in a soak of under ten minutes, so that rows, changes and
// files have all begun to expire by the end of its first sixth.
func timesOfSoak(size float64) soakTimes {
	duration := max(6*time.Second, time.Duration(size*float64(30*time.Minute)).Round(time.Second))
	scale := duration.Minutes() / 10
	return soakTimes{
		duration:    duration,
		window:      shorten(2*time.Second, scale, 200*time.Millisecond),
		schedule:    shorten(5*time.Second, scale, time.Second),
		maxAge:      shorten(time.Minute, scale, 2*time.Second),
		keepChanges: shorten(20*time.Second, scale, time.Second),
		grace:       shorten(10*time.Second, scale, time.Second),
		reading:     shorten(10*time.Second, scale, time.Second),
	}
}

func soakFlags(size float64) []string {
	times := timesOfSoak(size)
	return []string{"--keep-changes", times.keepChanges.String(), "--grace", times.grace.String()}
}

// measureSoak keeps rows arriving and expiring, and watches for anything that grows.
func measureSoak(ctx context.Context, t *trial) error {
	times := timesOfSoak(t.size)
	g := scaled(t.shape, asNDJSON, soakRate*times.duration.Seconds())
	t.report.work = fmt.Sprintf("%.0f events a second on %d connections for %s, each kept for %s",
		float64(g.rows)/times.duration.Seconds(), streamConnections, times.duration, times.maxAge)
	settings := fmt.Sprintf(`webhook: {batch_window: %s}, retention: {schedule: "@every %s", max_age: %.0fs}`,
		times.window, times.schedule, times.maxAge.Seconds())
	if _, err := emptyShop(ctx, t, settings); err != nil {
		return err
	}
	events, err := newStream(ctx, t, g)
	if err != nil {
		return err
	}

	watched := watchedGauges(ctx, t)
	var paused time.Time
	done := make(chan struct{})
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return events.send(running, times.duration, done) })
	group.Go(func() error { return browse(running, t, times, done) })
	group.Go(func() error {
		defer close(done)
		if err := watched.sample(running, times.duration); err != nil {
			return err
		}
		// Otherwise the rows would expire while they are checked.
		_, err := t.sluice.ChangeAutomation(running, "orders", "retention", "pause")
		paused = time.Now()
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	watched.report(t.report)
	events.report(t.report)
	if err := t.sluice.Wait(ctx); err != nil {
		return err
	}
	if err := t.awaitCompaction(ctx); err != nil {
		return err
	}
	// A batch is as old as its first event, so a later one may go up to a window early.
	if err := events.check(ctx, paused.Add(times.window-times.maxAge)); err != nil {
		return err
	}
	return checkSound(ctx, t)
}

// browse pages through the dataset and a view now and then, until done closes.
func browse(ctx context.Context, t *trial, times soakTimes, done <-chan struct{}) error {
	for turn := 0; ; turn++ {
		select {
		case <-done:
			return nil
		case <-time.After(times.reading):
		}
		start := time.Now()
		err := readPages(ctx, t, []string{"orders", "sales"}[turn%2])
		// Only a reader that outstays the grace period may lose its version.
		problem, answered := errors.AsType[*wire.Problem](err)
		if expired := answered && problem.Status == http.StatusGone && time.Since(start) > times.grace; err != nil && !expired {
			return err
		}
	}
}

func readPages(ctx context.Context, t *trial, table string) error {
	seen := map[int64]bool{}
	for query := (url.Values{"limit": {"5000"}}); ; {
		var page struct {
			Rows []struct{ ID int64 }
			Next *string
		}
		if err := t.sluice.Get(ctx, "/v1/tables/"+table+"/rows?"+query.Encode(), &page); err != nil {
			return err
		}
		for _, row := range page.Rows {
			if seen[row.ID] {
				return fmt.Errorf("wrong result: the pages of %s have order %d twice", table, row.ID)
			}
			seen[row.ID] = true
		}
		if page.Next == nil {
			return nil
		}
		query.Set("cursor", *page.Next)
	}
}

// checkSound fails unless both views equal their rebuilds and the store has no fault.
func checkSound(ctx context.Context, t *trial) error {
	for _, view := range []string{"sales", "by_region"} {
		if _, err := t.table(ctx, view); err != nil {
			return err
		}
		v, err := t.sluice.Verify(ctx, view)
		if err != nil {
			return fmt.Errorf("verify %s: %w", view, err)
		}
		if !v.Equal {
			return fmt.Errorf("wrong result: %s lacks %d rows of its rebuild, and has %d others", view, v.Missing, v.Extra)
		}
	}
	check, err := t.sluice.Check(ctx, "")
	if err == nil && !check.OK {
		err = fmt.Errorf("wrong result: the store has faults: %+v", check.Tables)
	}
	return err
}
