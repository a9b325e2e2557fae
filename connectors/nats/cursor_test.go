package nats

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func TestResumeKnowsAStreamByItsMessagesToo(t *testing.T) {
	stream := func(name string, created, first int64) *jetstream.StreamInfo {
		return &jetstream.StreamInfo{
			Config: jetstream.StreamConfig{Name: name}, Created: time.Unix(created, 0),
			State: jetstream.StreamState{Msgs: 1, LastSeq: 7, FirstTime: time.Unix(first, 0), LastTime: time.Unix(first+1, 0)},
		}
	}
	cursor := endOf(stream("A", 10, 20)).String()
	for name, c := range map[string]struct {
		now   *jetstream.StreamInfo
		after uint64
	}{
		"moved on": {stream("A", 10, 40), 7}, "restored": {stream("A", 30, 20), 7}, "made again": {stream("A", 30, 40), 0}, "another": {stream("B", 10, 20), 0},
	} {
		if after, same := resume(cursor, c.now); after != c.after || same != (c.after > 0) {
			t.Errorf("%s: %d, %t", name, after, same)
		}
	}
}
