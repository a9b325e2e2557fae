package pipeline

import (
	"slices"
	"time"

	"sluice/internal/table"
)

// writeLabel stands for what comes after the last step.
const writeLabel = "write"

// meter notes what each step of a run reads, writes and takes. Steps take turns on one goroutine,
// so each moment is charged to the one whose turn it is.
type meter struct {
	steps   map[string]*table.StepRun
	current *table.StepRun
	since   time.Time
}

func newMeter() *meter {
	m := &meter{steps: map[string]*table.StepRun{}, since: time.Now()}
	m.current = m.of(writeLabel)
	return m
}

func (m *meter) of(label string) *table.StepRun {
	if m.steps[label] == nil {
		m.steps[label] = &table.StepRun{Step: label}
	}
	return m.steps[label]
}

func (m *meter) enter(label string) {
	now := time.Now()
	m.current.Micros += now.Sub(m.since).Microseconds()
	m.current, m.since = m.of(label), now
}

// pass notes rows that go from one step to the next, whose turn it then is.
func (m *meter) pass(from, to string, rows int) {
	if m.enter(to); from != to {
		m.of(from).RowsWritten += int64(rows)
		m.current.RowsRead += int64(rows)
	}
}

// scanned notes that a step had to go through an input, and not only its change.
func (m *meter) scanned(label, why string) { m.of(label).Scan = why }

// report returns the steps in the order of the plan, and the rows read from tables.
func (m *meter) report(p *plan) (steps []table.StepRun, read int64) {
	m.enter(writeLabel)
	for _, s := range p.all() {
		if slices.ContainsFunc(steps, func(r table.StepRun) bool { return r.Step == s.label }) {
			continue
		}
		r := *m.of(s.label)
		if s.logic == nil {
			r.RowsRead, read = r.RowsWritten, read+r.RowsWritten
		}
		steps = append(steps, r)
	}
	return append(steps, *m.current), read
}
