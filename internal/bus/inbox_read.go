package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

type nextRequest struct {
	From    uint64 `json:"seq"`
	Subject string `json:"next_by_subj"`
}

// Next returns a table's first message beyond after, or false if there is none.
// A stream that has been replaced has none; End gives the current identity.
//
// There is no consumer, and so no second position to keep in step with the
// one in the table's log.
func (b *Bus) Next(ctx context.Context, tableID string, after Position) (Message, bool, error) {
	var (
		msg   Message
		found bool
	)
	subject, err := subjectAt(after, tableID)
	if err == nil {
		request := nextRequest{From: max(after.Seq, after.Seq+1), Subject: subject}
		err = b.retry(ctx, "next", b.repairInbox, func(ctx context.Context) (err error) {
			msg, found, err = b.next(ctx, request)
			return err
		})
	}
	if err != nil {
		return Message{}, false, fmt.Errorf("read the inbox of %s: %w", tableID, err)
	}
	if found {
		msg.Stream = after.Stream
	}
	return msg, found, nil
}

// next believes any replica that has a message, since replicas store in order.
// Only the leader can say that there is none.
func (b *Bus) next(ctx context.Context, request nextRequest) (Message, bool, error) {
	if stream := b.inbox.Load(); stream.direct {
		msg, found, err := b.nextDirect(ctx, request)
		if err != nil || found || !stream.replicated {
			return msg, found, err
		}
	}
	answer, err := b.callInbox(ctx, "MSG.GET", request)
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == jetstream.JSErrCodeMessageNotFound {
		return Message{}, false, nil
	}
	if err != nil {
		return Message{}, false, err
	}
	stored := answer.Message
	return Message{Seq: stored.Seq, Time: stored.Time, Data: stored.Data}, true, nil
}

func (b *Bus) nextDirect(ctx context.Context, request nextRequest) (Message, bool, error) {
	reply, err := b.request(ctx, "$JS.API.DIRECT.GET."+inboxStream, request)
	if err != nil {
		return Message{}, false, err
	}
	switch status := reply.Header.Get("Status"); status {
	case "":
	case "404":
		return Message{}, false, nil
	default:
		return Message{}, false, fmt.Errorf("server answered %s %s", status, reply.Header.Get("Description"))
	}
	seq, seqErr := strconv.ParseUint(reply.Header.Get(jetstream.SequenceHeader), 10, 64)
	stored, timeErr := time.Parse(time.RFC3339Nano, reply.Header.Get(jetstream.TimeStampHeaer))
	if err := errors.Join(seqErr, timeErr); err != nil {
		return Message{}, false, fmt.Errorf("read the server's answer: %w", err)
	}
	return Message{Seq: seq, Time: stored, Data: reply.Data}, true, nil
}
