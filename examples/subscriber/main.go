// Subscriber prints a table's rows, and then each change to them.
//
//	SLUICE_URL=… SLUICE_TOKEN=… NATS_URL=… NATS_TOKEN=… go run ./examples/subscriber TABLE
//
// The server needs --nats-listen, and `sluice nats` prints the last two values.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var errTooOld = errors.New("those changes are no longer kept")

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: subscriber TABLE")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := follow(ctx, os.Args[1])
	interrupted := ctx.Err() != nil
	if stop(); !interrupted {
		log.Fatal(err)
	}
}

func follow(ctx context.Context, table string) error {
	conn, err := nats.Connect(os.Getenv("NATS_URL"), nats.Token(os.Getenv("NATS_TOKEN")), nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	// Starting at the latest event covers a change that is made while the rows are being read.
	consumer, err := js.OrderedConsumer(ctx, "SLUICE_EVENTS", jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{"sluice.events." + table + ".updated"}, DeliverPolicy: jetstream.DeliverLastPolicy,
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return err
	}
	defer messages.Stop()

	have, err := show(ctx, table, "rows?format=ndjson")
	for err == nil {
		var message jetstream.Msg
		if message, err = messages.Next(jetstream.NextContext(ctx)); err != nil {
			break
		}
		var event struct{ Data struct{ Version int64 } }
		if err = json.Unmarshal(message.Data(), &event); err != nil || event.Data.Version <= have {
			continue
		}
		// Asking from the version at hand makes a missed event harmless.
		if have, err = show(ctx, table, fmt.Sprintf("changes?from=%d", have)); errors.Is(err, errTooOld) {
			fmt.Println("# too far behind; starting again")
			have, err = show(ctx, table, "rows?format=ndjson")
		}
	}
	return err
}

// show prints the answer to a call, and returns the version that it leads to.
func show(ctx context.Context, table, call string) (int64, error) {
	url := cmp.Or(os.Getenv("SLUICE_URL"), "http://127.0.0.1:8470") + "/v1/tables/" + table + "/" + call
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("SLUICE_TOKEN"))
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer answer.Body.Close()
	if answer.StatusCode == http.StatusGone {
		return 0, errTooOld
	} else if answer.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("GET %s: %s", url, answer.Status)
	}
	if _, err := io.Copy(os.Stdout, answer.Body); err != nil {
		return 0, err
	}
	return strconv.ParseInt(answer.Header.Get("Sluice-Version"), 10, 64)
}
