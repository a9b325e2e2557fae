package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sluice/connectors"
)

const (
	// These bound both what is fetched ahead and what is emitted at once.
	batchRows  = 4096
	batchBytes = 8 << 20

	// longestSilence is how long a message that is known to be there may take.
	longestSilence = 30 * time.Second
	pollEvery      = 250 * time.Millisecond
)

// Read takes the messages up to the stream's end as it is now.
func (c *client) Read(ctx context.Context, request connectors.Request) error {
	return c.explain(c.read(ctx, request))
}

func (c *client) read(ctx context.Context, request connectors.Request) error {
	stream, err := c.stream(ctx)
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	end, first := endOf(info), request.Cursor == ""
	after, same := resume(request.Cursor, info)
	switch {
	case first && c.source.Start == "new" && request.Limit == 0:
		after = end.sequence
	case after > end.sequence:
		return fmt.Errorf("stream %s ends at %d, but was read up to %d, so it has lost messages; if it stays so, run `sluice refresh --full`", end.stream, end.sequence, after)
	}
	rows := rowMaker{source: c.source, request: request}
	if after < end.sequence {
		if err := c.consume(ctx, stream, after, end.sequence, rows.add); err != nil {
			return fmt.Errorf("read stream %s: %w", end.stream, err)
		}
	}
	dropped, what := max(info.State.FirstSeq, after+1)-(after+1), "messages left the stream before they were read, and some may have been of this subject"
	if takesAll(c.source.Subject, info.Config) {
		dropped, what = end.sequence-after-rows.messages, "messages left the stream before they were read"
	}
	if !first && (dropped > 0 || !same) {
		if rows.made == 0 {
			return nil // a warning needs a batch, so the cursor waits for one
		}
		if request.Count(what, int(dropped)); !same {
			request.Count("stream is not the one that was read before, or was made again, and was read from its start", 1)
		}
	}
	return rows.emit(end.String())
}

// consume gives take the subject's messages after one sequence and up to another. Its consumer
// acknowledges nothing, and goes when it is done.
func (c *client) consume(ctx context.Context, stream jetstream.Stream, after, end uint64, take func(jetstream.Msg, time.Time) error) error {
	info := stream.CachedInfo()
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Description: "One pull by Sluice", FilterSubject: c.source.Subject, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: cmp.Or(info.Config.ConsumerLimits.InactiveThreshold, 5*time.Minute),
	})
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = stream.DeleteConsumer(ctx, consumer.CachedInfo().Name)
	}()
	// Had the stream been made again just now, the consumer would be reading the new one from the old one's place.
	if now, err := c.js.Stream(ctx, info.Config.Name); err != nil {
		return err
	} else if !now.CachedInfo().Created.Equal(info.Created) {
		return errors.New("it was made again during the pull")
	}
	if consumer.CachedInfo().NumPending == 0 {
		return nil
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(batchRows/4, max(batchBytes, 2*int(c.js.Conn().MaxPayload()))))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for received := uint64(0); ; {
		message, err := next(ctx, consumer, messages, received)
		if message == nil {
			return cmp.Or(ctx.Err(), err)
		}
		about, err := message.Metadata()
		if received++; err != nil || about.Sequence.Consumer != received {
			return cmp.Or(err, errLost)
		}
		if about.Sequence.Stream > end {
			return nil
		}
		if err := take(message, about.Timestamp); err != nil || about.NumPending == 0 || about.Sequence.Stream == end {
			return err
		}
	}
}

var errLost = errors.New("a message did not arrive; the next pull will ask for it again")

// next returns nil if the messages that were pending have left the stream meanwhile.
func next(ctx context.Context, consumer jetstream.Consumer, messages jetstream.MessagesContext, received uint64) (jetstream.Msg, error) {
	for range longestSilence / time.Second {
		message, err := messages.Next(jetstream.NextMaxWait(time.Second))
		if !errors.Is(err, nats.ErrTimeout) {
			return message, err
		}
		if state, err := consumer.Info(ctx); err != nil || state.NumPending == 0 && state.Delivered.Consumer == received {
			return nil, err
		}
	}
	return nil, errLost
}

// Await asks rather than subscribes, so that it keeps nothing at the server, and notices a stream that is made again.
func (c *client) Await(ctx context.Context, cursor string) error {
	return c.explain(c.await(ctx, cursor))
}

func (c *client) await(ctx context.Context, cursor string) error {
	if cursor == "" {
		return nil // the first pull settles where to start
	}
	stream, err := c.stream(ctx)
	if err != nil {
		return err
	}
	for info := stream.CachedInfo(); ; {
		if after, _ := resume(cursor, info); after > info.State.LastSeq {
			return nil // the pull says what is wrong
		} else if after < info.State.LastSeq {
			if _, err := stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(c.source.Subject)); !errors.Is(err, jetstream.ErrMsgNotFound) {
				return nil // if that cannot be asked, a pull finds out
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollEvery):
		}
		if info, err = stream.Info(ctx); err != nil {
			return fmt.Errorf("follow %s: %w", c.source.Subject, err)
		}
	}
}
