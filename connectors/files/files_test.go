package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/connectors/connectortest"
)

func folderOf(s *connectortest.Server) connectortest.Folder {
	folder := connectortest.OnDisk(s.T, filepath.Join(s.Settings.Files, "top"))
	folder.Connection, folder.Failing = "{type: files, path: top}", []string{"{type: files, path: missing}"}
	return folder
}

func TestContract(t *testing.T) {
	connectortest.Files(t, connectortest.FileFixture{NewFolder: folderOf})
}

func TestMissingFolderIsNotAnEmptyOne(t *testing.T) {
	s := connectortest.Start(t)
	s.Define("datasets: {d: {source: {path: 'in/*.csv'}, update: newest}}")
	if cause := s.PullFails("d"); !strings.Contains(cause, "in: there is no such folder") {
		t.Errorf("the cause is %q", cause)
	}
}

func TestOwnDataFolderIsNotRead(t *testing.T) {
	s := connectortest.Start(t)
	s.Settings.Data = filepath.Join(s.Settings.Files, "data")
	s.Restart()
	connectortest.OnDisk(t, s.Settings.Data).Put("a.csv", []byte("id\n1\n"), time.Now())
	for _, path := range []string{"data/a.csv", "data/*.csv"} {
		s.Define("datasets: {d: {source: {path: '%s'}}}", path)
		if cause := s.PullFails("d"); !strings.Contains(cause, "own data folder") {
			t.Errorf("with %s the cause is %q", path, cause)
		}
	}
	s.Define("datasets: {d: {source: {path: '*/*.csv'}}}")
	if s.Pull("d"); s.Describe("d").Rows != 0 {
		t.Error("a wildcard reached into the data folder")
	}
}

func TestStampSparesReadingAfterRestart(t *testing.T) {
	s := connectortest.Start(t)
	folder, now := folderOf(s), time.Now()
	folder.Put("a.csv", []byte("id\n1\n"), now)
	s.Define("datasets: {d: {source: {path: top/a.csv}}}")
	s.Pull("d")
	folder.Put("a.csv", []byte("id\n2\n"), now)
	s.Restart()
	if s.Pull("d"); string(s.All("d")[0]["id"]) != "1" {
		t.Error("a file of the same size and time was read again")
	}
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	s := connectortest.Start(t)
	for i, name := range []string{"caf\xe8.csv", "caf\xe9.csv"} {
		if err := os.WriteFile(filepath.Join(s.Settings.Files, name), fmt.Appendf(nil, "id\n%d\n", i), 0o600); err != nil {
			t.Skipf("this file system refuses the name: %v", err)
		}
	}
	s.Define("datasets: {d: {source: {path: '*.csv'}}}")
	s.Pull("d")
	s.Restart()
	if again := s.Pull("d"); len(again) > 0 || s.Describe("d").Rows != 2 {
		t.Errorf("the second pull made %v, and the rows are %s", again, s.All("d"))
	}
}
