// Package testenv gives tests and benchmarks the real programs and data that
// they need. What it starts listens only on loopback, and stops with the test.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Program returns the path of a program on PATH. Without it the test is
// skipped, or fails if SLUICE_TEST_REQUIRE_PROGRAMS is 1.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		if os.Getenv("SLUICE_TEST_REQUIRE_PROGRAMS") == "1" {
			t.Fatalf("%s is required and is not on PATH", name)
		}
		t.Skipf("%s is not on PATH; .ci/run installs it", name)
	}
	return path
}

// DuckDB runs sql in an empty database, and returns its output as CSV with a
// header. As DuckDB's shell prints it, a null is NULL.
func DuckDB(t testing.TB, sql string) string {
	t.Helper()
	cmd := exec.Command(Program(t, "duckdb"), "-init", os.DevNull, "-batch", "-bail", "-csv", "-header")
	cmd.Stdin = strings.NewReader("SET autoinstall_known_extensions = false;\n" + sql + "\n;\n")
	cmd.Env = append(os.Environ(), "TZ=UTC")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("duckdb: %v\n%s\nin: %s", err, &stderr, sql)
	}
	return string(out)
}

// Shared returns the path of rel among the sample data kept beside the
// repository. The data is optional, so without it the test is always skipped.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(moduleRoot(t), "..", "shared", "data", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no sample data: %v", err)
	}
	return path
}

// startDir is taken before any test can change directory.
var startDir, _ = os.Getwd()

func moduleRoot(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Skipf("no sample data: %s is not inside the module", startDir)
	return ""
}
