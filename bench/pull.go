package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"sluice/internal/testenv"
)

// measurePull pulls a table from PostgreSQL until it has landed, beside psql sending its COPY to nowhere.
func measurePull(ctx context.Context, t *trial) error {
	if t.shape.nested {
		t.report.work = "skipped, since nested rows have no table form"
		return nil
	}
	server, err := testenv.StartPostgres(ctx)
	if err != nil {
		return err
	}
	defer server.Stop()
	db := psql(server.URL("postgres"))
	g := scaled(t.shape, asCSV, 2e6*t.size)
	t.report.work = fmt.Sprintf("pull %d rows from PostgreSQL until landed, median of %d", g.rows, t.runs)
	want, err := db.loadOrders(ctx, t, g)
	if err != nil {
		return err
	}
	if _, err := t.sluice.Apply(ctx, fmt.Sprintf("connections: {pg: {type: postgres, url: %q}}", db)); err != nil {
		return err
	}
	pulls := 0
	pull := func(settings string) func() (time.Duration, error) {
		return func() (time.Duration, error) {
			pulls++
			return pullNew(ctx, t, fmt.Sprintf("orders_%d", pulls), "connection: pg, query: select * from orders"+settings, want)
		}
	}
	times, err := alternate(t.runs, pull(""), pull(", key_column: id"), func() (time.Duration, error) {
		start := time.Now()
		err := db.run(ctx, nil, "COPY orders TO STDOUT")
		return time.Since(start), err
	})
	if err != nil {
		return err
	}
	t.report.add("sluice", showTimes(times[0]))
	t.report.add("with a key_column", showTimes(times[1]))
	t.report.add("psql", showTimes(times[2]))
	t.report.atMost("time", median(times[0]).Seconds()/median(times[2]).Seconds(), 1.6)
	t.report.atMost("time with a key", median(times[1]).Seconds()/median(times[2]).Seconds(), 1.6)
	if err := measureIdlePull(ctx, t, db); err != nil {
		return err
	}
	return t.judgeMemory(512 * megabyte)
}

// measureIdlePull refreshes a table that has not changed, by an indexed id and by an indexed time.
func measureIdlePull(ctx context.Context, t *trial, db psql) error {
	rows := max(1, int64(10e6*t.size))
	err := db.run(ctx, nil, "DROP TABLE orders", fmt.Sprintf(`CREATE TABLE events AS
		SELECT id, timestamptz '2020-01-01' + id * interval '1 second' AS at, id %% 1000 AS amount FROM generate_series(1, %d::bigint) id`, rows),
		"ALTER TABLE events ADD PRIMARY KEY (id)", "CREATE INDEX ON events (at)", "ANALYZE events")
	if err != nil {
		return err
	}
	for _, key := range []string{"id", "at"} {
		dataset := "events_by_" + key
		_, table, err := firstPull(ctx, t, dataset, "connection: pg, query: select * from events, key_column: "+key)
		if err != nil {
			return err
		}
		if err := t.duck.expectCount(ctx, rows, table); err != nil {
			return err
		}
		times, err := alternate(5*t.runs, func() (time.Duration, error) {
			start := time.Now()
			batches, err := t.sluice.Refresh(ctx, dataset, false)
			if len(batches) > 0 {
				err = fmt.Errorf("wrong result: an idle refresh of %s landed %d rows", dataset, batches[0].RowCount)
			}
			return time.Since(start), err
		})
		if err != nil {
			return err
		}
		took := median(times[0])
		t.report.judge("idle by "+key, showTime(took), fmt.Sprintf("100 ms on %d rows", rows), took < 100*time.Millisecond)
	}
	return nil
}

// firstPull defines a dataset with the settings of a source, and times its first refresh. It returns its rows as a relation.
func firstPull(ctx context.Context, t *trial, dataset, source string) (took time.Duration, relation string, err error) {
	// Unless it is paused, it is pulled as soon as it is defined.
	if _, err := t.sluice.Apply(ctx, fmt.Sprintf("datasets: {%s: {source: {%s}, paused: true}}", dataset, source)); err != nil {
		return 0, "", err
	}
	start := time.Now()
	batches, err := t.sluice.Refresh(ctx, dataset, false)
	if took = time.Since(start); err != nil {
		return 0, "", fmt.Errorf("refresh %s: %w", dataset, err)
	}
	if len(batches) != 1 {
		return 0, "", fmt.Errorf("wrong result: the first refresh of %s made %d batches", dataset, len(batches))
	}
	table, err := t.table(ctx, dataset)
	return took, readParquet(table.Files...), err
}

// pullNew pulls a source into a new dataset, and checks what landed.
func pullNew(ctx context.Context, t *trial, dataset, source string, want digest) (time.Duration, error) {
	took, landed, err := firstPull(ctx, t, dataset, source)
	if err != nil {
		return 0, err
	}
	return took, t.duck.expectDigest(ctx, t.shape.fields, landed, want)
}

// psql is the URL of a database.
type psql string

// run sends the output to nowhere.
func (db psql) run(ctx context.Context, input io.Reader, statements ...string) error {
	cmd := exec.CommandContext(ctx, testenv.PostgresProgram("psql"), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--dbname="+string(db))
	for _, statement := range statements {
		cmd.Args = append(cmd.Args, "--command="+statement)
	}
	var printed strings.Builder
	cmd.Stdin, cmd.Stderr = input, &printed
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("psql: %w\n%s", err, &printed)
	}
	return nil
}

// loadOrders fills the table orders, and returns the digest of its rows.
func (db psql) loadOrders(ctx context.Context, t *trial, g generator) (digest, error) {
	path, err := g.file(ctx, t.inputs, asCSV)
	if err != nil {
		return digest{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	var columns []string
	for _, f := range g.shape.fields {
		columns = append(columns, f.name+" "+f.sqlType)
	}
	err = db.run(ctx, file, "CREATE TABLE orders ("+strings.Join(columns, ", ")+")", "COPY orders FROM STDIN (FORMAT csv, HEADER)",
		"ALTER TABLE orders ADD PRIMARY KEY (id)", "VACUUM (FREEZE, ANALYZE) orders", "CHECKPOINT")
	if err != nil {
		return digest{}, err
	}
	return t.duck.digest(ctx, g.shape.fields, readSource(g.shape, asCSV, path))
}
