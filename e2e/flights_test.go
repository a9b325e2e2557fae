package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/nats-io/nats.go"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

const flightDefinitions = `
datasets:
  flights: {webhook: {}}
  airports: {}
  github: {webhook: {}}
views:
  late:
    from: flights
    steps:
      - filter: delay > 15
      - join: {with: airports, type: left, keys: [{left: origin, right: iata}]}
      - aggregate: {by: [state], columns: {flights: count(*), total_delay: sum(delay), worst: max(delay)}}
`

// deployment is one way to run a server, with the means to look at it from outside.
type deployment struct {
	server
	subscribe func() (*nats.Conn, error)
	// local gives a path at which DuckDB can read one of a table's files.
	local func(file string) string
	// successor starts a server that has this one's store and nothing else.
	successor func() server
}

func TestRealDataEmbedded(t *testing.T) {
	t.Parallel()
	needRealData(t)
	address, err := testserver.FreeAddress()
	check(t, err)
	s := serve(t, flightDefinitions, "--nats-listen", address)
	if conn, err := nats.Connect("nats://" + address); err == nil {
		conn.Close()
		t.Fatal("a subscriber got in without the token")
	}
	runRealData(t, deployment{
		server:    s,
		subscribe: func() (*nats.Conn, error) { return nats.Connect("nats://"+address, nats.Token(s.Token)) },
		local:     func(file string) string { return file },
		successor: func() server {
			dir := t.TempDir()
			check(t, os.Rename(filepath.Join(s.data, "store"), filepath.Join(dir, "store")))
			return start(t, testserver.Options{Dir: dir})
		},
	})
}

func TestRealDataOnNATSAndS3(t *testing.T) {
	t.Parallel()
	needRealData(t)
	s3, url := testenv.SeaweedFS(t), testenv.NATS(t)
	objects, err := minio.New(strings.TrimPrefix(s3.Endpoint, "http://"), &minio.Options{
		Creds: credentials.NewStaticV4(s3.AccessKey, s3.SecretKey, ""), Region: "us-east-1",
	})
	check(t, err)
	startOn := func(url string) server {
		return start(t, testserver.Options{
			Args: []string{"--nats", url, "--store", "s3://" + s3.Bucket + "/tables", "--s3-endpoint", s3.Endpoint},
			Env:  []string{"AWS_ACCESS_KEY_ID=" + s3.AccessKey, "AWS_SECRET_ACCESS_KEY=" + s3.SecretKey},
		})
	}
	s := startOn(url)
	s.apply(flightDefinitions)
	runRealData(t, deployment{
		server:    s,
		subscribe: func() (*nats.Conn, error) { return nats.Connect(url) },
		local: func(file string) string {
			key, ok := strings.CutPrefix(file, "s3://"+s3.Bucket+"/")
			equal(t, file+" is in the bucket", ok, true)
			path := filepath.Join(t.TempDir(), "copy.parquet")
			check(t, objects.FGetObject(t.Context(), s3.Bucket, key, path, minio.GetObjectOptions{}))
			return path
		},
		successor: func() server { return startOn(testenv.NATS(t)) },
	})
}

func needRealData(t *testing.T) {
	testenv.Shared(t, "flights")
	testenv.Shared(t, "github-issues")
	testenv.Program(t, "duckdb")
}

// query has DuckDB answer sql, in which t is the table's files.
func (d deployment) query(name, sql string) string {
	d.t.Helper()
	d.wait()
	var paths []string
	for _, file := range d.table(name).Files {
		paths = append(paths, "'"+strings.ReplaceAll(d.local(file), "'", "''")+"'")
	}
	return testenv.DuckDB(d.t, fmt.Sprintf("with t as (from read_parquet([%s], union_by_name = true)) %s", strings.Join(paths, ","), sql))
}

func runRealData(t *testing.T, d deployment) {
	const late = "select state, flights, total_delay, worst from t order by state"
	wantFile := testenv.Shared(t, "flights/late-by-state.csv")
	want := readFile(t, wantFile)
	withoutAirports := testenv.DuckDB(t, fmt.Sprintf(
		"select null state, sum(flights) flights, sum(total_delay) total_delay, max(worst) worst from '%s'", wantFile))

	flights := decode[[]json.RawMessage](t, readFile(t, testenv.Shared(t, "flights/flights-20k.json")))
	equal(t, "flights in the file", len(flights), 20000)
	var airports int64
	for i, request := range slices.Collect(slices.Chunk(flights, 100)) {
		if i == 100 {
			batch := d.upload("airports", "airports.csv", readFile(t, testenv.Shared(t, "flights/airports.csv")))
			equal(t, "airports", batch.RowCount, 3376)
			airports = batch.ID
		}
		d.post("flights", encode(t, request))
	}
	equal(t, "late flights", d.query("late", late), want)
	equal(t, "flights", d.query("flights", "select count(*) n from t"), "n\n20000\n")
	d.change("airports", "suspend", airports)
	equal(t, "with airports suspended", d.query("late", late), withoutAirports)
	d.change("airports", "unsuspend", airports)
	equal(t, "with airports back", d.query("late", late), want)
	postGitHubBodies(d)

	// A flight on time gives the view a version that changes no row; the late one after it does.
	before := d.table("late").Version
	d.post("flights", `{"delay":0,"origin":"DTW"}`)
	d.wait()
	equal(t, "version after a flight on time", d.table("late").Version, before+1)
	d.post("flights", `{"delay":1000,"origin":"ANC"}`)
	equal(t, "with one more", d.query("late", late), strings.Replace(want, "AK,28,1428,193", "AK,29,2428,1000", 1))
	conn, err := d.subscribe()
	check(t, err)
	defer conn.Close()
	names := []string{"flights", "airports", "github", "late"}
	had := map[string][]testserver.Row{}
	for _, name := range names {
		announced := d.checkEvents(conn, name)
		if name == "late" && slices.Contains(announced, before+1) {
			t.Errorf("version %d changed no row and was announced", before+1)
		}
		had[name] = d.rows(name)
	}

	key := strings.TrimPrefix(d.hook("flights"), d.URL)
	d.Kill()
	d.server = d.successor()
	for _, name := range names {
		equal(t, name+" from the store alone", d.rows(name), had[name])
	}
	equal(t, "hook", d.hook("flights"), d.URL+key)
	receipt := d.post("flights", `{"delay":2000,"origin":"ANC"}`)
	equal(t, "on the successor", d.query("late", late), strings.Replace(want, "AK,28,1428,193", "AK,30,4428,2000", 1))
	equal(t, "receipt", d.receipt(receipt).State, "landed")
	equal(t, "flights", d.table("flights").Rows, 20003)
	check(t, d.Stop())
}

func postGitHubBodies(d deployment) {
	t := d.t
	files, err := filepath.Glob(filepath.Join(testenv.Shared(t, "github-issues"), "*.json"))
	check(t, err)
	var want, got []string
	for _, file := range files {
		body := readFile(t, file)
		d.post("github", body)
		event := decode[struct {
			Action string
			Issue  struct{ ID json.Number }
			Sender struct{ Login string }
		}](t, body)
		want = append(want, fmt.Sprintln(event.Action, event.Issue.ID, event.Sender.Login))
	}
	equal(t, "bodies", d.query("github", "select count(*) n from t"), "n\n28\n")
	for _, row := range d.rows("github") {
		got = append(got, fmt.Sprintln(row["action"], row["issue.id"], row["sender.login"]))
	}
	equal(t, "bodies in order", got, want)
}
