package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"sluice/internal/testserver"
)

// A lab is what the benchmarks of one command share.
type lab struct {
	shape       shape
	size        float64
	binary      string
	duck        duckDB
	hasPolars   bool
	inputs      string // the folder of generated files
	scratch     string // a folder that is removed at the end
	description string
	bucket      *bucket // nil if stores are folders
}

func makeScratch(parent string) (string, error) {
	parent = cmp.Or(parent, os.TempDir())
	if err := os.MkdirAll(parent, 0o750); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "sluice-bench-")
}

func newLab(ctx context.Context, opts options, scratch string) (*lab, error) {
	program, err := exec.LookPath("duckdb")
	if err != nil {
		return nil, fmt.Errorf("results are checked by DuckDB, so install its command line: %w", err)
	}
	l := &lab{
		shape: opts.shape, size: opts.size, binary: opts.binary, duck: duckDB{program, scratch},
		inputs: cmp.Or(opts.dir, scratch), scratch: scratch,
	}
	version, err := l.duck.query(ctx, "SELECT version()")
	if err != nil {
		return nil, err
	}
	l.description = hardware() + "; DuckDB " + version
	if version := polarsVersion(ctx); version != "" {
		l.hasPolars = true
		l.description += "; Polars " + version
	}
	if l.binary == "" {
		l.binary, err = testserver.Build(scratch)
	}
	return l, err
}

// try runs one benchmark on a new server. The report has whatever was found before an error.
func (l *lab) try(ctx context.Context, b benchmark, runs int) (*report, error) {
	t := &trial{lab: l, runs: runs, dir: filepath.Join(l.scratch, b.name), report: &report{}}
	if b.flags != nil {
		t.flags = b.flags(l.size)
	}
	return t.report, t.serve(func() error { return b.measure(ctx, t) })
}
