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

// A loadedDatabase holds the orders.
type loadedDatabase struct {
	connection, source string // their settings
	key                string
	dump               []string // the command that writes them out
}

func measurePullMySQL(ctx context.Context, t *trial) error {
	return measureBesideDump(ctx, t, "MariaDB", testenv.StartMariaDB, loadMariaDB)
}

func measurePullMongoDB(ctx context.Context, t *trial) error {
	return measureBesideDump(ctx, t, "MongoDB", testenv.StartMongoDB, loadMongoDB)
}

// measureBesideDump pulls the orders until they have landed, beside the database's own tool dumping them to nowhere.
func measureBesideDump(ctx context.Context, t *trial, name string, start func(context.Context, string) (testenv.Database, error),
	load func(ctx context.Context, db testenv.Database, fields []field, rows io.Reader) (loadedDatabase, error),
) error {
	if t.shape.nested {
		t.report.work = "skipped, since nested rows have no table form"
		return nil
	}
	g := scaled(t.shape, asCSV, 2e6*t.size)
	t.report.work = fmt.Sprintf("pull %d rows from %s until landed, median of %d", g.rows, name, t.runs)
	path, err := g.file(ctx, t.inputs, asCSV)
	if err != nil {
		return err
	}
	want, err := t.duck.digest(ctx, g.shape.fields, readSource(g.shape, asCSV, path))
	if err != nil {
		return err
	}
	// Tabs are simpler to load than quotes, and no generated value has one.
	tabbed := t.path("orders.tsv")
	_, err = t.duck.query(ctx, fmt.Sprintf(`COPY (FROM %s) TO %s (DELIMITER '\t', HEADER false, QUOTE '')`, readSource(g.shape, asCSV, path), literal(tabbed)))
	if err != nil {
		return err
	}
	rows, err := os.Open(tabbed)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := os.Mkdir(t.path("database"), 0o750); err != nil {
		return err
	}
	server, err := start(ctx, t.path("database"))
	if err != nil {
		return err
	}
	defer server.Stop()
	db, err := load(ctx, server, g.shape.fields, rows)
	if err != nil {
		return err
	}
	if _, err := t.sluice.Apply(ctx, "connections: {db: {"+db.connection+"}}"); err != nil {
		return err
	}
	pulls := 0
	pull := func(settings string) func() (time.Duration, error) {
		return func() (time.Duration, error) {
			pulls++
			return pullNew(ctx, t, fmt.Sprintf("orders_%d", pulls), "connection: db, "+db.source+settings, want)
		}
	}
	times, err := alternate(t.runs, pull(""), pull(", key_column: "+db.key), func() (time.Duration, error) {
		start := time.Now()
		err := runQuietly(ctx, nil, db.dump...)
		return time.Since(start), err
	})
	if err != nil {
		return err
	}
	t.report.add("sluice", showTimes(times[0]))
	t.report.add("with a key_column", showTimes(times[1]))
	t.report.add(db.dump[0], showTimes(times[2]))
	t.report.add("time", fmt.Sprintf("%.2f×", median(times[0]).Seconds()/median(times[2]).Seconds()))
	return t.judgeMemory(512 * megabyte)
}

// runQuietly sends a command's output to nowhere.
func runQuietly(ctx context.Context, input io.Reader, command ...string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	var printed strings.Builder
	cmd.Stdin, cmd.Stderr = input, &printed
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, &printed)
	}
	return nil
}

func loadMariaDB(ctx context.Context, db testenv.Database, fields []field, rows io.Reader) (loadedDatabase, error) {
	host, port, _ := strings.Cut(db.Address, ":")
	command := func(program string, args ...string) []string {
		return append([]string{program, "--no-defaults", "--protocol=tcp", "--host=" + host, "--port=" + port, "--user=" + db.User, "--password=" + db.Password}, args...)
	}
	var columns, variables, values []string
	for _, f := range fields {
		value := "NULLIF(@" + f.name + ", '')"
		if f.sqlType == "BOOLEAN" {
			value += " = 'true'"
		}
		columns = append(columns, f.name+" "+strings.NewReplacer("VARCHAR", "TEXT", "TIMESTAMP", "DATETIME(6)").Replace(f.sqlType))
		variables, values = append(variables, "@"+f.name), append(values, f.name+" = "+value)
	}
	script := fmt.Sprintf("CREATE TABLE orders (%s, PRIMARY KEY (id)) CHARSET utf8mb4; LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE orders CHARSET utf8mb4 (%s) SET %s",
		strings.Join(columns, ", "), strings.Join(variables, ", "), strings.Join(values, ", "))
	return loadedDatabase{
		connection: fmt.Sprintf(`type: mysql, url: "mysql://%s:%s@%s/test"`, db.User, db.Password, db.Address),
		source:     "query: select * from orders", key: "id",
		dump: command("mariadb-dump", "--single-transaction", "test", "orders"),
	}, runQuietly(ctx, rows, command("mariadb", "--local-infile", "--execute="+script, "test")...)
}

func loadMongoDB(ctx context.Context, db testenv.Database, fields []field, rows io.Reader) (loadedDatabase, error) {
	url := fmt.Sprintf("mongodb://%s:%s@%s/test?authSource=admin", db.User, db.Password, db.Address)
	var columns []string
	types := strings.NewReplacer("BIGINT", "int64()", "VARCHAR", "string()", "DECIMAL(18,2)", "decimal()", "BOOLEAN", "boolean()", "TIMESTAMP", "date_go(2006-01-02 15:04:05)")
	for _, f := range fields {
		columns = append(columns, f.name+"."+types.Replace(f.sqlType))
	}
	return loadedDatabase{
		connection: fmt.Sprintf("type: mongodb, url: %q", url), source: "resource: orders", key: "_id",
		dump: []string{"mongodump", "--uri=" + url, "--collection=orders", "--out=-"},
	}, runQuietly(ctx, rows, "mongoimport", "--uri="+url, "--collection=orders", "--type=tsv", "--columnsHaveTypes", "--ignoreBlanks",
		"--fields="+strings.Join(columns, ","))
}
