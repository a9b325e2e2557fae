package bus

import (
	"testing"
)

func TestAnnounce(t *testing.T) {
	onBoth(t, func(t *testing.T, b *Bus) {
		for range 2 { // the second time, after the stream has vanished
			for _, id := range []string{"sales:1", "sales:1", "sales:2"} {
				check(t, b.Announce(t.Context(), "sales", "updated", id, []byte(`"`+id+`"`)))
			}
			stream := must(b.events.Stream(t.Context(), "SLUICE_EVENTS"))(t)
			if info := stream.CachedInfo(); info.State.Msgs != 2 || info.Config.MaxAge != leastEventAge {
				t.Fatalf("%d events, kept for %v", info.State.Msgs, info.Config.MaxAge)
			}
			msg := must(stream.GetMsg(t.Context(), 2))(t)
			got := [4]string{msg.Subject, msg.Header.Get("Nats-Msg-Id"), msg.Header.Get("Content-Type"), string(msg.Data)}
			if want := [4]string{"sluice.events.sales.updated", "sales:2", "application/cloudevents+json", `"sales:2"`}; got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
			check(t, b.events.DeleteStream(t.Context(), "SLUICE_EVENTS"))
		}
	})
}
