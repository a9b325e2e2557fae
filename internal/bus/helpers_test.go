package bus

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"sluice/internal/testenv"
)

// onBoth runs a test on the embedded server and on an outside one.
func onBoth(t *testing.T, test func(t *testing.T, b *Bus)) {
	t.Run("embedded", func(t *testing.T) { test(t, open(t, Options{Dir: t.TempDir()})) })
	t.Run("outside", func(t *testing.T) { test(t, open(t, Options{URL: testenv.NATS(t)})) })
}

func open(t testing.TB, opts Options) *Bus {
	t.Helper()
	b := must(Open(t.Context(), opts))(t)
	t.Cleanup(b.Close)
	return b
}

func publish(t *testing.T, b *Bus, table, data string) Position {
	t.Helper()
	return must(b.Publish(t.Context(), table, []byte(data)))(t)
}

// read returns all that a table has in one life of the inbox.
func read(t *testing.T, b *Bus, table, identity string) []string {
	t.Helper()
	var all []string
	for at := (Position{Stream: identity}); ; {
		most := len(all) + 1
		run := must(b.Next(t.Context(), table, at, most))(t)
		if len(run) == 0 {
			return all
		} else if len(run) > most {
			t.Fatalf("asked for %d messages, and got %d", most, len(run))
		}
		for _, msg := range run {
			all, at = append(all, string(msg.Data)), msg.Position
		}
	}
}

func wantInbox(t *testing.T, b *Bus, table, identity string, want ...string) {
	t.Helper()
	if got := read(t, b, table, identity); !slices.Equal(got, want) {
		t.Fatalf("%s holds %.40q, want %.40q", table, got, want)
	}
}

// reconfigure changes the inbox as an operator would.
func reconfigure(t *testing.T, b *Bus, change func(*jetstream.StreamConfig)) {
	t.Helper()
	config := must(b.loadInbox(t.Context()))(t).Config
	change(&config)
	must(b.js.UpdateStream(t.Context(), config))(t)
	must(b.End(t.Context()))(t)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// wantError also checks that err is of no other kind, since callers branch on the kind.
func wantError(t *testing.T, err, want error) {
	t.Helper()
	for _, kind := range []error{want, ErrFull, ErrUnavailable, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, kind) != errors.Is(want, kind) {
			t.Fatalf("got error %v, want only %v", err, want)
		}
	}
}

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}
