package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// runBytes ends a run of messages that is read at once.
const runBytes = 4 << 20

type nextRequest struct {
	From    uint64 `json:"seq"`
	Subject string `json:"next_by_subj"`
	Count   int    `json:"batch,omitempty"`
	Bytes   int    `json:"max_bytes,omitempty"`
}

// Next returns a table's first messages beyond after: up to most, and none only if there is none.
// A stream that has been replaced has none; End gives the current identity.
//
// There is no consumer, and so no second position to keep in step with the
// one in the table's log.
func (b *Bus) Next(ctx context.Context, tableID string, after Position, most int) (run []Message, _ error) {
	subject, err := subjectAt(after, tableID)
	if err == nil {
		request := nextRequest{From: max(after.Seq, after.Seq+1), Subject: subject}
		err = b.retry(ctx, "next", b.repairInbox, func(ctx context.Context) (err error) {
			run, err = b.next(ctx, request, most)
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("read the inbox of %s: %w", tableID, err)
	}
	for i := range run {
		run[i].Stream = after.Stream
	}
	return run, nil
}

// next believes any replica that has a message, since replicas store in order.
// Only the leader can say that there is none.
func (b *Bus) next(ctx context.Context, request nextRequest, most int) ([]Message, error) {
	if stream := b.inbox.Load(); stream.direct {
		run, err := b.nextDirect(ctx, nextRequest{request.From, request.Subject, most, runBytes})
		if err != nil || len(run) > 0 || !stream.replicated {
			return run, err
		}
	}
	answer, err := b.callInbox(ctx, "MSG.GET", request)
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == jetstream.JSErrCodeMessageNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	stored := answer.Message
	return []Message{{Seq: stored.Seq, Time: stored.Time, Data: stored.Data}}, nil
}

func (b *Bus) nextDirect(ctx context.Context, request nextRequest) (run []Message, _ error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	replies := make(chan *nats.Msg, request.Count+1)
	subscription, err := b.conn.ChanSubscribe(b.conn.NewInbox(), replies)
	if err != nil {
		return nil, err
	}
	defer func() { _ = subscription.Unsubscribe() }()
	if err := b.conn.PublishRequest("$JS.API.DIRECT.GET."+inboxStream, subscription.Subject, body); err != nil {
		return nil, err
	}
	for previous := "0"; len(run) < request.Count; {
		var reply *nats.Msg
		select {
		case reply = <-replies:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		// Each reply names the one before it, since replies can be lost. A server before 2.11 sends one, and names none.
		follows := reply.Header.Get(jetstream.LastSequenceHeader)
		switch status := reply.Header.Get("Status"); {
		case status == "404", status == "204" && len(run) > 0:
			return run, nil
		case status != "":
			return nil, fmt.Errorf("server answered %s %s", status, reply.Header.Get("Description"))
		case follows != "" && follows != previous:
			return nil, errors.New("a part of the server's answer was lost")
		}
		previous = reply.Header.Get(jetstream.SequenceHeader)
		seq, seqErr := strconv.ParseUint(previous, 10, 64)
		stored, timeErr := time.Parse(time.RFC3339Nano, reply.Header.Get(jetstream.TimeStampHeaer))
		if err := errors.Join(seqErr, timeErr); err != nil {
			return nil, fmt.Errorf("read the server's answer: %w", err)
		}
		m := Message{Seq: seq, Time: stored, Data: reply.Data}
		if later, err := strconv.ParseUint(reply.Header.Get("Nats-Num-Pending"), 10, 64); err == nil {
			m.Remaining = later + 1
		}
		if run = append(run, m); follows == "" {
			break
		}
	}
	return run, nil
}
