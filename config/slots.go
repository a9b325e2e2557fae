package config

import (
	"time"

	"github.com/robfig/cron/v3"
)

// slots are the moments at which a schedule fires.
type slots interface {
	// next reads the time zone from after.
	next(after time.Time) time.Time
}

// period fires at multiples of so many milliseconds since the Unix epoch.
type period int64

func (p period) next(after time.Time) time.Time {
	at, length := after.UnixMilli(), int64(p)
	return time.UnixMilli(at - (at%length+length)%length + length)
}

// calendar fires when a zone's clocks show certain readings. The library sees only those
// readings, as if they were UTC, so it never meets a change of the clocks.
type calendar struct {
	spec cron.SpecSchedule
	// fixed is for named hours. Each reading then fires once, when the clocks first reach or pass it.
	// Otherwise it fires whenever they show it, which may be twice or never.
	fixed bool
}

func (c calendar) next(after time.Time) time.Time {
	from := reading(after)
	if start, _ := after.ZoneBounds(); c.fixed && !start.IsZero() {
		if reached := reading(start.Add(-time.Second)); reached.After(from) {
			from = reached
		}
	}
	want := c.match(from)
	// Each turn covers a stretch, from t on, in which the zone's offset stays the same.
	for t := after; ; {
		slot := t.Add(max(0, want.Sub(reading(t))))
		_, end := t.ZoneBounds()
		if !end.IsZero() && !end.After(t) {
			end = t.Add(time.Hour) // ZoneBounds can end a leap year a day early
		}
		if end.IsZero() || slot.Before(end) {
			return slot
		}
		if t = end; !c.fixed {
			want = c.match(reading(t).Add(-time.Nanosecond))
		}
	}
}

// match returns the first matching reading after from, or the zero time.
func (c calendar) match(from time.Time) time.Time {
	if found := c.spec.Next(from); !found.IsZero() {
		return found
	}
	// The library gives up after five years, and leap days can be eight apart.
	return c.spec.Next(from.AddDate(4, 0, 0))
}

// reading is what the clocks of t's zone show at t, as a time in UTC.
func reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
