package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// duckDB runs the DuckDB command line, as the peer and as the judge of results.
type duckDB struct {
	program string
	dir     string // where it spills
}

func (d duckDB) run(ctx context.Context, script string) (string, error) {
	cmd := exec.CommandContext(ctx, d.program, "-init", os.DevNull, "-batch", "-bail", "-list", "-noheader")
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = d.dir, strings.NewReader(script), &stderr
	cmd.Env = append(os.Environ(), "TZ=UTC")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("run duckdb: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}

// query returns a line for each row, with "|" between values.
func (d duckDB) query(ctx context.Context, sql string) (string, error) {
	return d.run(ctx, sql+";\n")
}

var timerLine = regexp.MustCompile(`Run Time \(s\): real ([0-9.]+)`)

// timed runs the statements and returns their time by DuckDB's own clock, without its start-up.
func (d duckDB) timed(ctx context.Context, statements ...string) (time.Duration, error) {
	out, err := d.run(ctx, ".timer on\n"+strings.Join(statements, ";\n")+";\n")
	if err != nil {
		return 0, err
	}
	lines := timerLine.FindAllStringSubmatch(out, -1)
	if len(lines) != len(statements) {
		return 0, fmt.Errorf("read duckdb's timer: want %d times in %q", len(statements), out)
	}
	var total time.Duration
	for _, line := range lines {
		took, err := time.ParseDuration(line[1] + "s")
		if err != nil {
			return 0, fmt.Errorf("read duckdb's timer: %w", err)
		}
		total += took
	}
	return total, nil
}

func literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

func copyToParquet(query, path string) string {
	return fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, COMPRESSION zstd)", query, literal(path))
}

// readParquet is the relation of all the files' rows.
func readParquet(paths ...string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = literal(path)
	}
	return "read_parquet([" + strings.Join(quoted, ", ") + "], union_by_name = true)"
}

// readSource is the relation of a generated file's rows, flat and with their true types.
func readSource(s shape, f format, path string) string {
	columns := make([]string, len(s.fields))
	if f == asCSV {
		for i, field := range s.fields {
			columns[i] = literal(field.name) + ": " + literal(field.sqlType)
		}
		return fmt.Sprintf(`read_csv(%s, header = true, auto_detect = false, columns = {%s})`,
			literal(path), strings.Join(columns, ", "))
	}
	paths := make([]string, len(s.fields))
	for i, field := range s.fields {
		paths[i] = literal("$." + field.name)
		columns[i] = fmt.Sprintf(`v[%d]::%s AS "%s"`, i+1, field.sqlType, field.name)
	}
	return fmt.Sprintf("(SELECT %s FROM (SELECT json_extract_string(json, [%s]) AS v FROM read_ndjson_objects(%s)))",
		strings.Join(columns, ", "), strings.Join(paths, ", "), literal(path))
}

// convert writes a generated file as Parquet.
func (d duckDB) convert(ctx context.Context, s shape, f format, source, target string) error {
	_, err := d.query(ctx, copyToParquet("FROM "+readSource(s, f, source), target))
	return err
}
