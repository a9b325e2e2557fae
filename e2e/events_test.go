package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

// rowChange is a line of a change feed.
type rowChange struct {
	Version int64
	Op      string
	Row     testserver.Row
}

func (s server) feed(path string) (changes []rowChange) {
	s.t.Helper()
	for line := range strings.Lines(string(s.get(path).Body)) {
		changes = append(changes, decode[rowChange](s.t, line))
	}
	return changes
}

// checkEvents holds a table's events to its change feed, and returns the versions announced.
func (s server) checkEvents(conn *nats.Conn, name string) []int64 {
	t := s.t
	js, err := jetstream.New(conn)
	check(t, err)
	consumer, err := js.OrderedConsumer(t.Context(), "SLUICE_EVENTS", jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{"sluice.events." + name + ".updated"},
	})
	check(t, err)
	messages, err := consumer.Messages()
	check(t, err)
	defer messages.Stop()

	counts := map[int64]map[string]int64{}
	for _, change := range s.feed("/v1/tables/" + name + "/changes?from=0") {
		if counts[change.Version] == nil {
			counts[change.Version] = map[string]int64{}
		}
		counts[change.Version][change.Op]++
	}
	versions := slices.Sorted(maps.Keys(counts))
	var previous, rows int64
	for _, version := range versions {
		message, err := messages.Next(jetstream.NextMaxWait(patience))
		check(t, err)
		event := decode[wire.Event[wire.Updated]](t, string(message.Data()))
		added, removed := counts[version]["add"], counts[version]["remove"]
		rows += added - removed
		equal(t, "envelope", []string{event.SpecVersion, event.Type, event.ID}, []string{"1.0", "updated", fmt.Sprintf("%s:%d", name, version)})
		equal(t, "event", event.Data, wire.Updated{
			Table: name, Version: version, PreviousVersion: previous, Rows: rows, Added: added, Removed: removed,
			ChangesURL: event.Data.ChangesURL,
		})
		equal(t, "changes of "+event.ID, int64(len(s.feed(event.Data.ChangesURL))), added+removed)
		previous = version
	}
	equal(t, "rows announced for "+name, rows, s.table(name).Rows)
	t.Logf("%s: %d events", name, len(versions))
	return versions
}
