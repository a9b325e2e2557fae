package config

import (
	"strings"
	"testing"
	"time"
)

func mustTime(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestNext(t *testing.T) {
	// Each time is the slot that follows the one before it.
	for _, test := range []struct{ spec, zone, times string }{
		{"30 2 * * *", "Europe/Berlin", "2026-03-28T02:30+01:00 2026-03-29T03:00+02:00 2026-03-30T02:30+02:00"},
		{"30 2 * * *", "Europe/Berlin", "2026-10-24T02:30+02:00 2026-10-25T02:30+02:00 2026-10-26T02:30+01:00"},
		{"30 2 * * *", "Europe/Berlin", "2026-10-25T02:10+01:00 2026-10-26T02:30+01:00"},
		{"0,30 2,3 * * *", "Europe/Berlin", "2026-03-29T01:59+01:00 2026-03-29T03:00+02:00 2026-03-29T03:30+02:00"},
		{"*/15 * * * *", "Europe/Berlin", "2026-03-29T01:45+01:00 2026-03-29T03:00+02:00 2026-03-29T03:15+02:00"},
		{"*/15 * * * *", "Europe/Berlin", "2026-10-25T02:45+02:00 2026-10-25T02:00+01:00 2026-10-25T02:15+01:00"},
		{"@hourly", "Europe/Berlin", "2026-10-25T01:00+02:00 2026-10-25T02:00+02:00 2026-10-25T02:00+01:00 2026-10-25T03:00+01:00"},
		{"30 * * * *", "Europe/Berlin", "2026-03-29T01:30+01:00 2026-03-29T03:30+02:00"},
		{"@daily", "America/Santiago", "2026-09-05T00:00-04:00 2026-09-06T01:00-03:00 2026-09-07T00:00-03:00"},
		{"30 23 * * *", "America/Santiago", "2026-04-04T12:00-03:00 2026-04-04T23:30-03:00 2026-04-05T23:30-04:00"},
		{"15 2 * * *", "Australia/Lord_Howe", "2026-10-03T02:15+10:30 2026-10-04T02:30+11:00 2026-10-05T02:15+11:00"},
		{"45 1 * * *", "Australia/Lord_Howe", "2026-04-04T01:45+11:00 2026-04-05T01:45+11:00 2026-04-06T01:45+10:30"},
		{"*/30 * * * *", "Australia/Lord_Howe", "2026-04-05T01:30+11:00 2026-04-05T01:30+10:30 2026-04-05T02:00+10:30"},
		{"0 12 * * *", "Pacific/Apia", "2011-12-29T12:00-10:00 2011-12-31T00:00+14:00 2011-12-31T12:00+14:00"},
		{"0 12 * * *", "Europe/Berlin", "2040-12-30T12:00+01:00 2040-12-31T12:00+01:00 2041-01-01T12:00+01:00"},
		{"0 0 29 2 *", "Europe/Berlin", "2093-01-01T00:00Z 2096-02-29T00:00+01:00 2104-02-29T00:00+01:00"},
		{"0 0 * * 7", "", "2026-06-01T00:00Z 2026-06-07T00:00Z 2026-06-14T00:00Z"},
		{"0 0 * * 3-7/2", "", "2026-06-01T00:00Z 2026-06-03T00:00Z 2026-06-05T00:00Z 2026-06-07T00:00Z 2026-06-10T00:00Z"},
		{"0 0 * * SAT-SUN", "", "2026-06-01T00:00Z 2026-06-06T00:00Z 2026-06-07T00:00Z 2026-06-13T00:00Z"},
		{"0 0 2 * fri", "", "2026-06-01T00:00Z 2026-06-02T00:00Z 2026-06-05T00:00Z"},
		{"@weekly", "", "2026-06-01T00:00Z 2026-06-07T00:00Z"},
		{"@monthly", "", "2026-06-01T00:00Z 2026-07-01T00:00Z"},
		{"@yearly", "", "2026-06-01T00:00Z 2027-01-01T00:00Z"},
		{"@every 1h30m", "Asia/Kolkata", "2026-06-01T00:01Z 2026-06-01T01:30Z 2026-06-01T03:00Z"},
		{"@every 1d12h", "", "1969-12-31T00:00Z 1970-01-01T00:00Z 1970-01-02T12:00Z"},
		{"@every 1w", "", "2026-06-01T00:00Z 2026-06-04T00:00Z 2026-06-11T00:00Z"},
	} {
		s, times := Schedule{Spec: Text{Value: test.spec}, Timezone: test.zone, Paused: true}, strings.Fields(test.times)
		for i, text := range times[1:] {
			want := mustTime(t, text)
			for _, after := range []time.Time{mustTime(t, times[i]), want.Add(-time.Nanosecond)} {
				if got := s.Next(after); !got.Equal(want) {
					t.Errorf("%s in %s after %v: got %v, want %v", test.spec, test.zone, after, got, want)
				}
			}
		}
	}
}

func TestSchedulesAreRefused(t *testing.T) {
	for spec, want := range map[string]string{
		"0 0 30 2 *":                 "never runs",
		"0 0 0 * * *":                "has six fields",
		"daily":                      "is not a schedule",
		"CRON_TZ=UTC":                `names a time zone; give that in "timezone"`,
		"TZ=Europe/Berlin 0 3 * * *": "names a time zone",
		"@dayly":                     `is unknown; did you mean "@daily"?`,
		", * * * *":                  "has an invalid minute",
		"0 24 * * *":                 "has an invalid hour; write * or 0-23",
		"0 0 * * 8":                  "has an invalid weekday",
		"0 0 * * 1-7/0":              "has an invalid weekday",
		"*/90 * * * *":               "has a step that is longer than the minute field",
		"@every":                     "needs a period of 1s or more",
		"@every 500ms":               "needs a period of 1s or more",
		"@every -1h":                 "needs a period of 1s or more",
		"@every 1mo":                 "counts months or years",
		"@every 99999999999w":        "is too long",
	} {
		want = `line 1: dataset "a": schedule: "` + spec + `" ` + want
		if got := faultsOf(t, withSettings(`source: {path: x}, schedule: "`+spec+`"`)); len(got) != 1 || !strings.HasPrefix(got.Error(), want) {
			t.Errorf("got  %v\nwant %s", got, want)
		}
	}
}

func FuzzNext(f *testing.F) {
	for _, spec := range []string{"", "30 2 * * *", "*/7 1-23/2 29 feb 5-7", "@every 1d2m", "TZ="} {
		f.Add(spec, uint32(1774745000))
	}
	f.Fuzz(func(t *testing.T, spec string, seconds uint32) {
		_, err := parseSpec(spec)
		after := time.Unix(int64(seconds), 0)
		got := Schedule{Spec: Text{Value: spec}, Timezone: "Australia/Lord_Howe"}.Next(after)
		if got.After(after) != (err == nil) {
			t.Errorf("after %v: got %v, %v", after, got, err)
		}
	})
}
