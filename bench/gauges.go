package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// growthBar is the most that a flat figure grows.
const growthBar = 1.2

// A gauge is a figure that should stay flat under a steady load.
type gauge struct {
	name    string
	unit    unit
	read    func() (int64, error)
	samples []int64
}

// A unit is a way to show figures. Growth within its noise counts for nothing, however small the figure was.
type unit struct {
	show  func(int64) string
	noise int64
}

var (
	inBytes  = unit{showBytes, megabyte}
	inCounts = unit{func(n int64) string { return fmt.Sprint(n) }, 3}
)

// gauges are sampled together.
type gauges struct {
	all   []*gauge
	times []time.Duration
}

func watchedGauges(ctx context.Context, t *trial) *gauges {
	metric := func(name string) func() (int64, error) {
		return func() (int64, error) {
			value, err := t.sluice.Metric(ctx, name)
			return int64(value), err
		}
	}
	rows := func() (int64, error) {
		table, err := t.sluice.Table(ctx, "orders")
		return table.Rows, err
	}
	all := []*gauge{
		{name: "rows", unit: inCounts, read: rows},
		{name: "resident", unit: inBytes, read: t.sluice.Memory},
		{name: "heap", unit: inBytes, read: metric("go_memstats_heap_inuse_bytes")},
		{name: "open files", unit: inCounts, read: t.sluice.OpenFiles},
		{name: "goroutines", unit: inCounts, read: metric("go_goroutines")},
		{name: "inbox", unit: inBytes, read: func() (int64, error) { return t.streamSize("SLUICE_INBOX") }},
		{name: "events", unit: inBytes, read: func() (int64, error) { return t.streamSize("SLUICE_EVENTS") }},
		{name: "store", unit: inBytes, read: t.storeSize},
	}
	return &gauges{all: slices.DeleteFunc(all, func(g *gauge) bool {
		_, err := g.read()
		return errors.Is(err, errors.ErrUnsupported)
	})}
}

// streamSize is what one of the embedded JetStream's streams has on disk.
func (t *trial) streamSize(name string) (int64, error) {
	const nats = "data/nats/"
	found, err := fs.Glob(os.DirFS(t.path(nats)), "jetstream/*/streams/"+name)
	if err != nil {
		return 0, err
	}
	if len(found) != 1 {
		return 0, fmt.Errorf("%d folders are named after the stream %s", len(found), name)
	}
	return folderSize(t.path(nats + found[0]))
}

// sample reads all gauges throughout duration. The number of samples is prime, so that they do not
// keep step with the server's schedules and see one part of each cycle only.
func (gs *gauges) sample(ctx context.Context, duration time.Duration) error {
	samples := 397
	if duration < time.Minute {
		samples = 37
	}
	start := time.Now()
	for i := range samples {
		if err := pause(ctx, duration/time.Duration(samples)*time.Duration(i+1)-time.Since(start)); err != nil {
			return err
		}
		gs.times = append(gs.times, time.Since(start))
		for _, g := range gs.all {
			value, err := g.read()
			if err != nil {
				return fmt.Errorf("sample %s: %w", g.name, err)
			}
			g.samples = append(g.samples, value)
		}
	}
	return nil
}

// report shows the median of each twelfth, and judges the last third against the second sixth, which follows the warm-up.
func (gs *gauges) report(r *report) {
	const parts = 12
	addRow := func(label string, cell func(*gauge) string) {
		var row strings.Builder
		for _, g := range gs.all {
			fmt.Fprintf(&row, "%-12s", cell(g))
		}
		r.add(label, row.String())
	}
	n := len(gs.times)
	addRow("until", func(g *gauge) string { return g.name })
	for part := range parts {
		from, to := n*part/parts, n*(part+1)/parts
		addRow(gs.times[to-1].Round(100*time.Millisecond).String(), func(g *gauge) string { return g.unit.show(median(g.samples[from:to])) })
	}
	for _, g := range gs.all {
		early, late := median(g.samples[n/6:n/3]), median(g.samples[n*2/3:])
		most := max(int64(growthBar*float64(early)), early+g.unit.noise)
		r.judge(g.name, g.unit.show(early)+" to "+g.unit.show(late), "flat, at most "+g.unit.show(most), late <= most)
	}
}
