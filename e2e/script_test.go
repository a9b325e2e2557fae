package e2e

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// TestScripts plays each script on a server of its own. testdata/README.md has the language.
func TestScripts(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/views/*.txt")
	check(t, err)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			s := start(t, testserver.Options{})
			for _, line := range parseScript(t, path) {
				s.play(line)
			}
			s.verifyViews()
		})
	}
}

// scriptLine is a command, with the indented lines below it.
type scriptLine struct {
	place, verb, name, rest, body string
}

func parseScript(t *testing.T, path string) (lines []scriptLine) {
	for i, text := range strings.Split(readFile(t, path), "\n") {
		if body, indented := strings.CutPrefix(text, "  "); indented {
			lines[len(lines)-1].body += body + "\n"
		} else if text != "" && text[0] != '#' {
			l := scriptLine{place: fmt.Sprintf("%s:%d: %s", path, i+1, text)}
			l.verb, text, _ = strings.Cut(text, " ")
			l.name, l.rest, _ = strings.Cut(text, " ")
			lines = append(lines, l)
		}
	}
	return lines
}

// csv returns the body, converted if it is a table aligned with bars.
func (l scriptLine) csv() string {
	if heading, _, _ := strings.Cut(l.body, "\n"); !strings.Contains(heading, "|") {
		return l.body
	}
	var out strings.Builder
	w := csv.NewWriter(&out)
	for line := range strings.Lines(l.body) {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		_ = w.Write(cells) // a builder cannot fail
	}
	w.Flush()
	return out.String()
}

func (s server) play(l scriptLine) {
	t := s.t
	played := false
	defer func() {
		if !played {
			t.Log("stopped at " + l.place)
		}
	}()
	if s.act(l) {
		s.wait()
	} else {
		s.expect(l)
	}
	played = true
}

// act reports whether the line is one that changes something.
func (s server) act(l scriptLine) bool {
	switch l.verb {
	case "datasets":
		s.apply("datasets: {" + strings.Join(strings.Fields(l.name+" "+l.rest), ": {}, ") + ": {}}")
	case "apply":
		s.apply(l.body)
	case "views":
		s.apply("views:\n  " + strings.ReplaceAll(l.body, "\n", "\n  "))
	case "load":
		s.upload(l.name, "batch.csv", l.csv())
	case "count":
		var body strings.Builder
		body.WriteString("k,n\n")
		for n := range decode[int](s.t, l.rest) {
			fmt.Fprintf(&body, "1,%d\n", n)
		}
		s.upload(l.name, "count.csv", body.String())
	case "post":
		s.post(l.name, l.body)
	case "suspend", "unsuspend", "delete":
		s.change(l.name, l.verb, decode[[]int64](s.t, "["+strings.ReplaceAll(l.rest, " ", ",")+"]")...)
	case "run":
		s.runView(l.name, l.rest == "full")
	case "restart":
		check(s.t, s.Restart())
	default:
		return false
	}
	return true
}

func (s server) expect(l scriptLine) {
	same := func(got, want string) {
		if got != want {
			s.t.Errorf("%s\ngot:\n%s\nwant:\n%s\n%s", l.place, got, want, s.table(l.name).Error)
		}
	}
	has := func(got, parts string) {
		for part := range strings.SplitSeq(parts, " ... ") {
			if !strings.Contains(got, part) {
				s.t.Errorf("%s\n%q is not in: %s", l.place, part, got)
			}
		}
	}
	var list []string
	switch l.verb {
	case "rows":
		same(string(s.get("/v1/tables/"+l.name+"/rows?format=csv").Body), l.csv())
	case "repeats":
		same(string(s.get("/v1/views/"+l.name+"/repeated-keys").Body), l.csv())
	case "size":
		same(strconv.FormatInt(s.table(l.name).Rows, 10), l.rest)
	case "status":
		same(s.table(l.name).Status, l.rest)
	case "failed":
		same(s.table(l.name).Status, "failed")
		has(s.table(l.name).Error, l.rest)
	case "warning":
		has(strings.Join(s.table(l.name).Warnings, "\n"), l.rest)
	case "quiet":
		same(strings.Join(s.table(l.name).Warnings, "\n"), "")
	case "columns":
		for _, c := range s.table(l.name).Columns {
			list = append(list, c.Name+":"+c.Type)
		}
		same(strings.Join(list, " "), l.rest)
	case "batches":
		for _, b := range s.batches(l.name) {
			list = append(list, strconv.FormatInt(b.RowCount, 10))
		}
		same(strings.Join(list, " "), l.rest)
	case "refuse":
		answer := s.do(http.MethodPost, "/v1/apply", l.body)
		has(strconv.Itoa(answer.Status), "422")
		has(decode[wire.Problem](s.t, string(answer.Body)).Detail, strings.TrimSpace(l.name+" "+l.rest))
	default:
		s.t.Fatal("unknown command")
	}
}

// call posts to the API, which must answer 200.
func (s server) call(path, body string) string {
	s.t.Helper()
	answer := s.do(http.MethodPost, path, body)
	equal(s.t, "status of "+path+": "+string(answer.Body), answer.Status, http.StatusOK)
	return string(answer.Body)
}

func (s server) runView(name string, full bool) wire.Table {
	s.t.Helper()
	return decode[wire.Table](s.t, s.call(fmt.Sprintf("/v1/views/%s/run?full=%t", name, full), ""))
}

func (s server) verifyView(name string) wire.Verification {
	s.t.Helper()
	return decode[wire.Verification](s.t, s.call("/v1/views/"+name+"/verify", ""))
}

// verifyViews compares every view that is ready with its rebuild.
func (s server) verifyViews() {
	s.t.Helper()
	s.wait()
	for _, table := range decode[wire.Tables](s.t, string(s.get("/v1/tables").Body)).Tables {
		if table.Kind == "view" && table.Status == "ready" {
			if v := s.verifyView(table.Name); !v.Equal {
				s.t.Errorf("%s differs from its rebuild: %s", table.Name, encode(s.t, v))
			}
		}
	}
}
