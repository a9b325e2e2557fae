package config

import (
	"strings"
	"testing"
	"time"
)

func TestDateLayoutReads(t *testing.T) {
	for _, test := range []struct{ format, text, want string }{
		{"DD/MM/YYYY", "4/3/2026", "2026-03-04"},
		{"D.M.YY", "04.03.26", "2026-03-04"},
		{"mm/dd/yyyy", "3/04/2026", "2026-03-04"},
		{"YYYYMMDD", "20260304", "2026-03-04"},
		{"YYYY_MM_DD", "2026_03_04", "2026-03-04"},
		{"DDMMMYY", "4MAR26", "2026-03-04"},
		{"MMMM D, YYYY", "March 4, 2026", "2026-03-04"},
		{"YYYY年M月D日", "2026年3月4日", "2026-03-04"},
		{"%-d %b %Y", "4 Mar 2026", "2026-03-04"},
		{"dd/mm/yyyy hh:mm", "4/3/2026 17:05", "2026-03-04T17:05:00Z"},
		{"HH:mm dd.mm.yyyy", "7:05 4.3.2026", "2026-03-04T07:05:00Z"},
		{"M/D/YYYY h:mm A", "3/4/2026 5:05 PM", "2026-03-04T17:05:00Z"},
		{"YYYY-MM-DDTHH:mm:ss.SSSZ", "2026-03-04T17:05:06.250+01:00", "2026-03-04T16:05:06.25Z"},
		{"%F %T%z", "2026-03-04 17:05:06-0100", "2026-03-04T18:05:06Z"},
	} {
		layout, hasTime, err := DateLayout(test.format)
		if err != nil {
			t.Error(err)
			continue
		}
		parsed, err := time.Parse(layout, test.text)
		got := parsed.Format(time.DateOnly)
		if hasTime {
			got = parsed.UTC().Format(time.RFC3339Nano)
		}
		if err != nil || got != test.want {
			t.Errorf("%s as %s: got %s, %v; want %s", test.text, test.format, got, err, test.want)
		}
	}
}

func TestDateLayoutRefuses(t *testing.T) {
	for format, want := range map[string]string{
		"MM/YYYY":            "has no day",
		"DD/MM/YYY":          `unknown part "YYY"`,
		"2006-01-02":         `unknown part "2"`,
		"%Y-%j":              `unknown part "%j"`,
		"YYYY-MM-DD HH:MM":   "has the month twice",
		"YYYY-MM-DD ss":      "has the second but no minute",
		"YYYYMMDD HHmmssSSS": "cannot be read",
	} {
		if _, _, err := DateLayout(format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", format, err, want)
		}
	}
}
