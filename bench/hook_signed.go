package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"
)

const hookSecret = "a secret for the benchmark"

// measureSignedHook posts events with GitHub's signatures and delivery ids, beside the same without.
func measureSignedHook(ctx context.Context, t *trial) error {
	duration, events, err := prepareHook(ctx, t)
	if err != nil {
		return err
	}
	lines, err := os.ReadFile(events)
	if err != nil {
		return err
	}
	if _, err := t.sluice.Apply(ctx, fmt.Sprintf("datasets: {signed: {webhook: {verify: github, secret: %q}}}", hookSecret)); err != nil {
		return err
	}
	var landings []time.Duration
	var sides []func() (burst, error)
	for _, dataset := range []string{"signed", "orders"} {
		s, err := senderTo(ctx, t, dataset, lines)
		if err != nil {
			return err
		}
		if dataset == "signed" {
			s.signWith(hookSecret)
		}
		sides = append(sides, func() (burst, error) { return sendAndLand(ctx, t, s, dataset, events, duration, &landings) })
	}
	bursts, err := alternate(t.runs, sides...)
	if err != nil {
		return err
	}
	signed, p99 := summarize(bursts[0])
	plain, plainP99 := summarize(bursts[1])
	t.report.add("signed", showRates(signed)+", p99 "+showTime(p99))
	t.report.add("plain", showRates(plain)+", p99 "+showTime(plainP99))
	t.report.ratio(median(signed)/median(plain), 0.7, 0.9)
	landing := slices.Max(landings[len(sides):])
	t.report.judge("landed within", showTime(landing), landingLimit.String(), landing <= landingLimit)
	return t.judgeMemory(1000 * megabyte)
}
