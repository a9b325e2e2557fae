package nats

import (
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// cursor is the end of a stream at some moment. A stream that is made again counts from 1, so the
// sequence means nothing without the rest.
type cursor struct {
	stream   string
	sequence uint64
	// These are in nanoseconds: when the stream was made, and when it stored that sequence.
	created, stored int64
}

func endOf(info *jetstream.StreamInfo) cursor {
	end := cursor{stream: info.Config.Name, sequence: info.State.LastSeq, created: info.Created.UnixNano()}
	if info.State.LastTime.Unix() > 0 {
		end.stored = info.State.LastTime.UnixNano()
	}
	return end
}

func (c cursor) String() string {
	return fmt.Sprintf("%s %d %d %d", c.stream, c.sequence, c.created, c.stored)
}

// resume returns the sequence up to which a stream has been read, and false if the cursor is of another.
func resume(text string, info *jetstream.StreamInfo) (after uint64, same bool) {
	var c cursor
	if _, err := fmt.Sscan(text, &c.stream, &c.sequence, &c.created, &c.stored); err != nil || c.stream != info.Config.Name {
		return 0, false
	}
	// A stream that was restored or moved may show another time of creation. Its old messages give it away.
	kept := info.State.Msgs > 0 && info.State.FirstTime.UnixNano() <= c.stored
	if c.created != info.Created.UnixNano() && !kept {
		return 0, false
	}
	return c.sequence, true
}
