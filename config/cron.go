package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

var (
	namedSchedules = map[string]string{
		"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *",
	}
	cronFields = []struct {
		name, values string
		size         int
	}{
		{"minute", "0-59", 60}, {"hour", "0-23", 24}, {"day", "1-31", 31},
		{"month", "1-12 or jan-dec", 12}, {"weekday", "0-7 or sun-sat", 7},
	}
	weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	// cronItem captures a first value, a last and a step. The library would let *-5 and a bare comma through.
	cronItem = regexp.MustCompile(`^(?:[*?]|(\w+)(?:-(\w+))?)(?:/(\d+))?$`)
)

// parseSpec reads a schedule. Its errors follow the quoted text.
func parseSpec(spec string) (slots, error) {
	fields := strings.Fields(strings.ToLower(spec))
	switch {
	case len(fields) == 0:
		return nil, errors.New("is empty")
	case strings.HasPrefix(fields[0], "tz="), strings.HasPrefix(fields[0], "cron_tz="):
		return nil, errors.New(`names a time zone; give that in "timezone" instead`)
	case fields[0] == "@every":
		return parsePeriod(strings.Join(fields[1:], " "))
	case len(fields) == 1 && namedSchedules[fields[0]] != "":
		return parseCron(strings.Fields(namedSchedules[fields[0]]))
	case len(fields) == 1 && fields[0][0] == '@':
		return nil, errors.New("is unknown" + Hint(fields[0], append(slices.Sorted(maps.Keys(namedSchedules)), "@every")))
	case len(fields) == 6:
		return nil, errors.New(`has six fields; write five (minute hour day month weekday), or "@every 30s" for seconds`)
	case len(fields) != 5:
		return nil, errors.New(`is not a schedule; write five fields (minute hour day month weekday) as in "0 3 * * *", or "@daily", or "@every 90s"`)
	}
	return parseCron(fields)
}

func parsePeriod(text string) (slots, error) {
	length, err := time.ParseDuration(text)
	if err != nil {
		var age Age
		var months int
		age, err = parseAge(text, "min")
		if months, length = age.split(); months > 0 {
			return nil, errors.New(`counts months or years, whose lengths vary; write "@monthly", "@yearly" or five fields`)
		}
	}
	switch {
	case errors.Is(err, errTooLong), length > longest:
		return nil, errTooLong
	case length < time.Second:
		return nil, errors.New(`needs a period of 1s or more, in s, m, h, d or w, as in "@every 90s"`)
	}
	return period(length.Milliseconds()), nil
}

func parseCron(fields []string) (slots, error) {
	const allHours = 1<<24 - 1
	var bits [5]uint64
	for i, field := range fields {
		var err error
		if bits[i], err = parseCronField(i, field); err != nil {
			return nil, err
		}
	}
	c := calendar{
		spec:  cron.SpecSchedule{Second: 1, Minute: bits[0], Hour: bits[1], Dom: bits[2], Month: bits[3], Dow: bits[4], Location: time.UTC},
		fixed: !strings.Contains(fields[1], "/") && bits[1]&allHours != allHours,
	}
	if c.match(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("never runs, because none of its months has such a day; choose an earlier day")
	}
	return c, nil
}

// parseCronField gives the library one field at a time, so that an error can say which is wrong.
func parseCronField(i int, text string) (uint64, error) {
	field := cronFields[i]
	invalid := fmt.Errorf("has an invalid %s; write * or %s, in lists (1,3), rising ranges (1-5) or steps (*/2)", field.name, field.values)
	items := strings.Split(text, ",")
	for j, item := range items {
		parts := cronItem.FindStringSubmatch(item)
		if parts == nil {
			return 0, invalid
		}
		step, _ := strconv.Atoi(cmp.Or(parts[3], "1"))
		switch {
		case step == 0:
			return 0, invalid
		case step > field.size:
			return 0, fmt.Errorf(`has a step that is longer than the %s field; write a period, as in "@every 90m"`, field.name)
		case field.name == "weekday":
			items[j] = withSundayFirst(item, parts[1], parts[2], step)
		}
	}
	alone := []string{"*", "*", "*", "*", "*"}
	alone[i] = strings.Join(items, ",")
	parsed, _ := cron.ParseStandard(strings.Join(alone, " "))
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return 0, invalid
	}
	return []uint64{spec.Minute, spec.Hour, spec.Dom, spec.Month, spec.Dow}[i], nil
}

// withSundayFirst spells out weekdays that end on Sunday, which the library knows only as 0.
func withSundayFirst(item, first, last string, step int) string {
	from, err := strconv.Atoi(first)
	if err != nil {
		from = slices.Index(weekdays, first)
	}
	if endsOnSunday := cmp.Or(last, first) == "7" || last == "sun" && from > 0; !endsOnSunday || from < 0 || from > 7 {
		return item
	}
	var days []string
	for ; from <= 7; from += step {
		days = append(days, weekdays[from%7])
	}
	return strings.Join(days, ",")
}
