package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// polarsVersion is empty when the python3 on PATH cannot import Polars.
func polarsVersion(ctx context.Context) string {
	version, err := python(ctx, "import polars; print(polars.__version__)")
	if err != nil {
		return ""
	}
	return version
}

// polarsTimed writes a lazy frame as Parquet and returns the time that took, without Python's start-up.
func polarsTimed(ctx context.Context, frame string, files []string, target string) (time.Duration, error) {
	seconds, err := python(ctx, `
import sys, time, polars
target, *files = sys.argv[1:]
start = time.perf_counter()
`+frame+`.sink_parquet(target, compression="zstd")
print(f"{time.perf_counter() - start:.6f}")
`, append([]string{target}, files...)...)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(seconds + "s")
}

func python(ctx context.Context, script string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "python3", append([]string{"-c", script}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("run python3: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
