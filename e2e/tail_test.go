package e2e

import (
	"bufio"
	"testing"
)

func TestTailPrintsChangedRows(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}")
	tail := s.client("tail", "d", "--rows")
	out, err := tail.StdoutPipe()
	check(t, err)
	tail.Stderr = tail.Stdout
	check(t, tail.Start())
	defer func() { _, _ = tail.Process.Kill(), tail.Wait() }()
	lines := bufio.NewScanner(out)
	want := func(parts ...string) {
		for _, part := range parts {
			lines.Scan()
			contains(t, lines.Text(), part)
		}
	}
	want("following d")
	s.upload("d", "a.csv", "id\n7\n")
	want("version 1  +1 -0", `  + {"id":7}`, "batch 1 is active")
	s.change("d", "suspend", 1)
	want("version 2  +0 -1", `  - {"id":7}`, "batch 1 is suspended")
}
