package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const megabyte = 1e6

// A report is what one benchmark found.
type report struct {
	work  string
	lines []line
}

type line struct{ label, value, verdict string }

func (r *report) add(label, value string) {
	r.lines = append(r.lines, line{label: label, value: value})
}

// judge adds a figure that has a bar.
func (r *report) judge(label, value, bar string, met bool) {
	verdict := "MISSED"
	if met {
		verdict = "met"
	}
	r.lines = append(r.lines, line{label, value, "bar " + bar + ": " + verdict})
}

// ratio adds Sluice's speed as a multiple of its peer's.
func (r *report) ratio(ratio, bar, goal float64) {
	r.judge("ratio", fmt.Sprintf("%.2f×", ratio), fmt.Sprintf("%g× (goal %g×)", bar, goal), ratio >= bar)
}

// atMost adds a multiple that should stay small.
func (r *report) atMost(label string, ratio, bar float64) {
	r.judge(label, fmt.Sprintf("%.2f×", ratio), fmt.Sprintf("at most %g×", bar), ratio <= bar)
}

func (r *report) String() string {
	var text strings.Builder
	text.WriteString(r.work + "\n")
	for _, l := range r.lines {
		text.WriteString(strings.TrimRight(fmt.Sprintf("  %-18s%-18s %s", l.label, l.value, l.verdict), " ") + "\n")
	}
	return text.String()
}

// percentile is by nearest rank.
func percentile[T cmp.Ordered](values []T, p float64) T {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(p*float64(len(values))/100))-1]
}

func median[T time.Duration | int64 | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func showTime(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func showTimes(times []time.Duration) string {
	return fmt.Sprintf("%s (%s to %s)", showTime(median(times)), showTime(slices.Min(times)), showTime(slices.Max(times)))
}

func showRates(rates []float64) string {
	return fmt.Sprintf("%.0f/s (%.0f to %.0f)", median(rates), slices.Min(rates), slices.Max(rates))
}

func showBytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/megabyte) }
