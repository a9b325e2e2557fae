package bus

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func TestEachTableReadsItsOwnMessagesInOrder(t *testing.T) {
	for _, direct := range []bool{true, false} {
		onBoth(t, func(t *testing.T, b *Bus) {
			reconfigure(t, b, func(c *jetstream.StreamConfig) { c.AllowDirect = direct })
			start, before := must(b.End(t.Context()))(t), time.Now()
			if len(start.Stream) != 8 || start.Seq != 0 {
				t.Fatalf("a new inbox ends at %v", start)
			}
			for i, m := range [][2]string{{"a", "1"}, {"ab", "2"}, {"a", ""}, {"a", "1"}, {"ab", "5"}} {
				if got, want := publish(t, b, m[0], m[1]), (Position{start.Stream, uint64(i + 1)}); got != want {
					t.Fatalf("published at %v, want %v", got, want)
				}
			}
			wantInbox(t, b, "a", start.Stream, "1", "", "1")
			wantInbox(t, b, "ab", start.Stream, "2", "5")
			wantInbox(t, b, "c", start.Stream)

			msg := must(b.Next(t.Context(), "ab", Position{start.Stream, 3}, 9))(t)[0]
			if end := must(b.End(t.Context()))(t); msg.Position != end || msg.Time.Before(before) || msg.Time.After(time.Now()) {
				t.Errorf("the last message is %+v, and the end %v", msg, end)
			}
		})
	}
}

func TestConcurrentPublishesKeepTheirPositions(t *testing.T) {
	onBoth(t, func(t *testing.T, b *Bus) {
		positions, errs := make([]Position, 200), make([]error, 200)
		var wg sync.WaitGroup
		for i := range positions {
			wg.Go(func() {
				data := fmt.Append(nil, i)
				positions[i], errs[i] = b.Publish(t.Context(), "a", data)
				clear(data)
			})
		}
		wg.Wait()
		all := read(t, b, "a", positions[0].Stream)
		for i, at := range positions {
			check(t, errs[i])
			if got := all[at.Seq-1]; got != fmt.Sprint(i) || len(all) != len(positions) {
				t.Fatalf("message %d of %d reads %q", i, len(all), got)
			}
		}
	})
}

func TestPurge(t *testing.T) {
	onBoth(t, func(t *testing.T, b *Bus) {
		other := publish(t, b, "b", "other")
		publish(t, b, "a", "1")
		second, last := publish(t, b, "a", "2"), publish(t, b, "a", "3")
		id := last.Stream

		check(t, b.Purge(t.Context(), "a", Position{}))
		check(t, b.Purge(t.Context(), "a", Position{Stream: id}))
		wantInbox(t, b, "a", id, "1", "2", "3")
		check(t, b.Purge(t.Context(), "a", second))
		wantInbox(t, b, "a", id, "3")
		check(t, b.Purge(t.Context(), "a", last))
		wantInbox(t, b, "a", id)
		wantInbox(t, b, "b", id, "other")

		check(t, b.Purge(t.Context(), "b", other))
		if end := must(b.End(t.Context()))(t); end != last {
			t.Errorf("an emptied inbox ends at %v, want %v", end, last)
		}
	})
}

func TestAWipedInboxComesBackAsAnother(t *testing.T) {
	for name, notice := range map[string]func(b *Bus, old Position) error{
		"Publish": func(*Bus, Position) error { return nil },
		"End":     func(b *Bus, _ Position) error { _, err := b.End(t.Context()); return err },
		"Next":    func(b *Bus, old Position) error { _, err := b.Next(t.Context(), "a", old, 1); return err },
		"Purge":   func(b *Bus, old Position) error { return b.Purge(t.Context(), "a", old) },
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, b *Bus) {
				old := publish(t, b, "a", "old")
				check(t, b.js.DeleteStream(t.Context(), inboxStream))
				check(t, notice(b, old))

				now := publish(t, b, "a", "new")
				if now.Stream == old.Stream || now.Seq != 1 {
					t.Fatalf("published at %v after %v", now, old)
				}
				wantInbox(t, b, "a", old.Stream)
				check(t, b.Purge(t.Context(), "a", old))
				wantInbox(t, b, "a", now.Stream, "new")
			})
		})
	}
}

func TestAFullTableKeepsItsMessagesAndSparesOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, b *Bus) {
		reconfigure(t, b, func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 2 })
		first := publish(t, b, "a", "1")
		publish(t, b, "a", "2")
		_, err := b.Publish(t.Context(), "a", []byte("refused"))
		wantError(t, err, ErrFull)
		publish(t, b, "b", "1")
		wantInbox(t, b, "a", first.Stream, "1", "2")

		check(t, b.Purge(t.Context(), "a", first))
		publish(t, b, "a", "3")
		wantInbox(t, b, "a", first.Stream, "2", "3")

		reconfigure(t, b, func(c *jetstream.StreamConfig) { c.MaxBytes = 1000 })
		_, err = b.Publish(t.Context(), "c", make([]byte, 950))
		wantError(t, err, ErrFull)
	})
}

func TestMaxMessage(t *testing.T) {
	onBoth(t, func(t *testing.T, b *Bus) {
		if want := map[bool]int{true: 4 << 20, false: 1<<20 - headerRoom}[b.embedded != nil]; b.MaxMessage() != want {
			t.Errorf("the limit is %d, want %d", b.MaxMessage(), want)
		}
		for _, table := range []string{"a", "b"} {
			largest := strings.Repeat("x", b.MaxMessage())
			at := publish(t, b, table, largest)
			_, err := b.Publish(t.Context(), table, []byte(largest+"x"))
			wantMessage(t, err, "over the limit")
			wantInbox(t, b, table, at.Stream, largest)
			reconfigure(t, b, func(c *jetstream.StreamConfig) { c.MaxMsgSize = 10_000 })
		}
	})
}

func TestRefusedCallsChangeNothing(t *testing.T) {
	b := open(t, Options{Dir: t.TempDir()})
	at := publish(t, b, "a", "1")
	for _, bad := range []string{"", "*", ">", "a.b", "a b"} {
		_, err := b.Publish(t.Context(), bad, nil)
		wantMessage(t, err, "invalid table id")
		_, err = b.Next(t.Context(), bad, at, 1)
		wantMessage(t, err, "invalid table id")
		wantMessage(t, b.Purge(t.Context(), bad, at), "invalid table id")
		wantMessage(t, b.Purge(t.Context(), "a", Position{bad, 1}), "invalid stream identity")
		wantMessage(t, b.Announce(t.Context(), bad, "updated", "id", nil), "invalid table name")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := b.Publish(ctx, "a", nil)
	wantError(t, err, context.Canceled)
	wantInbox(t, b, "a", at.Stream, "1")
}

func BenchmarkPublish(b *testing.B) {
	bus, data := open(b, Options{Dir: b.TempDir()}), make([]byte, 1000)
	for b.Loop() {
		must(bus.Publish(b.Context(), "a", data))(b)
	}
}

func BenchmarkNext(b *testing.B) {
	bus := open(b, Options{Dir: b.TempDir()})
	at := must(bus.Publish(b.Context(), "a", make([]byte, 1000)))(b)
	for b.Loop() {
		if run, err := bus.Next(b.Context(), "a", Position{Stream: at.Stream}, 1); len(run) == 0 {
			b.Fatal(err)
		}
	}
}
