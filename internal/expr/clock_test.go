package expr

import (
	"slices"
	"testing"
	"time"
)

func TestCompileConditionAt(t *testing.T) {
	schema, frame := sample(t)
	now := time.Date(2024, 7, 3, 1, 0, 0, 0, time.FixedZone("", 2*60*60))
	for source, want := range map[string][]int32{
		"ts < now() - interval 2 day":               {1},
		"ts < CURRENT_TIMESTAMP - interval '1 day'": {0, 1},
		"date > current_date - 200":                 {0},
		"today() = date '2024-07-02'":               {0, 1, 2},
		"current_date() = today()":                  {0, 1, 2},
	} {
		e, err := CompileConditionAt(source, schema, now)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if got, err := e.Select(frame); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v, want %v", source, got, err, want)
		}
		if _, err := CompileCondition(source, schema); err == nil {
			t.Errorf("%s is accepted without a clock", source)
		}
	}
	for _, source := range []string{"now()", "ts < now", "ts < now(1)", "random() < 1"} {
		if _, err := CompileConditionAt(source, schema, now); err == nil {
			t.Errorf("%s is accepted", source)
		}
	}
}
