package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// headerRoom is the part of the server's message limit that is kept for headers.
const headerRoom = 1024

// noLibraryRetry makes a missing stream show at once, so that retry can repair it.
var noLibraryRetry = jetstream.WithRetryAttempts(0)

// Position is a place in the inbox. Sequences are shared by all tables, and
// comparable only within one Stream.
type Position struct {
	Stream string // the identity of one life of the inbox stream
	Seq    uint64
}

// Message is one entry of the inbox.
type Message struct {
	Position
	Time time.Time // when the server stored it
	Data []byte
	// Remaining counts this and the table's later messages. It is 0 if the server does not say.
	Remaining uint64
}

// Inbox returns the identity that the inbox had when it was last seen.
func (b *Bus) Inbox() string { return b.inbox.Load().identity }

// MaxMessage is the size of the largest data that Publish takes.
func (b *Bus) MaxMessage() int {
	limit := int(b.conn.MaxPayload())
	if own := b.inbox.Load().maxMessage; own > 0 {
		limit = min(limit, own)
	}
	return limit - headerRoom
}

// Publish appends data to a table's inbox, and returns once JetStream has
// acknowledged it. Its retries store one copy, and end within five seconds.
// On return, data is the caller's again.
func (b *Bus) Publish(ctx context.Context, tableID string, data []byte) (Position, error) {
	if err := checkToken("table id", tableID); err != nil {
		return Position{}, fmt.Errorf("publish to the inbox: %w", err)
	}
	if limit := b.MaxMessage(); len(data) > limit {
		return Position{}, fmt.Errorf("publish to the inbox of %s: %d bytes is over the limit of %d", tableID, len(data), limit)
	}
	id := b.idPrefix + strconv.FormatUint(b.idCount.Add(1), 36)
	msg := &nats.Msg{Header: nats.Header{jetstream.MsgIDHeader: {id}}, Data: data}
	var at Position
	try := func(ctx context.Context) error {
		identity := b.inbox.Load().identity
		msg.Subject = inboxSubject(identity, tableID)
		ack, err := b.js.PublishMsg(ctx, msg, noLibraryRetry)
		if err == nil {
			at = Position{identity, ack.Sequence}
		}
		return err
	}
	err := b.watch("publish", func() error {
		err := b.persist(ctx, b.repairInbox, try)
		if errors.Is(err, ErrUnavailable) || errors.Is(err, ErrFull) {
			b.unwritable.Store(true) // before the watcher has the bus probed
		}
		return err
	})
	if err != nil {
		return Position{}, fmt.Errorf("publish to the inbox of %s: %w", tableID, err)
	}
	return at, nil
}

// End asks the server for the inbox's identity and last sequence. Everything
// acknowledged under that identity before the call is at or before it.
func (b *Bus) End(ctx context.Context) (Position, error) {
	var end Position
	err := b.retry(ctx, "info", nil, func(ctx context.Context) error {
		info, err := b.loadInbox(ctx)
		if err == nil {
			end = Position{identityOf(info), info.State.LastSeq}
		}
		return err
	})
	if err != nil {
		return Position{}, fmt.Errorf("find the end of the inbox: %w", err)
	}
	return end, nil
}

// Backlog counts the messages in the inbox, by table id.
func (b *Bus) Backlog(ctx context.Context) (map[string]uint64, error) {
	var answer apiAnswer
	err := b.retry(ctx, "info", b.repairInbox, func(ctx context.Context) (err error) {
		answer, err = b.callInbox(ctx, "INFO", map[string]string{"subjects_filter": inboxPrefix + ">"})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("look at the inbox: %w", err)
	}
	counts := map[string]uint64{}
	for subject, count := range answer.State.Subjects {
		counts[subject[strings.LastIndexByte(subject, '.')+1:]] = count
	}
	delete(counts, fillerID)
	return counts, nil
}

// Purge removes a table's messages up to and including through.
func (b *Bus) Purge(ctx context.Context, tableID string, through Position) error {
	if through.Seq == 0 {
		return nil
	}
	subject, err := subjectAt(through, tableID)
	if err == nil {
		// The server keeps the sequence that it is given. The sum must not wrap
		// to 0, which means no bound.
		request := jetstream.StreamPurgeRequest{Subject: subject, Sequence: max(through.Seq, through.Seq+1)}
		err = b.retry(ctx, "purge", b.repairInbox, func(ctx context.Context) error {
			_, err := b.callInbox(ctx, "PURGE", request)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("purge the inbox of %s: %w", tableID, err)
	}
	return nil
}

func subjectAt(at Position, tableID string) (string, error) {
	err := errors.Join(checkToken("stream identity", at.Stream), checkToken("table id", tableID))
	return inboxSubject(at.Stream, tableID), err
}

// apiAnswer is the part of the JetStream API's answers that callInbox's callers read.
type apiAnswer struct {
	Error   *jetstream.APIError `json:"error"`
	Message struct {
		Seq  uint64    `json:"seq"`
		Time time.Time `json:"time"`
		Data []byte    `json:"data"`
	} `json:"message"`
	State jetstream.StreamState `json:"state"`
}

// callInbox sends an API request to the inbox's leader. The library's stream
// handle will not do: it cannot be told whether to ask the leader or a replica.
func (b *Bus) callInbox(ctx context.Context, verb string, request any) (apiAnswer, error) {
	var answer apiAnswer
	reply, err := b.request(ctx, "$JS.API.STREAM."+verb+"."+inboxStream, request)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return answer, fmt.Errorf("read the server's answer: %w", err)
	}
	if answer.Error != nil {
		return answer, answer.Error
	}
	return answer, nil
}

func (b *Bus) request(ctx context.Context, subject string, request any) (*nats.Msg, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return b.conn.RequestWithContext(ctx, subject, body)
}
