package service

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"sluice/internal/access"
	"sluice/internal/table"
)

// meters counts what this process has done.
type meters struct {
	registry               *prometheus.Registry
	calls                  *prometheus.HistogramVec
	callFailures, failures *prometheus.CounterVec
	mu                     sync.Mutex
	backlog                map[string]uint64
	backlogAt              time.Time
}

func newMeters() *meters {
	m := &meters{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(m.registry)
	m.calls = with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "sluice_call_seconds", Help: "Calls of the store and of JetStream, with their retries.", Buckets: []float64{.001, .01, .05, .25, 1, 5},
	}, []string{"part", "op"})
	m.callFailures = with.NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_call_failures_total", Help: "Those of the calls that found the store or JetStream unusable.",
	}, []string{"part"})
	m.failures = with.NewCounterVec(prometheus.CounterOpts{Name: "sluice_failures_total", Help: "Failed events, by the work that failed."}, []string{"work"})
	for _, work := range []string{"run", "refresh", "retention", "subscription", "export"} {
		m.failures.WithLabelValues(work)
	}
	m.callFailures.WithLabelValues(partStore)
	m.callFailures.WithLabelValues(partJetStream)
	return m
}

func (m *meters) called(part, op string, took time.Duration, failed bool) {
	if m.calls.WithLabelValues(part, op).Observe(took.Seconds()); failed {
		m.callFailures.WithLabelValues(part).Inc()
	}
}

func (m *meters) failed(work string) {
	kind, _, _ := strings.Cut(work, " ")
	m.failures.WithLabelValues(kind).Inc()
}

// Registry has the counters, and takes more.
func (s *Service) Registry() *prometheus.Registry { return s.meters.registry }

// Gauges says how things stand, for the tables whose home this process is. With a grant it gives a figure for
// each table that this reaches. Without one it gives totals, and so no names. It asks nothing of the store.
func (s *Service) Gauges(ctx context.Context, g *access.Grant) prometheus.Gatherer {
	out := gauges{registry: prometheus.NewRegistry(), named: g != nil, vectors: map[string]*prometheus.GaugeVec{}, values: map[prometheus.Gauge]float64{}}
	r, backlog, homed := s.running.Load(), s.backlog(ctx), 0
	if g == nil {
		out.table("", figures{})
	}
	for _, t := range r.tables {
		var f figures
		if s.here(t.ID) {
			homed++
			f = s.figures(r, t)
		} else if s.home(t.ID) == "" {
			f.failing[0] = t.Dataset != nil
		}
		if f.backlog = backlog[t.ID]; g == nil || g.Reaches(t.Name) {
			out.table(t.Name, f)
		}
	}
	out.named = false
	out.add("sluice_processes", "The processes that this one knows of, itself included.", "", float64(len(s.peers.Roster().Others)+1))
	out.add("sluice_home_tables", "The tables whose work this process does.", "", float64(homed))
	out.add("sluice_ready", "1 while /readyz answers 200.", "", count(s.Ready(false) == nil))
	return out.registry
}

// backlog asks JetStream at most a few times a second, since anyone may scrape.
func (s *Service) backlog(ctx context.Context) map[string]uint64 {
	m := s.meters
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.backlogAt) > 200*time.Millisecond {
		brief, cancel := context.WithTimeout(ctx, reportTime)
		defer cancel()
		if counts, err := s.bus.Backlog(brief); err == nil {
			for id, count := range counts {
				if t := s.running.Load().byID[id]; t != nil && t.Dataset != nil {
					counts[id] = t.Dataset.Waiting(brief, count) // those that have landed stay for a moment
				}
			}
			m.backlog = counts
		}
		m.backlogAt = time.Now()
	}
	return m.backlog
}

// The kinds of a table's background work.
var works = [...]string{"landing", "run", "events", "delta", "delivery", "refresh", "retention", "upkeep"}

type figures struct {
	rows           int64
	backlog        uint64
	held, awaiting int
	// These two go by works. Scheduled work has no lag.
	lag     [5]time.Duration
	failing [len(works)]bool
}

func (s *Service) figures(r *running, t *Table) figures {
	head, own := t.Head(), s.standing(t)
	f := figures{rows: head.Rows, held: len(head.Batches.Waiting(table.Pending)), awaiting: len(head.Batches.Waiting(table.PendingDelete))}
	var landing, delivery time.Duration
	var undelivered bool
	if t.Dataset != nil {
		landing = t.Dataset.Lag()
	}
	for _, c := range r.followers[t.ID] {
		lag, failing := c.Lag()
		delivery, undelivered = max(delivery, lag), undelivered || failing
	}
	f.lag = [...]time.Duration{landing, s.engine.Lag(t.ID), t.announcer.Lag(), t.delta.Lag(), delivery}
	f.failing = [...]bool{
		own.Landing != "" || t.Damage() != nil, s.engine.Failing(t.Name), t.announcer.Err() != nil, t.delta.Err() != nil, undelivered,
		own.Pull != "", own.Retention != "", own.Upkeep != "",
	}
	return f
}

type gauges struct {
	registry *prometheus.Registry
	named    bool
	vectors  map[string]*prometheus.GaugeVec
	values   map[prometheus.Gauge]float64
}

func (g gauges) table(name string, f figures) {
	g.add("sluice_rows", "Rows in the table.", name, float64(f.rows))
	g.add("sluice_backlog_messages", "Inbox messages that have yet to land. Every process gives all of them.", name, float64(f.backlog))
	g.add("sluice_held_batches", "Batches that are held for a person.", name, float64(f.held))
	g.add("sluice_approval_batches", "Batches that wait for approval of retention.", name, float64(f.awaiting))
	for i, lag := range f.lag {
		gauge := g.gauge("sluice_lag_seconds", "How long the oldest change has been waiting for some work.", name, works[i])
		g.values[gauge] = max(g.values[gauge], lag.Seconds())
		gauge.Set(g.values[gauge])
	}
	for i, failing := range f.failing {
		g.gauge("sluice_failing", "Tables for which some work is failing.", name, works[i]).Add(count(failing))
	}
}

func (g gauges) add(metric, help, table string, value float64) {
	g.gauge(metric, help, table, "").Add(value)
}

func (g gauges) gauge(metric, help, table, work string) prometheus.Gauge {
	var names, values []string
	if g.named {
		names, values = append(names, "table"), append(values, table)
	}
	if work != "" {
		names, values = append(names, "work"), append(values, work)
	}
	if g.vectors[metric] == nil {
		g.vectors[metric] = promauto.With(g.registry).NewGaugeVec(prometheus.GaugeOpts{Name: metric, Help: help}, names)
	}
	return g.vectors[metric].WithLabelValues(values...)
}

func count(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
