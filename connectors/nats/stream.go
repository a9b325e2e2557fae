package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// The inbox has requests as they arrived, for every table.
const (
	inboxStream = "SLUICE_INBOX"
	inboxPrefix = "sluice.inbox."
)

var errInbox = errors.New("that is Sluice's own inbox, which no source may read")

// stream finds the source's stream, as it is now.
func (c *client) stream(ctx context.Context) (jetstream.Stream, error) {
	if err := c.connect(); err != nil {
		return nil, err
	}
	name := c.source.Stream
	if name == "" {
		var names []string
		listed := c.js.StreamNames(ctx, jetstream.WithStreamListSubject(c.source.Subject))
		for name := range listed.Name() {
			names = append(names, name)
		}
		switch {
		case listed.Err() != nil:
			return nil, fmt.Errorf("find the stream of %s: %w", c.source.Subject, listed.Err())
		case len(names) == 0:
			return nil, fmt.Errorf("no stream has the subject %s; Sluice reads a stream, and creates none", c.source.Subject)
		case len(names) > 1:
			return nil, fmt.Errorf(`the streams %s all have some of %s; choose one with "stream"`, strings.Join(names[:min(len(names), 10)], ", "), c.source.Subject)
		}
		name = names[0]
	}
	stream, err := c.js.Stream(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", name, err)
	}
	settings := stream.CachedInfo().Config
	if direct(settings) && !slices.ContainsFunc(settings.Subjects, func(subject string) bool { return overlaps(c.source.Subject, subject) }) {
		return nil, fmt.Errorf("stream %s has the subjects %s, and none of %s", name, strings.Join(settings.Subjects, ", "), c.source.Subject)
	}
	return stream, readable(settings)
}

func readable(s jetstream.StreamConfig) error {
	const remedy = "read a stream with limits retention instead"
	switch {
	case s.Name == inboxStream:
		return errInbox
	case s.Retention == jetstream.WorkQueuePolicy:
		return fmt.Errorf("stream %s is a work queue, so reading it would take messages from its workers; %s", s.Name, remedy)
	case s.Retention == jetstream.InterestPolicy:
		return fmt.Errorf("stream %s has interest retention, so it keeps no message for a reader without a durable consumer; %s", s.Name, remedy)
	}
	return nil
}

// direct reports whether a stream's messages all have one of its own subjects.
func direct(s jetstream.StreamConfig) bool {
	return s.Mirror == nil && len(s.Sources) == 0 && s.SubjectTransform == nil
}

// takesAll reports whether a filter matches every message of a stream.
func takesAll(filter string, s jetstream.StreamConfig) bool {
	return filter == ">" || direct(s) && !slices.ContainsFunc(s.Subjects, func(subject string) bool { return !covers(filter, subject) })
}

func covers(filter, subject string) bool {
	f, s := strings.Split(filter, "."), strings.Split(subject, ".")
	for i := range min(len(f), len(s)) {
		if f[i] == ">" {
			return true
		}
		if s[i] == ">" || f[i] != "*" && f[i] != s[i] {
			return false
		}
	}
	return len(f) == len(s)
}

func overlaps(one, other string) bool {
	a, b := strings.Split(one, "."), strings.Split(other, ".")
	for i := range min(len(a), len(b)) {
		if a[i] == ">" || b[i] == ">" {
			return true
		}
		if a[i] != "*" && b[i] != "*" && a[i] != b[i] {
			return false
		}
	}
	return len(a) == len(b)
}
