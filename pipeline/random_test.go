package pipeline_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"sluice/internal/table"
	"sluice/internal/testenv"
	"sluice/pipeline"
)

var (
	firstSeed = flag.Uint64("random.first", 1, "the first seed of TestRandomPipelines")
	seedCount = flag.Uint64("random.count", 250, "how many seeds TestRandomPipelines tries")
	showSQL   = flag.Bool("random.sql", false, "print the oracle's SQL for a seed that fails")
)

// runTally counts the runs that were compared, after each view's first.
type runTally struct{ all, incremental, spilled atomic.Int64 }

func (c *runTally) add(run table.Run) {
	if c.all.Add(1); !run.Full {
		c.incremental.Add(1)
	}
	if slices.ContainsFunc(run.Steps, func(s table.StepRun) bool { return strings.Contains(s.Scan, "parts on disk") }) {
		c.spilled.Add(1)
	}
}

// Random views under a random history equal both their rebuild and DuckDB's answer at every moment.
// For more seeds: go test ./pipeline -run RandomPipelines -timeout 1h -v -random.count 5000
func TestRandomPipelines(t *testing.T) {
	program := testenv.Program(t, "duckdb")
	var tally runTally
	var tried, failed atomic.Uint64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 4) {
		oracle := startDuck(t, program)
		workers.Go(func() {
			for n := tried.Add(1); n <= *seedCount && failed.Load() < 10; n = tried.Add(1) {
				s := newScenario(*firstSeed + n - 1)
				if err := s.play(t.Context(), oracle, &tally); err != nil {
					failed.Add(1)
					t.Errorf("seed %d: %v\n%s", s.seed, err, s)
				}
			}
		})
	}
	workers.Wait()
	all, incremental, spilled := tally.all.Load(), tally.incremental.Load(), tally.spilled.Load()
	t.Logf("%d runs: %d incremental, %d spilled", all, incremental, spilled)
	if *seedCount >= 50 && (spilled == 0 || 3*incremental < 2*all) {
		t.Error("some runs should spill, and most should be incremental")
	}
}

// scenario is all that a seed decides.
type scenario struct {
	*generator
	seed     uint64
	memory   int
	manual   bool // views run only when asked, so that one run surely takes several changes
	datasets []*modelDataset
	moments  []moment
}

func newScenario(seed uint64) *scenario {
	g := &generator{dice: dice{rand.New(rand.NewPCG(seed, 0))}}
	s := &scenario{generator: g, seed: seed, memory: 1 << 30, manual: g.oneIn(2)}
	large := g.oneIn(16)
	g.untyped = g.oneIn(8)
	if tiny := g.oneIn(4); tiny && large {
		s.memory = 16 << 10 << g.IntN(4)
	} else if tiny {
		s.memory = 512 << g.IntN(4)
	}
	for i := range 2 + g.IntN(2) {
		s.datasets = append(s.datasets, g.dataset(large && i == 1))
	}
	for range 2 + g.IntN(3) {
		g.view(s.manual)
	}
	s.moments = g.history(s.datasets, 5+g.IntN(4))
	return s
}

func (s *scenario) datasetsYAML() string {
	text := "datasets:\n"
	for _, d := range s.datasets {
		columns := mapped(d.fields, func(f field) settings {
			if s.untyped {
				return settings{}.with("name", f.name)
			}
			return settings{}.with("name", f.name).with("type", kindTypes[f.kind].sluice)
		})
		text += fmt.Sprintf("  %s: %s\n", d.name, settings{}.with("columns", columns))
	}
	return text
}

func (s *scenario) String() string {
	text := fmt.Sprintf("memory: %d\n%sviews:\n%s", s.memory, s.datasetsYAML(), &s.yaml)
	for at, m := range s.moments {
		text += fmt.Sprintf("moment %d: restart %t, %v\n", at, m.restart, m.edits)
	}
	if *showSQL {
		text += s.sql.String()
	}
	return text
}

func (s *scenario) play(ctx context.Context, oracle *duck, tally *runTally) error {
	want, err := oracle.answer(s.generator, s.datasets, len(s.moments))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	r := &trial{ctx: ctx, options: pipeline.Options{Memory: s.memory, Folder: oracle.folder, Log: zap.NewNop()}}
	defer func() { r.engine.Stop() }()
	if err := r.start(); err != nil {
		return err
	}
	if err := r.define(s.datasetsYAML()+"views:\n"+s.yaml.String(), s.untyped); err != nil {
		return err
	}
	seen := map[string]*table.ViewEntry{}
	for at, m := range s.moments {
		if err := s.live(r, m); err != nil {
			return fmt.Errorf("moment %d: %w", at, err)
		}
		typed, err := r.typed(s.datasets)
		for _, t := range s.tables[len(s.datasets):] {
			if err == nil && slices.Contains(s.views, t.name) {
				was := seen[t.name]
				seen[t.name], err = r.verify(t.name, typed)
				if is := seen[t.name]; was != nil && is != nil && !maps.Equal(was.Inputs, is.Inputs) {
					tally.add(is.Run)
				}
			}
			if err == nil && typed {
				err = r.compare(t, want[t.name][at])
			}
			if err != nil {
				return fmt.Errorf("moment %d: %s: %w", at, t.name, err)
			}
		}
	}
	return nil
}

// live makes a moment's changes, and lets the views catch up.
func (s *scenario) live(r *trial, m moment) error {
	if m.restart {
		if err := r.start(); err != nil {
			return err
		}
	}
	for _, e := range m.edits {
		if err := r.edit(e); err != nil {
			return fmt.Errorf("%v: %w", e, err)
		}
	}
	if !s.manual {
		return r.engine.Sync(r.ctx)
	}
	for _, name := range s.views {
		if err := r.engine.Run(r.ctx, name, false); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
