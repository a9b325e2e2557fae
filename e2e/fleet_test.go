package e2e

import (
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"sluice/internal/testenv"
	"sluice/internal/testserver"
)

// fleet is processes on one NATS and one bucket.
type fleet struct {
	t           *testing.T
	nats, token string
	s3          testenv.S3
	members     []member
}

// member is a process, with its own way to the bucket.
type member struct {
	server
	gate *gate
}

// gate is a path to S3 that can be slow or down.
type gate struct {
	down    atomic.Bool
	delay   atomic.Int64
	refuses atomic.Pointer[func(*http.Request) bool]
	next    http.Handler
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	time.Sleep(time.Duration(g.delay.Load()))
	if refuses := g.refuses.Load(); g.down.Load() || refuses != nil && (*refuses)(r) {
		panic(http.ErrAbortHandler)
	}
	g.next.ServeHTTP(w, r)
}

// newFleet has no members yet. Its bucket is in memory.
func newFleet(t *testing.T) *fleet {
	bucket := httptest.NewServer(gofakes3.New(s3mem.New()).Server())
	t.Cleanup(bucket.Close)
	return &fleet{t: t, nats: testenv.NATS(t), token: rand.Text(), s3: testenv.S3{Endpoint: bucket.URL, Bucket: "sluice", AccessKey: "sluice", SecretKey: rand.Text()}}
}

func (f *fleet) add(args ...string) member {
	f.t.Helper()
	target, err := url.Parse(f.s3.Endpoint)
	check(f.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target) // it keeps the Host, which is signed
	proxy.ErrorLog, proxy.Transport = log.New(io.Discard, "", 0), &http.Transport{MaxIdleConnsPerHost: 64}
	g := &gate{next: proxy}
	front := httptest.NewServer(g)
	f.t.Cleanup(front.Close)
	m := member{gate: g, server: start(f.t, testserver.Options{
		Token: f.token,
		Args:  slices.Concat([]string{"--nats", f.nats, "--store", "s3://" + f.s3.Bucket + "/fleet", "--s3-endpoint", front.URL}, args),
		Env:   []string{"AWS_ACCESS_KEY_ID=" + f.s3.AccessKey, "AWS_SECRET_ACCESS_KEY=" + f.s3.SecretKey, "AWS_REGION=us-east-1"},
	})}
	f.members = append(f.members, m)
	return m
}

// three adds as many, and returns once they know of each other.
func (f *fleet) three(args ...string) (a, b, c member) {
	a, b, c = f.add(args...), f.add(args...), f.add(args...)
	f.awaitProcesses(a, b, c)
	return a, b, c
}

func (f *fleet) awaitProcesses(all ...member) {
	f.t.Helper()
	for _, m := range all {
		eventually(f.t, func() string {
			known := m.total("sluice_processes")
			return unless(int(known) == len(all), "a process knows of %v", known)
		})
	}
}

// total reads a metric as a caller with no token gets it.
func (s server) total(name string) float64 {
	s.t.Helper()
	value, err := s.Metric(s.t.Context(), name)
	check(s.t, err)
	return value
}

// homeOf returns the process that does the work of a table with rows: only that one counts them.
func homeOf(table string, among ...member) (home member) {
	eventually(among[0].t, func() string {
		homes := slices.DeleteFunc(slices.Clone(among), func(m member) bool {
			return strings.Contains(string(m.get("/metrics").Body), `sluice_rows{table="`+table+`"} 0`+"\n")
		})
		if len(homes) == 1 {
			home = homes[0]
		}
		return unless(len(homes) == 1, "%s has %d homes", table, len(homes))
	})
	return home
}

func others(than member, among ...member) []member {
	return slices.DeleteFunc(slices.Clone(among), func(m member) bool { return m.URL == than.URL })
}

// awaitRows waits without hurrying anything along, as /v1/wait would.
func (s server) awaitRows(table string, rows int) {
	s.t.Helper()
	eventually(s.t, func() string {
		got := s.table(table).Rows
		return unless(got == int64(rows), "%s has %d rows, not %d", table, got, rows)
	})
}

func (s server) awaitReadiness(query string, status int) {
	s.t.Helper()
	eventually(s.t, func() string {
		answer := s.do(http.MethodGet, s.URL+"/readyz"+query, "")
		return unless(answer.Status == status, "/readyz%s answers %d %s", query, answer.Status, answer.Body)
	})
}
