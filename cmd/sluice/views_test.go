package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// transcript runs a command against a server that knows only answers, by request and body, and
// returns all that it printed.
func transcript(t *testing.T, command, stdin string, answers map[string]string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer, known := answers[strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body))]
		if !known {
			w.WriteHeader(http.StatusNotFound)
			answer = `{"detail":"no such view"}`
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(append(strings.Fields(command), "--url", server.URL, "--token", "t"))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&out)
	if err := root.ExecuteContext(t.Context()); err != nil {
		out.WriteString(formatError(err))
	}
	return out.String()
}

func TestViewCommands(t *testing.T) {
	const run = `"last_run":{"mode":"full","reason":"asked","rows_read":1200,"rows_written":2,"seconds":0.5}`
	answers := map[string]string{
		"POST /v1/wait": "",
		"GET /v1/tables": `{"tables":[{"name":"d","kind":"dataset","version":1},{"name":"new","kind":"view"},
			{"name":"a","kind":"view","status":"ready","version":3,"rows":2,` + run + `},
			{"name":"b","kind":"view","status":"failed","version":1,"error":"too large"}]}`,
		"POST /v1/views/a/run?full=true": `{"name":"a","status":"running"}`,
		"POST /v1/views/b/run":           `{"name":"b","status":"running"}`,
		"GET /v1/views/new/explain":      `{"view":"new"}`,
		"GET /v1/views/a/explain": `{"view":"a","version":3,` + run + `,"steps":[
			{"step":"read d","mode":"full","reason":"asked","rows_read":1200,"rows_written":1200,"seconds":0.25}]}`,
		"POST /v1/views/a/verify": `{"equal":true,"version":3,"rows":2}`,
		"POST /v1/views/b/verify": `{"version":1,"missing":1,"extra":2,"differences":[{"op":"extra","row":{"n":1}}]}`,
		"POST /v1/views/a/preview?limit=1&step=0 views: {}": `{"columns":[{"name":"n","type":"number"}],"rows":[{"n":1.50}],
			"sampled":true,"warnings":["keys repeat"]}`,
		"GET /v1/views/a/repeated-keys?step=2": "id,left,right\n7,1,2\n",
	}
	for command, want := range map[string]string{
		"run a --full": "warning: view b failed: too large\na is ready: version 3, 2 rows\n" +
			"last run full (asked): read 1,200 rows, wrote 2 in 0.500 s\n",
		"run b":       "sluice: view b failed: too large\n",
		"explain new": "new has not run yet\n",
		"explain a": "a, version 3, last run full (asked): read 1,200 rows, wrote 2 in 0.500 s\n\n" +
			"STEP    MODE  ROWS READ  ROWS WRITTEN     TIME  REASON\n" +
			"read d  full      1,200         1,200  0.250 s  asked\n",
		"verify": "a, version 3: equal to its rebuild (2 rows)\nb, version 1: 1 row missing, 2 extra\n" +
			"  extra    {\"n\":1}\n  and 2 more\nsluice: b differs from its rebuild; `sluice run b --full` rebuilds it\n",
		"verify x a":                        "a, version 3: equal to its rebuild (2 rows)\nsluice: verify x: no such view\n",
		"verify x --json":                   "{\n  \"views\": []\n}\nsluice: verify x: no such view\n",
		"preview a -f - --step 0 --limit 1": "   n\n1.50\n(1 row, from a sample of the input)\nwarning: keys repeat\n",
		"repeats a --step 2":                "id,left,right\n7,1,2\n",
		"repeats a --json":                  "sluice: repeats prints only CSV; leave out --json\n",
	} {
		t.Run(command, func(t *testing.T) { wantText(t, transcript(t, command, "views: {}", answers), want) })
	}
}
