package schedule

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"sluice/config"
	"sluice/internal/store"
)

const (
	firstRetry = 5 * time.Second
	lastRetry  = 15 * time.Minute
	maxError   = 1000 // bytes
)

var errInterrupted = errors.New("interrupted before it finished")

// timing is a schedule in a form that compares. It is zero for a job that was removed.
type timing struct {
	Spec     string `json:"schedule,omitempty"`
	Timezone string `json:"timezone,omitempty"`
	Paused   bool   `json:"paused,omitempty"`
}

func timingOf(s config.Schedule) timing {
	return timing{s.Spec.Value, cmp.Or(s.Timezone, "UTC"), s.Paused}
}

type journal = store.Journal[record]

// record is all that processes know of each other's work on a job.
type record struct {
	timing
	// Through is the time up to which slots are dealt with. It never goes back, so a clock that
	// does repeats nothing; and it moves to the present, so missed slots collapse into one run.
	Through  time.Time `json:"through"`
	Last     Run       `json:"last,omitzero"`
	Owner    string    `json:"owner,omitempty"` // the runner that is at work on Last
	Beat     int64     `json:"beat,omitempty"`  // rises with each claim and each renewal
	Retry    time.Time `json:"retry,omitzero"`
	Failures int       `json:"failures,omitempty"` // since the latest slot
}

func (r record) nextSlot() time.Time {
	return config.Schedule{Spec: config.Text{Value: r.Spec}, Timezone: r.Timezone}.Next(r.Through)
}

// due is when the job should next start, or zero for never.
func (r record) due() time.Time {
	slot := r.nextSlot()
	switch {
	case r.Paused || slot.IsZero():
		return time.Time{}
	case !r.Retry.IsZero() && r.Retry.Before(slot):
		return r.Retry
	}
	return slot
}

func (r record) claimed(owner string, now time.Time) record {
	now = now.UTC()
	if !r.nextSlot().After(now) {
		r.Failures = 0
	}
	r.Owner, r.Beat, r.Last = owner, r.Beat+1, Run{Started: now}
	r.Through, r.Retry = later(r.Through, now), time.Time{}
	return r
}

func (r record) ended(at time.Time, err error) record {
	r.Owner, r.Last.Finished = "", at.UTC()
	if err == nil {
		return r
	}
	r.Last.Error = cmp.Or(err.Error(), "failed")
	if len(r.Last.Error) > maxError {
		r.Last.Error = strings.ToValidUTF8(r.Last.Error[:maxError], "") + "…"
	}
	if errors.Is(err, errInterrupted) {
		r.Retry = r.Last.Started
	} else {
		r.Retry = r.Last.Finished.Add(Backoff(r.Failures))
		r.Failures++
	}
	return r
}

func backoff(first, most time.Duration, failures int) time.Duration {
	return min(first<<min(max(failures, 0), 20), most)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Backoff returns how long to wait after so many failures in a row.
func Backoff(failures int) time.Duration { return backoff(firstRetry, lastRetry, failures) }
