package config

import (
	"cmp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// What retention does to the batches that it selects.
const (
	RetainDelete  = "delete"
	RetainSuspend = "suspend"
)

// Retention selects the batches that all of MaxAge, KeepLast and Where select. At least one is set.
type Retention struct {
	Line int
	// These three are as written; see Dataset.RetentionSchedule.
	Spec     Text
	Timezone string
	Paused   *bool

	MaxAge   Age
	KeepLast int64
	Where    Text
	Action   string // empty or RetainDelete, or RetainSuspend
	Approval bool
}

// RetentionSchedule is hourly, in the dataset's time zone and paused with it, unless the retention
// says otherwise. It is zero for a dataset without retention.
func (d Dataset) RetentionSchedule() Schedule {
	r := d.Retention
	if r == nil {
		return Schedule{}
	}
	return Schedule{
		Spec:     cmp.Or(r.Spec, Text{Value: "@hourly", Line: r.Line}),
		Timezone: cmp.Or(r.Timezone, d.Schedule.Timezone),
		Paused:   *cmp.Or(r.Paused, &d.Schedule.Paused),
	}
}

func (r reader) retention(n *yaml.Node) *Retention {
	if !isNull(n) && n.Kind != yaml.MappingNode {
		r.expected(n, "a mapping such as {max_age: 90d}")
		return nil
	}
	s := r.settings(n, "schedule", "timezone", "paused", "max_age", "keep_last", "where", "action", "approval")
	policy := &Retention{
		Line:     n.Line,
		Spec:     r.in("schedule").spec(s.get("schedule")),
		Timezone: r.in("timezone").timezone(s.get("timezone")),
		MaxAge:   r.in("max_age").age(s.get("max_age")),
		KeepLast: r.in("keep_last").keepLast(s.get("keep_last")),
		Action:   r.in("action").choice(s.get("action"), RetainDelete, RetainSuspend),
		Approval: r.in("approval").flag(s.get("approval")),
	}
	if paused := s.get("paused"); !isNull(paused) {
		policy.Paused = new(r.in("paused").flag(paused))
	}
	if where := s.get("where"); where != nil {
		policy.Where, _ = r.in("where").text(notNull(where), "an expression")
	}
	if !s.mentions("max_age") && !s.mentions("keep_last") && !s.mentions("where") {
		r.errorf(n.Line, `say which batches go, with at least one of "max_age", "keep_last" and "where"`)
	}
	return policy
}

// notNull makes null blank, for text to refuse. A rule that was left empty must not pass for
// absent, since the remaining rules would select more batches than was meant.
func notNull(n *yaml.Node) *yaml.Node {
	if !isNull(n) {
		return n
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag, Line: n.Line}
}

func (r reader) age(n *yaml.Node) Age {
	if n == nil {
		return Age{}
	}
	text, ok := r.text(notNull(n), "an age such as 90d")
	age, err := parseAge(text.Value, "")
	if ok && err != nil {
		r.errorf(n.Line, "%q %v", clip(text.Value), err)
	}
	return age
}

func (r reader) keepLast(n *yaml.Node) int64 {
	if n != nil {
		if count, err := strconv.Atoi(n.Value); err == nil && count == 0 {
			r.errorf(n.Line, "0 would keep no batch, not even the newest; write 1 or more, or leave it out")
			return 0
		}
	}
	return r.count(n, 1)
}

// MarshalJSON writes the retention as users do.
func (r Retention) MarshalJSON() ([]byte, error) {
	return marshal(struct {
		Schedule string `json:"schedule,omitempty"`
		Timezone string `json:"timezone,omitempty"`
		Paused   *bool  `json:"paused,omitempty"`
		MaxAge   string `json:"max_age,omitempty"`
		KeepLast int64  `json:"keep_last,omitempty"`
		Where    string `json:"where,omitempty"`
		Action   string `json:"action,omitempty"`
		Approval bool   `json:"approval,omitempty"`
	}{r.Spec.Value, r.Timezone, r.Paused, r.MaxAge.String(), r.KeepLast, r.Where.Value, r.Action, r.Approval})
}
