package e2e

import (
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// completions returns the offers, and last cobra's directive: 4 keeps the shell from offering files.
func completions(t *testing.T, prepare func(...string) *exec.Cmd, line string) string {
	t.Helper()
	stdout, stderr := finish(t, prepare(strings.Split("__complete "+line, " ")...), 0)
	equal(t, "standard error", stderr, "")
	return words(stdout)
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	s := serve(t, bigOrders+"\nconnections: {drop: {type: files}}\nexports: {copy: {table: big, connection: drop, path: a.csv, auto_sync: false}}", "--files", t.TempDir())
	s.newToken(wire.NewToken{Name: "reports", Role: "viewer"})
	for line, want := range map[string]string{
		"rows ":                          "orders big total :4",
		"rows b":                         "big :4",
		"rows big ":                      ":4",
		"load ":                          "orders :4",
		"load orders a.csv ":             ":0",
		"verify big ":                    "total :4",
		"batches o":                      "original orders :4",
		"batches suspend ":               "orders :4",
		"batches orders un":              "unsuspend :4",
		"held release ":                  "orders :4",
		"connections test ":              "drop :4",
		"connectors post":                "postgres :4",
		"exports run ":                   "copy :4",
		"token revoke ":                  "reports :4",
		"token create ":                  ":4",
		"token create a --role ":         "viewer editor admin :4",
		"token create a --tables big,":   "big,orders big,total :4",
		"rows big --format p":            "parquet :4",
		"columns orders --format s":      "snake_case :4",
		"serve --roles receiver,":        "receiver,worker :4",
		"serve --log-format ":            "text json :4",
		"serve --apply ":                 ":0",
		"rows --token not-the-token big": ":4",
	} {
		equal(t, line, completions(t, s.client, line), want)
	}
}

func TestCompletionWithoutAServerIsQuiet(t *testing.T) {
	t.Parallel()
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer mute.Close()
	closed, err := testserver.FreeAddress()
	check(t, err)
	plain := func(args ...string) *exec.Cmd { return command(t, args...) }
	for _, flags := range []string{"--url http://" + closed, "--token t --url http://" + closed, "--token t --url http://" + mute.Addr().String()} {
		began := time.Now()
		equal(t, flags, completions(t, plain, "rows "+flags+" "), ":4")
		if took := time.Since(began); took > patience/6 {
			t.Errorf("%s took %s", flags, took)
		}
	}
}
