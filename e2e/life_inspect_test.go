package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"sluice/internal/wire"
)

const inspected = `
datasets: {t: {}, names: {}}
views:
  v:
    from: t
    steps:
      - filter: n > 1
      - join: {with: names, keys: [n]}
      - aggregate: {columns: {rows: count(*)}}
`

func serveInspected(t *testing.T) server {
	s := serve(t, inspected)
	s.upload("names", "a.csv", "n,name\n2,two\n2,deux\n")
	s.upload("t", "a.csv", counting(3))
	s.wait()
	return s
}

func TestPreview(t *testing.T) {
	t.Parallel()
	s := serveInspected(t)
	preview := func(target, document string) wire.Preview {
		return decode[wire.Preview](t, s.call("/v1/views/"+target, document))
	}
	for query, want := range map[string]string{
		"":                `[{"rows":3}]`,
		"?step=0&limit=2": `[{"n":1},{"n":2}]`,
		"?step=1":         `[{"n":2},{"n":3}]`,
		"?step=2":         `[{"n":2,"name":"two"},{"n":2,"name":"deux"},{"n":3,"name":null}]`,
		"?step=3":         `[{"rows":3}]`,
	} {
		p := preview("v/preview"+query, "")
		equal(t, "preview"+query, encode(t, p.Rows), want)
		equal(t, "sampled", p.Sampled, false)
	}
	contains(t, encode(t, preview("v/preview", "").Warnings), "repeated key")
	wantProblem(t, s.do(http.MethodPost, "/v1/views/v/preview?step=4", ""), http.StatusUnprocessableEntity, "3 steps")

	before := s.state()
	const draft = "views: {v: {from: t, steps: [{set: {n: n * 2}}, {send_to: {dataset: out}}]}, fresh: {from: v, steps: [{sort: [n desc]}]}}"
	equal(t, "an unsaved view over an unsaved edit", encode(t, preview("fresh/preview", draft).Rows), `[{"n":6},{"n":4},{"n":2}]`)
	wantProblem(t, s.do(http.MethodPost, "/v1/views/w/preview", "views: {w: {from: names, steps: [{select: [nme]}]}}"),
		http.StatusUnprocessableEntity, "nme", `"name"`)
	equal(t, "words", words(s.run("preview", "v", "--step", "1")), "n 2 3 (2 rows)")
	file := writeFile(t, filepath.Join(t.TempDir(), "draft.yaml"), draft)
	equal(t, "words", words(s.run("preview", "fresh", "--file", file, "--limit", "1")), "n 6 (1 row)")
	equal(t, "after previews", s.state(), before)

	s.upload("t", "b.csv", counting(30_000))
	p := preview("c/preview", "views: {c: {from: t, steps: [{aggregate: {columns: {rows: count(*)}}}]}}")
	equal(t, "a sample", fmt.Sprint(p.Sampled, " ", encode(t, p.Rows)), `true [{"rows":10000}]`)
}

func TestExplainRunAndRepeats(t *testing.T) {
	t.Parallel()
	s := serveInspected(t)
	steps := func() (lines []string) {
		for _, step := range decode[wire.Explanation](t, s.run("explain", "v", "--json")).Steps {
			if step.Reason == "" {
				t.Errorf("%s gives no reason", step.Step)
			}
			lines = append(lines, fmt.Sprintf("%s: %s %d>%d", step.Step, step.Mode, step.RowsRead, step.RowsWritten))
		}
		return lines
	}
	s.upload("t", "b.csv", "n\n0\n4\n")
	s.wait()
	contains(t, fmt.Sprint(steps()), "step 1 (filter): incremental 2>1", "step 2 (join): incremental 1>1", "step 3 (aggregate): incremental 1>")
	contains(t, s.run("run", "v", "--full"), "v is ready", "1 row", "full")
	contains(t, fmt.Sprint(steps()), "step 1 (filter): full 5>3", "step 2 (join): full 5>4", "step 3 (aggregate): full 4>1")
	contains(t, words(s.run("explain", "v")), "step 1 (filter) full 5 3", "a full run was asked for")
	equal(t, "repeats", s.run("repeats", "v", "--step", "2"), "n,left_rows,right_rows\n2,1,2\n")

	s.apply("views: {bad: {from: t, steps: [{check: n > 0}]}}")
	for _, c := range [][3]string{
		{"run", "bad", "n > 0"}, {"verify", "bad", "has not run"}, {"repeats", "bad", "no join"}, {"run", "t", "not a view"},
	} {
		_, stderr := finish(t, s.client(c[0], c[1]), 1)
		contains(t, stderr, c[2])
	}
}

func TestVerifyFindsADifferenceAndAFullRunMendsIt(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets: {t: {}}
views:
  v: {from: t, steps: [{set: {n: n + 0}}]}
  other: {from: t, steps: [{set: {n: case when n = 2 then 7 else n + 0 end}}]}
`)
	s.upload("t", "a.csv", counting(3))
	s.wait()
	contains(t, s.run("verify"), "v, version 1: equal", "other, version 1: equal")
	file, impostor := s.table("v").Files[0], s.table("other").Files[0]
	check(t, s.Stop())
	writeFile(t, file, readFile(t, impostor))
	check(t, s.Restart())
	s.wantCSV("v", "n", "1", "7", "3")

	found := s.verifyView("v")
	equal(t, "equal, missing, extra", fmt.Sprint(found.Equal, found.Missing, found.Extra), "false 1 1")
	contains(t, encode(t, found.Differences), `{"op":"missing","row":{"n":2}}`, `{"op":"extra","row":{"n":7}}`)
	stdout, stderr := finish(t, s.client("verify"), 1)
	contains(t, stdout, "1 row missing, 1 extra")
	contains(t, stderr, "sluice run v --full")

	s.run("run", "v", "--full")
	s.wantCSV("v", "n", "1", "2", "3")
	s.verifyViews()
}
