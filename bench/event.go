package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sluice/internal/wire"
)

const eventBar = 25 * time.Millisecond

// measureEvent times one order from the webhook's answer until a JetStream consumer has the join view's event.
func measureEvent(ctx context.Context, t *trial) error {
	// The server is idle again after this, and lands the next request at once.
	rest := time.Duration(min(t.size, 1) * float64(300*time.Millisecond))
	g := scaled(t.shape, t.shape.format(), 1e6*t.size)
	t.report.work = fmt.Sprintf("from a webhook's answer to the event of a join view of %d rows, median of %d", g.rows, t.runs)
	s, err := openShop(ctx, t, g, t.shape.format())
	if err != nil {
		return err
	}
	orders, err := newFeed(ctx, s, g)
	if err != nil {
		return err
	}
	access, err := t.sluice.NATS(ctx)
	if err != nil {
		return err
	}
	conn, err := nats.Connect(access.URL, nats.Token(access.Token))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	consumer, err := js.OrderedConsumer(ctx, access.Stream, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{"sluice.events.sales.updated"}, DeliverPolicy: jetstream.DeliverNewPolicy,
	})
	if err != nil {
		return err
	}
	events, err := consumer.Messages()
	if err != nil {
		return err
	}
	defer events.Stop()
	times, err := alternate(t.runs, func() (time.Duration, error) {
		time.Sleep(rest)
		return orders.awaitEvent(ctx, events)
	})
	if err != nil {
		return err
	}
	t.report.judge("p50", showTimes(times[0]), eventBar.String(), median(times[0]) < eventBar)
	return nil
}

// awaitEvent posts a few orders, so that some pass the view's filter, and checks the event against the view.
func (f *feed) awaitEvent(ctx context.Context, events jetstream.MessagesContext) (time.Duration, error) {
	const rows = 10
	if _, err := f.shop.sluice.Post(ctx, f.hookURL, f.orders.appendRows(nil, asNDJSON, f.next, rows)); err != nil {
		return 0, err
	}
	answered := time.Now()
	message, err := events.Next(jetstream.NextMaxWait(time.Minute))
	took := time.Since(answered)
	if f.next += rows; err != nil {
		return 0, err
	}
	var event wire.Event[wire.Updated]
	if err := json.Unmarshal(message.Data(), &event); err != nil {
		return 0, err
	}
	sales, err := f.shop.table(ctx, "sales")
	if err == nil && (event.Data.Rows != sales.Rows || event.Data.Added == 0) {
		err = fmt.Errorf("wrong result: the event is %+v, and the view has %d rows", event.Data, sales.Rows)
	}
	return took, err
}
