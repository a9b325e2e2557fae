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

// polarsCSV converts a CSV file to Parquet and returns the time that took, without Python's start-up.
func polarsCSV(ctx context.Context, source, target string) (time.Duration, error) {
	seconds, err := python(ctx, `
import sys, time, polars
start = time.perf_counter()
polars.scan_csv(sys.argv[1], try_parse_dates=True).sink_parquet(sys.argv[2], compression="zstd")
print(f"{time.perf_counter() - start:.6f}")
`, source, target)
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
