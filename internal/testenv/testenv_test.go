package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// verdicts records skips and failures instead of acting on them.
type verdicts struct {
	testing.TB
	said []string
}

func (v *verdicts) Skipf(format string, args ...any) {
	v.said = append(v.said, "skip: "+fmt.Sprintf(format, args...))
}

func (v *verdicts) Fatalf(format string, args ...any) {
	v.said = append(v.said, "fail: "+fmt.Sprintf(format, args...))
}

func (v *verdicts) wantFirst(prefix string) {
	v.Helper()
	if len(v.said) == 0 || !strings.HasPrefix(v.said[0], prefix) {
		v.Errorf("got %q, want %q first", v.said, prefix)
	}
}

func TestMissingProgram(t *testing.T) {
	for required, want := range map[string]string{"": "skip: no-such-program", "1": "fail: no-such-program"} {
		t.Setenv("SLUICE_TEST_REQUIRE_PROGRAMS", required)
		v := &verdicts{TB: t}
		Program(v, "no-such-program")
		v.wantFirst(want)
	}
}

func TestMissingDataAlwaysSkips(t *testing.T) {
	t.Setenv("SLUICE_TEST_REQUIRE_PROGRAMS", "1")
	t.Chdir(t.TempDir())
	if _, err := os.Stat(filepath.Join(moduleRoot(t), "internal", "testenv")); err != nil {
		t.Error(err)
	}
	v := &verdicts{TB: t}
	Shared(v, "no-such-file")
	v.wantFirst("skip: no sample data")
}

func TestDuckDB(t *testing.T) {
	got := DuckDB(t, "create table t as select 1 n, 'a,b' s, null z; select * from t")
	if want := "n,s,z\n1,\"a,b\",NULL\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	v := &verdicts{TB: t}
	DuckDB(v, "select nothing; select 1")
	v.wantFirst("fail: duckdb")
}
