package upkeep_test

import (
	"context"
	"strings"
	"testing"

	"sluice/ingest"
	"sluice/internal/store/storetest"
	"sluice/internal/table"
)

// The zstd codecs of files and of snapshots make channels at their first use, which must not belong
// to one test's bubble.
func TestMain(m *testing.M) {
	ctx, objects := context.Background(), &storetest.Memory{}
	t := must(table.NewTables(objects, usual).Get(ctx, "t"))
	rows := must(ingest.StageFile(ctx, t, "rows.csv", strings.NewReader("a,b\n1,2\n")))
	rows.Files[0].IDs = table.Ranges{{1, 1}}
	must(read(ctx, t, &table.State{Columns: rows.Columns, Files: rows.Files}))
	for range 1000 {
		must(0, t.Commit(ctx, t.Head(), &table.Entry{}))
	}
	must(0, t.Snapshot(ctx))
	must(table.NewTables(objects, usual).Get(ctx, "t"))
	m.Run()
}
