package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/internal/client"
	"sluice/internal/wire"
)

const subscribers = 200

// measureAudience is hook on a dataset that many follow as server-sent events, beside one that nobody does.
func measureAudience(ctx context.Context, t *trial) error {
	duration, events, err := prepareHook(ctx, t)
	if err != nil {
		return err
	}
	t.report.work += fmt.Sprintf(", with %d subscribers to its events", subscribers)
	lines, err := os.ReadFile(events)
	if err != nil {
		return err
	}
	if _, err := t.sluice.Apply(ctx, "datasets: {followed: {webhook: {}}}"); err != nil {
		return err
	}
	var landings []time.Duration
	var sides []func() (burst, error)
	for _, dataset := range []string{"followed", "orders"} {
		s, err := senderTo(ctx, t, dataset, lines)
		if err != nil {
			return err
		}
		sides = append(sides, func() (burst, error) { return sendAndLand(ctx, t, s, dataset, events, duration, &landings) })
	}
	heard, stop := listen(ctx, t, "followed")
	defer stop()
	bursts, err := alternate(t.runs, sides...)
	if err != nil {
		return err
	}
	followed, err := t.table(ctx, "followed")
	if err == nil {
		err = heard(followed.Rows)
	}
	with, p99 := summarize(bursts[0])
	without, plainP99 := summarize(bursts[1])
	t.report.add("followed", showRates(with)+", p99 "+showTime(p99))
	t.report.add("plain", showRates(without)+", p99 "+showTime(plainP99))
	t.report.ratio(median(with)/median(without), 0.8, 0.95)
	return err
}

// listen connects the subscribers. heard waits until the events of each add up to so many rows.
func listen(ctx context.Context, t *trial, dataset string) (heard func(rows int64) error, stop func()) {
	ctx, stop = context.WithCancel(ctx)
	following, ctx := errgroup.WithContext(ctx)
	var connected sync.WaitGroup
	var mu sync.Mutex
	added := make([]int64, subscribers)
	for i := range added {
		connected.Add(1)
		ready := sync.OnceFunc(connected.Done)
		following.Go(func() error {
			defer ready()
			return t.sluice.Follow(ctx, client.Tail{Table: dataset, OnConnect: ready, OnEvent: func(e client.Event) error {
				var event wire.Event[wire.Updated]
				err := json.Unmarshal(e.Data, &event)
				mu.Lock()
				defer mu.Unlock()
				added[i] += event.Data.Added
				return err
			}})
		})
	}
	connected.Wait()
	return func(rows int64) error {
		for i, deadline := 0, time.Now().Add(10*time.Second); i < subscribers; time.Sleep(time.Millisecond) {
			mu.Lock()
			got := added[i]
			mu.Unlock()
			if got == rows {
				i++
			} else if time.Now().After(deadline) {
				return fmt.Errorf("wrong result: a subscriber heard of %d rows, not %d (%w)", got, rows, context.Cause(ctx))
			}
		}
		return nil
	}, stop
}

func senderTo(ctx context.Context, t *trial, dataset string, lines []byte) (*sender, error) {
	hookURL, err := t.sluice.HookURL(ctx, dataset)
	if err != nil {
		return nil, err
	}
	return newSender(hookURL, lines)
}
