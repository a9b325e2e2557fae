package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sluice/internal/client"
	"sluice/internal/wire"
)

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFormatRows(t *testing.T) {
	var rows client.Rows
	err := json.Unmarshal([]byte(`{
		"columns": [{"name":"name","type":"text"},{"name":"n","type":"number"},{"name":"tags","type":"json"}],
		"rows": [
			{"name":"東京","n":12345678901234567890.10,"tags":[1,"a"]},
			{"name":"a\n\u001b[2J","n":null},
			{"name":"NULL","n":7,"tags":""}]}`), &rows)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, formatRows(rows), `name                              n  tags
東京        12345678901234567890.10  [1,"a"]
a\n\x1b[2J                     NULL  NULL
"NULL"                            7
`)
}

func TestCut(t *testing.T) {
	for text, want := range map[string]string{"abcde": "abcde", "abcdef": "abcd…", "東京都": "東京…", "a東京都": "a東…"} {
		wantText(t, cut(text, 5), want)
	}
}

func TestRowsObjectIgnoresHowTheStreamIsSplit(t *testing.T) {
	for stream, want := range map[string]string{
		"":                           "{\"rows\":[]}\n",
		"{\"z\":1.10,\"a\":2}\n{}\n": "{\"rows\":[\n{\"z\":1.10,\"a\":2},\n{}\n]}\n",
	} {
		for split := range len(stream) + 1 {
			var out strings.Builder
			object := rowsObject{out: bufio.NewWriter(&out)}
			for _, part := range []string{stream[:split], stream[split:]} {
				if _, err := object.Write([]byte(part)); err != nil {
					t.Fatal(err)
				}
			}
			if err := object.finish(); err != nil {
				t.Fatal(err)
			}
			wantText(t, out.String(), want)
		}
	}
}

func TestFormatStatus(t *testing.T) {
	view := wire.Table{
		Name: "sales", Kind: "view", Version: 12, Status: "failed", Error: "no column x", Rows: 1234567,
		Columns: []wire.Column{{Name: "total", Type: "number"}}, Location: "s3://b/sales", Files: []string{"a"},
		LastRun: &wire.Run{Mode: "full", Reason: "edited", RowsRead: 1, RowsWritten: 1000, Seconds: 0.25},
	}
	dataset := wire.Table{Name: "orders", Kind: "dataset", Status: "ready", Warnings: []string{"w"}}
	wantText(t, formatTables([]wire.Table{dataset, view}), `NAME    KIND     STATUS  VERSION       ROWS
orders  dataset  ready         0          0  1 warning
sales   view     failed       12  1,234,567  no column x
`)
	wantText(t, formatTable(view), `view      sales
status    failed
error     no column x
version   12
rows      1,234,567
location  s3://b/sales
files     1
last run  full (edited): read 1 row, wrote 1,000 in 0.250 s

COLUMN  TYPE
total   number
`)
}

func TestErrorsAboutContentNameTheFile(t *testing.T) {
	refused := &wire.Problem{Status: 422, Detail: "line 1: a\nline 2: \x1b"}
	wantText(t, formatError(blameFile("s.yaml", refused)), "sluice: s.yaml: line 1: a\nsluice: s.yaml: line 2: \\x1b\n")
	wantText(t, formatError(blameFile("s.yaml", &wire.Problem{Status: 503, Detail: "busy"})), "sluice: busy\n")
}

func TestParseBatchChange(t *testing.T) {
	for args, want := range map[string]string{
		"suspend orders 1 2": "{suspend orders [1 2]}",
		"orders delete 3":    "{delete orders [3]}",
		"suspend delete 3":   "{suspend delete [3]}",
		"orders suspnd 3":    `unknown action "suspnd"; did you mean "suspend"?`,
		"delete orders":      "name the batches: `sluice batches delete DATASET ID...`",
		"delete orders all":  "\"all\" is not a batch id; `sluice batches DATASET` lists them",
	} {
		change, err := parseBatchChange(strings.Fields(args))
		got := fmt.Sprint(change)
		if err != nil {
			got = err.Error()
		}
		wantText(t, got, want)
	}
}
