package config

import (
	"strings"
	"testing"
)

const scheduledDataset = `datasets:
  a:
    source: {path: x.csv}
    schedule: "*/5  * * * *"
    timezone: Europe/Berlin
    paused: true
    retention:
      schedule: "@every 2d"
      timezone: utc
      paused: false
      max_age: 1 day, 12 hours
      keep_last: 3
      where: row_count < 5
      action: suspend
      approval: true
`

func TestScheduleAndRetentionAreStored(t *testing.T) {
	const want = `{"datasets":{"a":{"source":{"path":"x.csv"},"schedule":"*/5 * * * *","timezone":"Europe/Berlin","paused":true,` +
		`"retention":{"schedule":"@every 2d","timezone":"UTC","paused":false,"max_age":"1d12h","keep_last":3,` +
		`"where":"row_count < 5","action":"suspend","approval":true}}}}`
	if got := mustMarshal(t, mustParse(t, scheduledDataset)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRetentionSchedule(t *testing.T) {
	for document, want := range map[string]Schedule{
		withSettings(""): {},
		withSettings("timezone: Asia/Tokyo, paused: true, retention: {keep_last: 1}"): {Text{"@hourly", 1}, "Asia/Tokyo", true},
		scheduledDataset: {Text{"@every 2d", 8}, "UTC", false},
	} {
		if got := mustParse(t, document).Datasets["a"].RetentionSchedule(); got != want {
			t.Errorf("%s\ngot %v, want %v", document, got, want)
		}
	}
}

func TestAge(t *testing.T) {
	for _, test := range []struct{ text, short, words, from, want string }{
		{"90 Days", "90d", "90 days", "2026-04-01T10:00Z", "2026-01-01T10:00Z"},
		{"60s1w30min", "1w30min60s", "1 week 30 minutes 60 seconds", "2026-04-08T10:00Z", "2026-04-01T09:29Z"},
		{"1mo", "1mo", "1 month", "2026-03-31T10:00Z", "2026-02-28T10:00Z"},
		{"1y", "1y", "1 year", "2028-02-29T10:00Z", "2027-02-28T10:00Z"},
		{"13mo 1d", "13mo1d", "13 months 1 day", "2026-01-31T10:00Z", "2024-12-30T10:00Z"},
		{"100y", "100y", "100 years", "2026-01-31T10:00Z", "1926-01-31T10:00Z"},
	} {
		age := mustParse(t, withSettings("retention: {max_age: "+test.text+"}")).Datasets["a"].Retention.MaxAge
		got := age.Before(mustTime(t, test.from))
		if age.String() != test.short || age.Words() != test.words || !got.Equal(mustTime(t, test.want)) {
			t.Errorf("%s: got %s, %s, %v", test.text, age, age.Words(), got)
		}
	}
}

func TestRetentionAndZonesAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"schedule: '@daily'":                      `"schedule" needs a "source"`,
		"paused: true":                            `"paused" needs a "source" or a "retention"`,
		"timezone: UTC":                           `"timezone" needs a "source" or a "retention"`,
		"sorce: {path: x}, schedule: '@daily'":    `unknown key "sorce"`,
		"source: {path: x}, timezone: Local":      `timezone: "Local" may differ`,
		"source: {path: x}, timezone: localtime":  `timezone: unknown time zone "localtime"`,
		"source: {path: x}, timezone: Europe/Ulm": `timezone: unknown time zone "Europe/Ulm"`,

		"retention: 90d":                          "retention: expected a mapping such as {max_age: 90d}",
		"retention: {action: delete}":             "retention: say which batches go",
		"retention: {maxage: 1d}":                 `retention: unknown key "maxage"`,
		"retention: {keep_last: 0}":               "retention: keep_last: 0 would keep no batch",
		"retention: {keep_last: -1}":              "retention: keep_last: expected a whole number, 1 or more",
		"retention: {max_age: 1d, keep_last: }":   "retention: keep_last: expected a whole number",
		"retention: {max_age: 1d, where: null}":   "retention: where: expected an expression, found nothing",
		"retention: {max_age: , keep_last: 1}":    "retention: max_age: expected an age",
		"retention: {max_age: 1d, action: purge}": `retention: action: unknown value "purge"`,
		"retention: {max_age: 6m}":                `retention: max_age: "6m" is unclear; write min for minutes or mo for months`,
		"retention: {max_age: 90}":                `retention: max_age: "90" has no unit`,
		"retention: {max_age: 0d}":                `retention: max_age: "0d" is no time at all`,
		"retention: {max_age: -1d}":               `retention: max_age: "-1d" is not an age`,
		"retention: {max_age: 1.5d}":              `retention: max_age: "1.5d" is not an age`,
		"retention: {max_age: 1d2d}":              `retention: max_age: "1d2d" gives days twice`,
		"retention: {max_age: 100y1w}":            `retention: max_age: "100y1w" is too long`,

		"retention: {max_age: 99999999999999999999s}": `retention: max_age: "99999999999999999999s" is too long`,
	} {
		if got := faultsOf(t, withSettings(settings)); len(got) != 1 || !strings.HasPrefix(got.Error(), `line 1: dataset "a": `+want) {
			t.Errorf("%s\ngot  %v\nwant %s", settings, got, want)
		}
	}
}
