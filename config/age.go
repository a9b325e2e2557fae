package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// longest bounds ages and periods, well inside what a Duration holds.
	longest = 100 * 366 * day
)

type ageUnit struct {
	short, word string
	others      []string
	months      int
	length      time.Duration // for months and years, only to measure against longest
}

var ageUnits = [...]ageUnit{
	{"y", "year", []string{"yr", "yrs"}, 12, 366 * day},
	{"mo", "month", []string{"mos"}, 1, 366 * day / 12},
	{"w", "week", []string{"wk", "wks"}, 0, 7 * day},
	{"d", "day", nil, 0, day},
	{"h", "hour", []string{"hr", "hrs"}, 0, time.Hour},
	{"min", "minute", []string{"mins"}, 0, time.Minute},
	{"s", "second", []string{"sec", "secs"}, 0, time.Second},
}

func (u ageUnit) isCalled(name string) bool {
	return name == u.short || name == u.word || name == u.word+"s" || slices.Contains(u.others, name)
}

// Age is a length of time in the units that it was written in, so 24h is not 1d.
type Age struct{ counts [len(ageUnits)]int }

// IsZero reports whether no age was given.
func (a Age) IsZero() bool { return a == Age{} }

// String gives the short form, such as 90d or 1d12h.
func (a Age) String() string {
	var s string
	for i, count := range a.counts {
		if count > 0 {
			s += strconv.Itoa(count) + ageUnits[i].short
		}
	}
	return s
}

// Words gives the form for a sentence, such as "90 days" or "1 day 12 hours".
func (a Age) Words() string {
	var parts []string
	for i, count := range a.counts {
		if count == 1 {
			parts = append(parts, "1 "+ageUnits[i].word)
		} else if count > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", count, ageUnits[i].word))
		}
	}
	return strings.Join(parts, " ")
}

// Before goes back from t: first by months and years on t's calendar, where a month before
// 31 March is the end of February, then by the rest, with days of 24 hours.
func (a Age) Before(t time.Time) time.Time {
	months, rest := a.split()
	if months > 0 {
		lastDay := time.Date(t.Year(), t.Month()-time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC).Day()
		t = t.AddDate(0, -months, min(0, lastDay-t.Day()))
	}
	return t.Add(-rest)
}

// After goes on from t, by the calendar.
func (a Age) After(t time.Time) time.Time {
	months, rest := a.split()
	return t.AddDate(0, months, 0).Add(rest)
}

func (a Age) split() (months int, rest time.Duration) {
	for i, unit := range ageUnits {
		if months += a.counts[i] * unit.months; unit.months == 0 {
			rest += time.Duration(a.counts[i]) * unit.length
		}
	}
	return months, rest
}

var (
	agePart = regexp.MustCompile(`^(\d+) *([a-z]+)[ ,]*`)

	errNotAge  = errors.New("is not an age; write whole numbers with units (s, min, h, d, w, mo, y), such as 90d or 1d12h")
	errTooLong = errors.New("is too long; the most is 100 years")
)

// ParseAge reads an age such as 90d.
func ParseAge(text string) (Age, error) {
	age, err := parseAge(text, "")
	if err != nil {
		return age, fmt.Errorf("%q %w", clip(text), err)
	}
	return age, nil
}

// parseAge reads m as the unit named by mMeans, or refuses it. Its errors follow the quoted text.
func parseAge(text, mMeans string) (Age, error) {
	var age Age
	var total time.Duration
	rest := fold(text)
	if rest != "" && strings.Trim(rest, "0123456789") == "" {
		return Age{}, errors.New("has no unit; add one of s, min, h, d, w, mo, y, as in 90d")
	}
	for rest != "" {
		part := agePart.FindStringSubmatch(rest)
		if part == nil {
			return Age{}, errNotAge
		}
		rest = rest[len(part[0]):]
		name := part[2]
		if name == "m" {
			name = mMeans
		}
		i := slices.IndexFunc(ageUnits[:], func(u ageUnit) bool { return u.isCalled(name) })
		count, err := strconv.Atoi(part[1])
		switch {
		case name == "":
			return Age{}, errors.New("is unclear; write min for minutes or mo for months")
		case i < 0:
			return Age{}, errNotAge
		case age.counts[i] > 0:
			return Age{}, fmt.Errorf("gives %ss twice; add them up", ageUnits[i].word)
		case err != nil || int64(count) > int64((longest-total)/ageUnits[i].length):
			return Age{}, errTooLong
		}
		age.counts[i] = count
		total += time.Duration(count) * ageUnits[i].length
	}
	if age.IsZero() {
		return Age{}, errors.New("is no time at all; write 1s or more")
	}
	return age, nil
}
