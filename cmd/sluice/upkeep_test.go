package main

import (
	"strings"
	"testing"

	"sluice/internal/wire"
)

const (
	oldBatch  = `{"id":1,"name":"a\u001b.csv","date":"2026-03-04T05:06:07Z","row_count":1200,"action":"delete","reason":"older than 90d"}`
	scheduled = `{"automations":[{"kind":"retention","summary":"delete after 90d","schedule":"0 3 * * *","timezone":"UTC","paused":true}]}`
)

func TestRetention(t *testing.T) {
	replies := map[string]string{
		"GET /v1/datasets/d/automations": scheduled,
		"POST /v1/datasets/d/retention/run?dry_run=true": `{"summary":"delete after 90d","dry_run":true,"batches":[` + oldBatch + `],
			"kept":[{"id":2,"name":"b.csv","date":"2026-09-04T05:06:07Z","row_count":1,"action":"keep","reason":"too new"}]}`,
	}
	wantText(t, command(t, replies, "retention", "d", "--all"), `policy    delete after 90d
schedule  0 3 * * * (UTC)
last run  never
next run  paused

ID  NAME       DATE                   ROWS  ACTION  REASON
 1  a\x1b.csv  2026-03-04T05:06:07Z  1,200  delete  older than 90d
 2  b.csv      2026-09-04T05:06:07Z      1  keep    too new
would delete 1 batch of d (1,200 rows)
`)
	const selected = `ID  NAME       DATE                   ROWS  ACTION  REASON
 1  a\x1b.csv  2026-03-04T05:06:07Z  1,200  delete  older than 90d
`
	wantText(t, command(t, replies, "retention", "run", "d", "--dry-run"),
		selected+"would delete 1 batch of d (1,200 rows)\n1 batch would stay; `sluice retention d --all` says why\n")
	wantText(t, command(t, map[string]string{"POST /v1/datasets/d/retention/run": `{"batches":[` + oldBatch + `]}`}, "retention", "run", "d"),
		selected+"deleted 1 batch of d (1,200 rows)\n")
}

func TestPauseTakesAllKindsThatTheDatasetHas(t *testing.T) {
	wantText(t, command(t, map[string]string{
		"GET /v1/datasets/d/automations":                  `{"automations":[{"kind":"retention"}]}`,
		"POST /v1/datasets/d/automations/retention/pause": scheduled,
	}, "automations", "pause", "d"), `KIND       SCHEDULE         LAST RUN  NEXT RUN  WHAT
retention  0 3 * * * (UTC)  never     paused    delete after 90d
`)
}

func TestHistoryPagesUpToItsLimit(t *testing.T) {
	wantText(t, command(t, map[string]string{
		"GET /v1/tables/d/history?limit=2": `{"next":"a","events":[
			{"time":"2026-03-04T05:06:08Z","table":"v","action":"edit","by":"admin","summary":"changed"}]}`,
		"GET /v1/tables/d/history?cursor=a&limit=1": `{"next":"b","events":[
			{"time":"2026-03-04T05:06:07Z","table":"d","version":3,"action":"load","by":"admin","summary":"a.csv","added":5}]}`,
	}, "history", "d", "--limit", "2"), `TIME                  VERSION  ACTION  BY     ROWS   WHAT
2026-03-04T05:06:08Z           edit    admin         in v: changed
2026-03-04T05:06:07Z  3        load    admin  +5 -0  a.csv
(the newest 2 events; --limit 0 prints all)
`)
}

func TestDeleteDoesNotAskWithoutATerminal(t *testing.T) {
	wantText(t, command(t, map[string]string{
		"GET /v1/tables/d":    `{"name":"d"}`,
		"DELETE /v1/tables/d": `{"changes":[{"action":"delete","kind":"dataset","name":"d"}]}`,
	}, "delete", "d", "d"), "deleted dataset d\n")
}

func TestOnlyYesConfirmsDeletion(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, " YES\n": true, "\n": false, "": false, "yesterday\n": false} {
		var asked strings.Builder
		r := remote{stdin: strings.NewReader(answer), stderr: &asked}
		if err := r.confirmDeletion(t.Context(), []wire.Table{{Name: "d", Kind: "dataset", Rows: 1200}}); (err == nil) != want {
			t.Errorf("the answer %q gave %v", answer, err)
		}
		wantText(t, asked.String(), "Delete dataset d (1,200 rows)? This cannot be undone. [y/N] ")
	}
}

func TestCheckFailsOnFaultsButNotOnOrphans(t *testing.T) {
	replies := map[string]string{
		"POST /v1/check":         `{"ok":true,"orphans":["x"]}`,
		"POST /v1/check?table=d": `{"tables":[{"name":"d","version":3,"objects":2,"bytes":1500,"faults":[{"object":"a","problem":"missing"}]}]}`,
	}
	wantText(t, command(t, replies, "check"), "no tables to check\n\n1 orphan, which no log names. The server sweeps those that it wrote\n"+
		"into a table's folder; the others stay until you remove them:\n  x\n")
	wantText(t, command(t, replies, "check", "d"), `TABLE  VERSION  OBJECTS  BYTES  RESULT
d            3        2  1,500  1 fault

1 fault in d:
  a: missing
sluice: the check found 1 fault
`)
}
