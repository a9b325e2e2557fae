package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// EventsStream is the stream that subscribers read.
	EventsStream = "SLUICE_EVENTS"
	eventsPrefix = "sluice.events."
)

// leastEventAge leaves a subscriber time to reconnect, however briefly changes are kept.
const leastEventAge = 5 * time.Minute

func (b *Bus) eventsConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:        EventsStream,
		Description: "What happened to Sluice's tables, as CloudEvents",
		Subjects:    []string{eventsPrefix + ">"},
		Storage:     jetstream.FileStorage,
		Replicas:    b.replicas,
		MaxAge:      b.eventAge,
		AllowDirect: true,
	}
}

func (b *Bus) ensureEvents(ctx context.Context) error {
	info, err := ensureStream(ctx, b.events, EventsStream, b.eventsConfig)
	if err == nil && b.embedded != nil && info.Config.MaxAge != b.eventAge {
		_, err = b.events.UpdateStream(ctx, b.eventsConfig())
	}
	return err
}

// Announce publishes a CloudEvent, and returns once JetStream has acknowledged
// it. JetStream drops a repeat of id within two minutes, whatever its subject.
func (b *Bus) Announce(ctx context.Context, table, eventType, id string, event []byte) error {
	err := errors.Join(checkToken("table name", table), checkToken("event type", eventType))
	if err == nil {
		msg := &nats.Msg{
			Subject: eventsPrefix + table + "." + eventType,
			Header:  nats.Header{jetstream.MsgIDHeader: {id}, "Content-Type": {"application/cloudevents+json"}},
			Data:    event,
		}
		err = b.retry(ctx, "announce", b.ensureEvents, func(ctx context.Context) error {
			_, err := b.events.PublishMsg(ctx, msg, noLibraryRetry)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("announce %s: %w", id, err)
	}
	return nil
}
