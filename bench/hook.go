package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/internal/wire"
)

const (
	hookLatencyBar = 10 * time.Millisecond
	landingLimit   = 2 * time.Second
)

// measureHook posts one event a request, beside a handler that drops them.
func measureHook(ctx context.Context, t *trial) (err error) {
	duration, events, err := prepareHook(ctx, t)
	if err != nil {
		return err
	}
	hookURL, err := t.sluice.HookURL(ctx, "orders")
	if err != nil {
		return err
	}
	bare, err := startBare(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bare.stop()) }()
	lines, err := os.ReadFile(events)
	if err != nil {
		return err
	}
	toSluice, err := newSender(hookURL, lines)
	if err != nil {
		return err
	}
	toBare, err := newSender(bare.url, lines)
	if err != nil {
		return err
	}

	var landings []time.Duration
	bursts, err := alternate(t.runs,
		func() (burst, error) { return sendAndLand(ctx, t, toSluice, "orders", events, duration, &landings) },
		func() (burst, error) { return toBare.send(ctx, duration) },
	)
	if err != nil {
		return err
	}
	return reportHook(ctx, t, bursts[0], bursts[1], slices.Max(landings[1:]), len(toSluice.refused))
}

// prepareHook defines the dataset orders, and returns the length of a burst and the file of events.
func prepareHook(ctx context.Context, t *trial) (duration time.Duration, events string, err error) {
	duration = max(100*time.Millisecond, time.Duration(t.size*float64(5*time.Second)))
	t.report.work = fmt.Sprintf("one event a request on %d connections for %s, median of %d", connections, duration, t.runs)
	if events, err = scaled(t.shape, asNDJSON, 100_000*min(t.size, 1)).file(ctx, t.inputs, asNDJSON); err == nil {
		_, err = t.sluice.Apply(ctx, "datasets: {orders: {webhook: {}}}")
	}
	return duration, events, err
}

// sendAndLand sends one burst, notes how long its rows then took to land, and checks them.
func sendAndLand(ctx context.Context, t *trial, s *sender, dataset, events string, duration time.Duration, landings *[]time.Duration) (burst, error) {
	b, err := s.send(ctx, duration)
	if err != nil {
		return b, err
	}
	if err := t.sluice.Wait(ctx); err != nil {
		return b, err
	}
	*landings = append(*landings, time.Since(b.end))
	return b, checkLanded(ctx, t, s, dataset, events)
}

// checkLanded compares the dataset with every event that was answered 202. One that was refused
// may have landed or not.
func checkLanded(ctx context.Context, t *trial, s *sender, dataset, events string) error {
	table, err := t.table(ctx, dataset)
	if err != nil {
		return err
	}
	refused := make([]string, len(s.refused))
	for i, id := range s.refused {
		refused[i] = strconv.FormatInt(id, 10)
	}
	accepted := "id NOT IN (SELECT unnest([" + strings.Join(refused, ",") + "]::BIGINT[]))"
	sent := fmt.Sprintf("(SELECT n AS id, e.* EXCLUDE (id) FROM range(%d, %d) ids(n) JOIN %s e ON e.id = n %% %d + 1)",
		firstEventID, firstEventID+s.sent.Load(), readSource(t.shape, asNDJSON, events), len(s.requests))
	return t.duck.expectOrders(ctx, t.shape.fields,
		"(FROM "+readParquet(table.Files...)+" WHERE "+accepted+")", "(FROM "+sent+" WHERE "+accepted+")")
}

func reportHook(ctx context.Context, t *trial, ours, bare []burst, landing time.Duration, refused int) error {
	table, err := t.table(ctx, "orders")
	if err != nil {
		return err
	}
	stored, err := totalSize(table.Files...)
	if err != nil {
		return err
	}
	rates, p99 := summarize(ours)
	bareRates, bareP99 := summarize(bare)
	t.report.add("sluice", showRates(rates))
	t.report.add("bare handler", showRates(bareRates)+", p99 "+showTime(bareP99))
	t.report.ratio(median(rates)/median(bareRates), 0.4, 0.85)
	t.report.judge("p99", showTime(p99), hookLatencyBar.String(), p99 < hookLatencyBar)
	t.report.judge("landed within", showTime(landing), landingLimit.String(), landing <= landingLimit)
	if refused > 0 {
		t.report.add("refused", fmt.Sprintf("%d requests, with 503", refused))
	}
	t.report.add("stored", fmt.Sprintf("%s for %d rows", showBytes(stored), table.Rows))
	if err := reportCosts(ctx, t, table); err != nil {
		return err
	}
	if err := t.judgeMemory(1000 * megabyte); err != nil {
		return err
	}
	if landing > landingLimit {
		return fmt.Errorf("the rate does not count: rows were still landing %s after the last answer", showTime(landing))
	}
	return nil
}

// reportCosts gives what a larger installation is planned by.
func reportCosts(ctx context.Context, t *trial, table wire.Table) error {
	seconds, err := t.sluice.Metric(ctx, "process_cpu_seconds_total")
	if err != nil {
		return err
	}
	t.report.add("CPU an event", fmt.Sprintf("%.1f µs", seconds*1e6/float64(table.Rows)))
	var calls []string
	for _, op := range []string{"put", "create", "list", "get"} {
		count, err := t.sluice.Metric(ctx, fmt.Sprintf(`sluice_call_seconds_count{op=%q,part="store"}`, op))
		if err != nil {
			return err
		}
		calls = append(calls, fmt.Sprintf("%.1f %s", count/float64(table.Version), op))
	}
	t.report.add("calls a commit", strings.Join(calls, ", "))
	return nil
}

// summarize returns each burst's rate, and the median of their 99th percentiles.
func summarize(bursts []burst) (rates []float64, p99 time.Duration) {
	var tails []time.Duration
	for _, b := range bursts {
		rates = append(rates, b.rate())
		tails = append(tails, percentile(b.latencies, 99))
	}
	return rates, median(tails)
}
