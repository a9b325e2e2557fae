package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// command runs sluice against a server that answers only the calls in replies, each "METHOD URI BODY".
// It returns what was printed, followed by the error.
func command(t *testing.T, replies map[string]string, args ...string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		call := strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body))
		reply, known := replies[call]
		switch {
		case reply == "cut short":
			w.Header().Set("Content-Length", "100")
		case known:
		case call == "POST /v1/wait", call == "GET /v1/tables":
			reply = `{"tables":[{"name":"d","kind":"dataset"},{"name":"v","kind":"view"}]}`
		default:
			t.Errorf("unexpected call: %s", call)
		}
		_, _ = io.WriteString(w, reply)
	}))
	defer server.Close()
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(append(args, "--url", server.URL, "--token", "t"))
	root.SetIn(strings.NewReader("x"))
	root.SetOut(&out)
	root.SetErr(&out)
	if err := root.ExecuteContext(t.Context()); err != nil {
		out.WriteString(formatError(err))
	}
	return out.String()
}

const (
	listHeld = "GET /v1/datasets/d/batches?limit=1000&state=pending"
	oneHeld  = `{"id":7,"name":"a.csv","row_count":2,"state":"pending","reason":"new columns","mapping":{"No":"id","Qty":"n"}}`
	heldText = `a.csv: 2 rows in batch 7 of d (pending)
  held: new columns
  suggested: "No" → "id"
  suggested: "Qty" → "n"
  to release it: sluice held release d 7 --suggested
`
)

func TestLoadGoesOnAfterAHeldFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "b.csv")
	if err := os.WriteFile(file, []byte("y"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantText(t, command(t, map[string]string{
		"POST /v1/datasets/d/batches?name=a.csv x": oneHeld,
		"POST /v1/datasets/d/batches?name=b.csv y": `{"id":8,"name":"b.csv","row_count":1,"state":"active","read":
			{"format":"csv","encoding":"utf-8","delimiter":";","header_row":3,"decimal":",","date_formats":["DD/MM/YYYY"]}}`,
	}, "load", "d", "-", file, "--name", "a.csv"), heldText+`b.csv: 1 row in batch 8 of d
  CSV · semicolon · header in row 3 · decimal comma · DD/MM/YYYY
sluice: batch 7 of d (a.csv) is held, and its rows do not count yet
`)
}

func TestLoadPreview(t *testing.T) {
	wantText(t, command(t, map[string]string{
		"POST /v1/datasets/d/batches?name=stdin&preview=true&sheet=May x": `{"read":{"format":"xlsx","sheet":"May","sheets":["April","May"]},
			"columns":[{"name":"n","type":"number"}],"rows":[{"n":1}],"row_count":30,"warnings":["odd"],"reason":"a new layout"}`,
	}, "load", "d", "-", "--preview", "--sheet", "May"), `stdin: XLSX · sheet "May" (one of 2)
  sheets: April, May

COLUMN  TYPE
n       number

n
1
(1 of 30 rows)

it would be held; nothing was loaded
  a new layout
warning: odd
`)
}

func TestHeld(t *testing.T) {
	replies := map[string]string{
		listHeld: `{"batches":[` + oneHeld + `]}`,
		`POST /v1/datasets/d/batches/release {"ids":[7],"mapping":{"No":"id","a=b":"c","qty":null}}`: `{"batches":[{"id":7,"name":"a.csv","row_count":2}]}`,
		`POST /v1/datasets/d/batches/delete {"ids":[7]}`:                                             `{"batches":[` + oneHeld + `]}`,
	}
	wantText(t, command(t, replies, "held"), heldText)
	wantText(t, command(t, replies, "held", "release", "d", "7", "--suggested", "--ignore", "qty", "--map", "a=b=c"),
		"released batch 7 of d (a.csv, 2 rows)\n")
	wantText(t, command(t, replies, "held", "discard", "d", "7"), "deleted batch 7 of d (a.csv, 2 rows)\n")
	wantText(t, command(t, replies, "held", "discard", "d", "7", "8"), "sluice: batch 8 of d is not held; `sluice held d` lists those that are\n")
}

func TestRereadAndOriginal(t *testing.T) {
	replies := map[string]string{
		"GET /v1/datasets/d/batches?limit=1000": `{"batches":[{"id":1,"state":"active","source":"upload"},{"id":2,"state":"suspended"},
			{"id":3,"state":"active","source":"webhook"},{"id":4,"state":"active","source":"view"}]}`,
		`POST /v1/datasets/d/batches/reread {"ids":[1]}`: `{"batches":[{"id":1,"name":"a","row_count":1,"read":{"format":"csv","delimiter":"\t"}}]}`,
		"GET /v1/datasets/d/batches/1/original":          "a\tb\r\n",
	}
	wantText(t, command(t, replies, "batches", "reread", "d"), "reread batch 1 of d (a, 1 row)\n  CSV · tab\n")
	wantText(t, command(t, replies, "batches", "original", "d", "1"), "a\tb\r\n")
}

func TestColumnsNamesThoseThatKeptTheirType(t *testing.T) {
	const call = `PATCH /v1/datasets/d/columns {"remove":["x, y"],"retype":{"n":"date"},"rename":{"a":"b"},` +
		`"add":[{"name":"at: utc","type":"date"}],"format_names":"Title Case","order":["b","n"],"force":true}`
	wantText(t, command(t,
		map[string]string{call: `{"columns":[{"name":"N","type":"text"}],"kept_type":[{"column":"n","reason":"soon is not a date"}]}`},
		"columns", "d", "--remove", "x, y", "--retype", "n=date", "--rename", "a=b", "--add", "at: utc:date",
		"--format", "Title Case", "--order", "b,n", "--force",
	), "COLUMN  TYPE\nN       text\nsluice: column \"n\" kept its type: soon is not a date\n")
	wantText(t, command(t, nil, "columns", "d", "--rename", "a"), "sluice: --rename takes OLD=NEW, not \"a\"\n")
}

func TestCell(t *testing.T) {
	replies := map[string]string{
		`PUT /v1/datasets/d/cells/3/km%2Fh {"value":"1.50","edited":false}`: `{"value":1.50}`,
		`PUT /v1/datasets/d/cells/3/n {"value":null,"edited":false}`:        `{"value":null}`,
		"DELETE /v1/datasets/d/cells/3/%2E%2E":                              `{"value":"old"}`,
	}
	wantText(t, command(t, replies, "cell", "set", "d", "3", "km/h", "1.50"), "\"km/h\" in row 3 of d is now 1.50\n")
	wantText(t, command(t, replies, "cell", "set", "d", "3", "n", "--null"), "\"n\" in row 3 of d is now NULL\n")
	wantText(t, command(t, replies, "cell", "restore", "d", "3", ".."), "\"..\" in row 3 of d is now old\n")
	wantText(t, command(t, replies, "cell", "set", "d", "3", "n"), "sluice: give either a VALUE or --null\n")
}

func TestRowsOutputIsWholeOrUntouched(t *testing.T) {
	replies := map[string]string{"GET /v1/tables/d/rows?format=xlsx&ids=true": "whole", "GET /v1/tables/d/rows?format=csv": "cut short"}
	file := filepath.Join(t.TempDir(), "d.XLSX")
	wantText(t, command(t, replies, "rows", "d", "--ids", "--output", file), "")
	wantText(t, command(t, replies, "rows", "d", "--format", "csv", "--output", file), "sluice: the rows of d are incomplete: unexpected EOF\n")
	content, _ := os.ReadFile(file)
	wantText(t, string(content), "whole")
	if left, _ := os.ReadDir(filepath.Dir(file)); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}
