package service

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"sluice/config"
	"sluice/internal/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The whole service, JetStream too, on a clock that moves only when every goroutine waits. It is one
// test, because libraries keep timers and channels from the first bubble that uses them.
func TestOnAControlledClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		storeOutage(t)
		retentionOnSchedule(t)
	})
}

func startIn(t *testing.T, data, definitions string) *Service {
	settings := config.Settings{Data: data, Memory: 1 << 28, Grace: config.DefaultGrace, KeepChanges: config.DefaultKeepChanges}
	s := must(Open(t.Context(), settings, zap.NewNop()))
	must(s.Apply(t.Context(), []byte(definitions), false))
	return s
}

func storeOutage(t *testing.T) {
	data := t.TempDir()
	s := startIn(t, data, `
datasets: {raw: {webhook: {}}}
views: {copy: {from: raw}}`)
	defer s.Close(context.Background())
	hook := must(s.Dataset(t.Context(), "raw")).hook
	folder := filepath.Join(data, "store")
	for second := range 40 {
		switch synctest.Wait(); second {
		case 5:
			must(0, os.Rename(folder, folder+".away"))
		case 35:
			if rows := s.running.Load().byName["raw"].Head().Rows; rows != 5 {
				t.Errorf("%d rows have landed while the store is down", rows)
			}
			must(0, os.Rename(folder+".away", folder))
		}
		must(hook.Receive(httptest.NewRecorder(), httptest.NewRequest("POST", "/", nil), strings.NewReader(`{"a":1}`)))
		time.Sleep(time.Second)
	}
	time.Sleep(10 * time.Second)
	if rows := s.running.Load().byName["copy"].Head().Rows; rows != 40 {
		t.Errorf("after the outage, the view has %d rows", rows)
	}
}

func retentionOnSchedule(t *testing.T) {
	const definitions = `datasets: {raw: {retention: {schedule: "30 2 * * *", timezone: Europe/Berlin, max_age: 1h}}}`
	berlin, data := must(time.LoadLocation("Europe/Berlin")), t.TempDir()
	// runsBetween has a server up for a span, with a new batch each hour, and returns when retention removed any.
	runsBetween := func(from time.Time, hours int) (runs []string) {
		time.Sleep(time.Until(from))
		s := startIn(t, data, definitions)
		defer s.Close(context.Background())
		d := must(s.Dataset(t.Context(), "raw"))
		for range hours {
			must(d.Upload(t.Context(), "a.csv", "", strings.NewReader("a\n1\n"), -1))
			time.Sleep(time.Hour)
		}
		for e, err := range d.Events(t.Context(), time.Now()) {
			must(0, err)
			if e.Action == table.ActionRetention && e.By == table.BySchedule && !e.Time.Before(from) {
				runs = slices.Insert(runs, 0, e.Time.In(berlin).Format("Jan 2 15:04 MST"))
			}
		}
		return runs
	}
	for _, span := range []struct {
		from time.Time
		want []string
	}{
		{time.Date(2000, 3, 25, 23, 0, 0, 0, berlin), []string{"Mar 26 03:00 CEST"}},
		{time.Date(2000, 10, 28, 23, 0, 0, 0, berlin), []string{"Oct 28 23:00 CEST", "Oct 29 02:30 CEST"}}, // the first catches up
	} {
		if got := runsBetween(span.from, 6); !slices.Equal(got, span.want) {
			t.Errorf("from %v on, retention ran at %q, want %q", span.from, got, span.want)
		}
	}
}
