package main

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

func TestMain(m *testing.M) {
	serveBareIfAsked()
	os.Exit(m.Run())
}

// Speed is not judged here: each benchmark must run, and find its results right.
func TestTinySize(t *testing.T) {
	testenv.Program(t, "duckdb")
	dir := t.TempDir()
	binary, err := testserver.Build(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range benchmarks {
		t.Run(b.name, func(t *testing.T) {
			for _, program := range b.needs {
				testenv.Program(t, program)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			var out strings.Builder
			if err := run(ctx, []string{b.name, "-size", "0.002", "-runs", "1", "-binary", binary, "-dir", dir}, &out); err != nil {
				t.Fatal(err)
			}
			if !strings.Contains(out.String(), " bar ") {
				t.Errorf("no figure against its bar in:\n%s", &out)
			}
		})
	}
}
