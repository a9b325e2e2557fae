package pipeline_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const nullCell = "∅"

// duck is a long-lived duckdb process.
type duck struct {
	in     io.Writer
	out    *bufio.Reader
	folder string
}

func startDuck(t *testing.T, program string) *duck {
	cmd := exec.Command(program, "-batch", "-list", "-noheader", "-nullvalue", nullCell)
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	// In DuckDB 1.5 this optimizer can swap the values of two partition columns.
	fmt.Fprintln(in, ".bail off\nSET threads = 1; SET disabled_optimizers = 'top_n_window_elimination';")
	return &duck{in, bufio.NewReader(out), t.TempDir()}
}

// answers has a table's rows at each moment.
type answers map[string][][]string

// answer works out every table for a whole history.
func (d *duck) answer(g *generator, datasets []*modelDataset, moments int) (answers, error) {
	var script strings.Builder
	fmt.Fprintf(&script, "BEGIN;\nCREATE TABLE moments AS FROM range(%d) moments(_m);\n", moments)
	for _, set := range datasets {
		path := filepath.Join(d.folder, set.name+".csv")
		if err := os.WriteFile(path, []byte(set.csv.String()), 0o600); err != nil {
			return nil, err
		}
		columns := mapped(set.fields, func(f field) string { return f.sql + " " + kindTypes[f.kind].sql })
		fmt.Fprintf(&script, "CREATE TABLE %s (_m BIGINT, _n BIGINT, %s);\n", set.name, strings.Join(columns, ", "))
		fmt.Fprintf(&script, "COPY %s FROM '%s' (DELIMITER '|', HEADER false, AUTO_DETECT false, BUFFER_SIZE 2000000);\n", set.name, path)
	}
	script.WriteString(g.sql.String())
	all := answers{}
	for _, t := range g.tables[len(datasets):] {
		all[t.name] = make([][]string, moments)
		cells := mapped(t.fields, func(f field) string { return "coalesce(" + f.as(textKind) + ", '" + nullCell + "')" })
		fmt.Fprintf(&script, "SELECT concat_ws('|', '%s', _m, %s) FROM %[1]s ORDER BY _m, _n;\n", t.name, strings.Join(cells, ", "))
	}
	go fmt.Fprintln(d.in, script.String()+"ROLLBACK;\nSELECT 'done';")
	var complaints string
	for {
		line, err := d.out.ReadString('\n')
		if err != nil || line == "done\n" && complaints != "" {
			return nil, fmt.Errorf("duckdb: %.2000s", complaints)
		} else if line == "done\n" {
			return all, nil
		}
		name, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "|")
		number, row, _ := strings.Cut(rest, "|")
		if at, err := strconv.Atoi(number); err == nil && all[name] != nil {
			all[name][at] = append(all[name][at], row)
		} else {
			complaints += line
		}
	}
}
