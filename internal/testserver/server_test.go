package testserver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEarlyExitShowsOutputAndSettingsAreNotInherited(t *testing.T) {
	t.Setenv("SLUICE_STORE", "inherited")
	binary := filepath.Join(t.TempDir(), "sluice")
	script := "#!/bin/sh\necho \"store=$SLUICE_STORE grace=$SLUICE_GRACE last=$6\" >&2\nexit 3\n"
	if err := os.WriteFile(binary, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	_, err := Start(binary, Options{Dir: t.TempDir(), Args: []string{"--more"}, Env: []string{"SLUICE_GRACE=1s"}})
	for _, want := range []string{"exit status 3", "store= grace=1s last=--more"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
