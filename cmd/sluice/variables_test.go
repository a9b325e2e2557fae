package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestVariablesFillOnlyAllowedFlagsThatWereNotGiven(t *testing.T) {
	t.Setenv("SLUICE_S3_ENDPOINT", "variable")
	t.Setenv("SLUICE_LISTEN", "variable")
	t.Setenv("SLUICE_DATA", "")
	t.Setenv("SLUICE_NAME", "variable")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	endpoint, listen, data := flags.String("s3-endpoint", "", ""), flags.String("listen", "", ""), flags.String("data", "default", "")
	flags.VisitAll(allowVariable)
	name := flags.String("name", "default", "")
	if err := flags.Parse([]string{"--listen", "flag"}); err != nil {
		t.Fatal(err)
	}
	if err := readVariables(flags); err != nil {
		t.Fatal(err)
	}
	wantText(t, strings.Join([]string{*endpoint, *listen, *data, *name}, " "), "variable flag default default")
}

func TestBadVariableIsNamed(t *testing.T) {
	t.Setenv("SLUICE_GRACE", "soon")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Duration("grace", 0, "")
	flags.VisitAll(allowVariable)
	if got := fmt.Sprint(readVariables(flags)); !strings.HasPrefix(got, `SLUICE_GRACE: invalid argument "soon"`) {
		t.Errorf("got %s", got)
	}
}

func TestHelpNamesTheTokenVariableButNotItsValue(t *testing.T) {
	t.Setenv("SLUICE_TOKEN", "s3cret")
	var out strings.Builder
	root := newRootCommand()
	root.SetOut(&out)
	root.SetArgs([]string{"status", "--help"})
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "$SLUICE_TOKEN") || strings.Contains(out.String(), "s3cret") {
		t.Errorf("got\n%s", &out)
	}
}

func TestFindToken(t *testing.T) {
	folder := t.TempDir()
	if _, err := findToken("", folder); !strings.Contains(fmt.Sprint(err), "set SLUICE_TOKEN") {
		t.Errorf("with no token: %v", err)
	}
	if err := os.WriteFile(filepath.Join(folder, "token"), []byte("kept\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{"": "kept", "given": "given"} {
		if got, err := findToken(given, folder); got != want || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}
