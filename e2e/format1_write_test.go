package e2e

import (
	"encoding/json"
	"flag"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/wire"
)

var writeFormat1 = flag.Bool("write-format1", false, "write testdata/format1, if it is absent")

const format1Definitions = `
connections:
  drop: {type: files}
datasets:
  orders:
    webhook: {}
    cell_editing: true
    on_new_columns: hold
    columns:
      - {name: id, type: number}
      - {name: customer, type: number}
      - {name: total, type: number}
      - {name: ratio, type: number}
      - {name: note, type: text}
      - {name: paid, type: boolean}
      - {name: due, type: date}
      - {name: at, type: timestamp}
      - {name: tags, type: json}
  customers: {update: merge, primary_key: id, version_column: v, delete_when: "region = 'gone'"}
  prices: {update: replace}
  ticks: {retention: {schedule: "@every 1s", keep_last: 17, approval: true}}
  drops: {source: {connection: drop, path: "drop-*.csv"}}
  keyed: {source: {connection: drop, path: keyed.parquet, key_column: id, lookback: 2}}
views:
  sales:
    from: orders
    steps:
      - join: {with: customers, keys: {left: customer, right: id}, columns: region}
      - select: [id, region, total]
  by_region:
    from: sales
    steps:
      - aggregate: {by: region, columns: {revenue: sum(total)}}
      - send_to: report
subscriptions:
  crm: {table: by_region, url: "${secret:receiver}"}
`

// TestWriteFormat1 records how the fixture was made. What a later build would write proves nothing.
func TestWriteFormat1(t *testing.T) {
	if !*writeFormat1 {
		t.Skip("it needs -write-format1")
	} else if exists(format1) {
		t.Fatalf("%s exists, and must stay as it was written", format1)
	}
	data, files := t.TempDir(), t.TempDir()
	putSourceFile(t, files, "drop-1.csv", "id\n1\n")
	putSourceFile(t, files, "keyed.parquet", parquetOfIDs(t, 1, 2, 3))
	options, pages := format1Options(t, data, files, hasty...)
	s := start(t, options)
	s.apply(format1Definitions)

	// This part is trimmed from the logs, and lives on in their floors.
	s.upload("customers", "a.csv", "id,v,region\n1,1,North\n2,1,East\n3,1,West\n")
	s.upload("orders", "a.ndjson", `{"id":1,"customer":1,"total":19.99,"ratio":1e-300,"note":"Zoë","paid":true,"due":"2026-03-04","at":"2026-03-04T05:06:07.123456Z","tags":["a",{"b":1}]}
{"id":2,"customer":2,"total":5}`)
	s.upload("orders", "b.csv", "id,customer,total\n3,1,100\n")
	s.change("orders", "suspend", 2)
	s.deliver("orders", `{"id":4,"customer":2,"total":1}`, idempotencyKey, "in-a-page")
	s.upload("prices", "old.csv", "sku,price,unset\na,1,\n")
	s.uploadEach("ticks", 1, crowd)
	s.awaitCompaction("ticks")
	s.awaitRun("ticks")
	s.wait()
	s.awaitTrim("orders", "customers", "prices", "ticks", "sales", "by_region", "report")
	check(t, s.Stop())

	// This part stays in the logs.
	options.Args = append([]string{"--files", files}, keepAll...)
	s = start(t, options)
	s.deliver("orders", `{"id":5,"customer":3,"total":2}`, idempotencyKey, "in-the-log")
	s.wait()
	s.send("orders", "?name=held.csv", format1Held)
	s.run("cell", "set", "orders", "2", "total", "7")
	s.upload("customers", "b.csv", "id,v,region\n2,2,South\n3,2,gone\n")
	s.upload("prices", "new.csv", "sku,price,unset\nb,2,\n")
	s.apply("datasets: {deleted: {}}")
	s.upload("deleted", "a.csv", "id\n1\n")
	s.run("delete", "deleted")
	hook, err := url.Parse(s.hook("orders"))
	check(t, err)
	want := keptStore{Hook: hook.Path, Token: s.newToken(wire.NewToken{Name: "reports", Role: "viewer", Tables: []string{"by_region"}})}
	s.wait()
	s.run("subscriptions", "run", "crm")
	receive(t, pages)
	want.Definitions, want.Tables = s.get("/v1/definitions").Body, s.keptTables()
	for name := range want.Tables {
		s.awaitDeltaLog(name)
	}
	check(t, s.Stop())

	for name, content := range readFolder(t, filepath.Join(data, "store")) {
		plain, err := unpacked(content)
		if check(t, err); strings.Contains(name+string(content)+string(plain), filepath.Dir(data)) {
			t.Fatalf("%s holds a local path", name)
		}
	}
	check(t, os.CopyFS(filepath.Join(format1, "store"), os.DirFS(filepath.Join(data, "store"))))
	text, err := json.MarshalIndent(want, "", " ")
	check(t, err)
	writeFile(t, filepath.Join(format1, "expected.json"), string(text)+"\n")
}
