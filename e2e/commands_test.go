package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// words drops the alignment of a printed table.
func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestApplyAndDefinitionsCommands(t *testing.T) {
	t.Parallel()
	s, dir := start(t, testserver.Options{}), t.TempDir()
	file := writeFile(t, filepath.Join(dir, "sluice.yaml"), bigOrders)
	before := s.state()
	contains(t, s.run("apply", file, "--dry-run"), "orders", "big", "total")
	equal(t, "after a dry run", s.state(), before)
	contains(t, s.run("apply", file), s.hook("orders"))

	printed := writeFile(t, filepath.Join(dir, "printed.yaml"), s.run("definitions"))
	equal(t, "changes of the printed definitions", len(decode[wire.Applied](t, s.run("apply", printed, "--json")).Changes), 0)
	other := serve(t, s.run("definitions", "--json"))
	equal(t, "definitions of a copy", other.run("definitions"), readFile(t, printed))
	contains(t, readFile(t, printed), "n > 1", "sum(n)")

	_, stderr := finish(t, s.client("apply", writeFile(t, file, "datasets:\n  orders: {webhok: {}}\n")), 1)
	contains(t, stderr, file, "2", "webhok", "webhook")
}

func TestLoadRowsStatusAndBatchesCommands(t *testing.T) {
	t.Parallel()
	s, dir := serve(t, bigOrders), t.TempDir()
	contains(t, s.run("load", "orders", writeFile(t, filepath.Join(dir, "a.csv"), "n\n1\n2\n")), "a.csv: 2 rows in batch 1 of orders")
	piped := s.client("load", "orders", "-", "--name", "b.ndjson")
	piped.Stdin = strings.NewReader(`{"n":3.5}`)
	finish(t, piped, 0)
	_, stderr := finish(t, s.client("load", "orders", writeFile(t, filepath.Join(dir, "bad.csv"), "n,m\n1,2\n1,2,3\n")), 1)
	contains(t, stderr, "bad.csv", "line 3")

	equal(t, "table", words(s.run("rows", "big")), "n 2 3.5 (2 rows)")
	equal(t, "csv", s.run("rows", "orders", "--format", "csv", "--limit", "2"), "n\n1\n2\n")
	equal(t, "json", strings.Join(strings.Fields(s.run("rows", "total", "--json")), ""), `{"rows":[{"n":5.5}]}`)
	contains(t, words(s.run("status")), "orders dataset ready", "big view ready")
	contains(t, s.run("status", "orders"), s.hook("orders"))
	equal(t, "status", decode[wire.Table](t, s.run("status", "big", "--json")), s.table("big"))
	contains(t, s.run("batches", "orders"), "a.csv", "b.ndjson", "active")

	// Each command waits for the views, so nothing else does here.
	for _, c := range [][3]string{{"suspend", "1", "3.5"}, {"unsuspend", "1", "5.5"}, {"delete", "2", "2"}} {
		s.run("batches", c[0], "orders", c[1])
		equal(t, "after "+c[0], s.run("rows", "total", "--format", "ndjson"), `{"n":`+c[2]+"}\n")
	}
	equal(t, "batches", decode[wire.Batches](t, s.run("batches", "orders", "--json")).Batches, s.batches("orders"))
	_, stderr = finish(t, s.client("rows", "absent"), 1)
	contains(t, stderr, "sluice: ", "absent")
}

func TestRefreshCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, "datasets: {stock: {source: {path: stock.csv}}}", "--files", dir)
	s.wait()
	_, stderr := finish(t, s.client("refresh", "stock"), 1)
	contains(t, stderr, "stock.csv", "no such file")
	writeFile(t, filepath.Join(dir, "stock.csv"), "id\n1\n2\n")
	contains(t, words(s.run("refresh", "stock")), "1 stock.csv", "2 file active")
	s.wantCSV("stock", "id", "1", "2")
}

func TestTailCommandResumesAfterARestart(t *testing.T) {
	t.Parallel()
	s := serve(t, bigOrders)
	lines, stop := background(t, s.client("tail", "big"))
	equal(t, "first line", receive(t, lines), "following big")
	s.post("orders", `[{"n":1},{"n":2},{"n":3}]`) // nothing waits, so it must land by itself
	contains(t, receive(t, lines), "big", "+2 -0", "2 rows")
	check(t, s.Restart())
	s.change("orders", "suspend", 1)
	line := receive(t, lines)
	for strings.Contains(line, "reconnecting") || line == "following big" {
		line = receive(t, lines)
	}
	contains(t, line, "big", "+0 -2", "0 rows")
	stop()
}

func TestDemoCommand(t *testing.T) {
	t.Parallel()
	cmd := command(t, "demo")
	cmd.Env = append(cmd.Env, "TMPDIR="+cmd.Dir)
	stdout, _ := finish(t, cmd, 0)
	contains(t, words(stdout), "North 284.25 5", "North 309.05 6", "North 24.8 1 (1 row)", "Try it yourself")
	left, err := os.ReadDir(cmd.Dir)
	check(t, err)
	equal(t, "files left behind", len(left), 0)

	// What it says to try next works too.
	dir := filepath.Join(t.TempDir(), "example")
	finish(t, command(t, "demo", dir), 0)
	s := start(t, testserver.Options{Args: []string{"--apply", filepath.Join(dir, "sluice.yaml")}})
	s.run("load", "orders", filepath.Join(dir, "orders.csv"))
	s.wantCSV("by_region", "region,revenue,orders", "East,150.8,4", "North,284.25,5", "South,379.4,5", "West,233.8,4")
}
