package files_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"sluice/connectors/connectortest"
)

// A key column has the files land in one commit, which keeps the test short.
func TestIdlePullOfManyFiles(t *testing.T) {
	s := connectortest.Start(t)
	var content bytes.Buffer
	s.Must(parquet.Write(&content, []struct{ ID int64 }{}))
	for i := range 10_000 {
		s.Must(os.WriteFile(filepath.Join(s.Settings.Files, fmt.Sprint(i, ".parquet")), content.Bytes(), 0o600))
	}
	s.Define("datasets: {d: {source: {path: '*.parquet', key_column: id}}}")
	s.Pull("d")
	s.Restart()
	before, quickest := s.Describe("d").Version, time.Hour
	for range 3 {
		began := time.Now()
		s.Pull("d")
		quickest = min(quickest, time.Since(began))
	}
	if t.Log(quickest); quickest > time.Second || before == 0 || s.Describe("d").Version != before {
		t.Errorf("idle pulls take %v, and went from version %d to %d", quickest, before, s.Describe("d").Version)
	}
}
