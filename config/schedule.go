package config

import (
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for hosts that have no zone files

	"go.yaml.in/yaml/v3"
)

// Schedule says when something runs.
type Schedule struct {
	Spec     Text   // five cron fields, @every with a period, or a name such as @daily; empty for none
	Timezone string // empty for UTC
	Paused   bool
}

// Location is the schedule's time zone.
func (s Schedule) Location() *time.Location {
	if zone := findZone(s.Timezone); zone != nil {
		return zone
	}
	return time.UTC
}

// Next returns the first slot strictly after the given time and in its location, paused or not.
// Without a valid Spec it returns the zero time.
func (s Schedule) Next(after time.Time) time.Time {
	slots, err := parseSpec(s.Spec.Value)
	if err != nil {
		return time.Time{}
	}
	return slots.next(after.Round(0).In(s.Location())).In(after.Location())
}

var (
	zones sync.Map // by name, since loading one reads a file
	// zoneName leaves out what is only a file of the host's, such as localtime.
	zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)
)

func findZone(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	if name == "Local" || !zoneName.MatchString(name) {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zones.Store(name, zone)
	return zone
}

// schedule reads a dataset's own schedule settings.
func (r reader) schedule(s settings) Schedule {
	if n := s.get("schedule"); !isNull(n) && !s.mentions("source") {
		r.errorf(n.Line, `"schedule" needs a "source" to refresh from; to remove old batches on a schedule, put it under "retention"`)
	}
	for _, key := range []string{"timezone", "paused"} {
		if n := s.get(key); !isNull(n) && !s.mentions("source") && !s.mentions("retention") {
			r.errorf(n.Line, `%q needs a "source" or a "retention"; add one, or leave it out`, key)
		}
	}
	return Schedule{
		Spec:     r.in("schedule").spec(s.get("schedule")),
		Timezone: r.in("timezone").timezone(s.get("timezone")),
		Paused:   r.in("paused").flag(s.get("paused")),
	}
}

func (r reader) spec(n *yaml.Node) Text {
	if isNull(n) {
		return Text{}
	}
	spec, ok := r.text(n, `a schedule such as "0 3 * * *" or "@every 90s"`)
	spec.Value = strings.Join(strings.Fields(spec.Value), " ")
	if _, err := parseSpec(spec.Value); ok && err != nil {
		r.errorf(n.Line, "%q %v", clip(spec.Value), err)
	}
	return spec
}

func (r reader) timezone(n *yaml.Node) string {
	if isNull(n) {
		return ""
	}
	name, ok := r.text(n, "a time zone such as Europe/Berlin")
	switch {
	case fold(name.Value) == "utc":
		return "UTC"
	case fold(name.Value) == "local":
		r.errorf(n.Line, "%q may differ from one server to the next; name the zone, such as Europe/Berlin or UTC", name.Value)
	case ok && findZone(name.Value) == nil:
		r.errorf(n.Line, "unknown time zone %q; use an IANA name such as Europe/Berlin or UTC", clip(name.Value))
	}
	return name.Value
}
