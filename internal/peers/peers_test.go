package peers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"sluice/internal/store"
	"sluice/internal/store/storetest"
	"sluice/internal/testenv"
)

func TestOnlyItsOwnShareMovesWithAProcess(t *testing.T) {
	three, two := &Roster{workers: []string{"a", "b", "c"}}, &Roster{workers: []string{"a", "c"}}
	shares := map[string]int{}
	for i := range 3000 {
		key := fmt.Sprint("table-", i)
		if shares[three.Home(key)]++; three.Home(key) != "b" && two.Home(key) != three.Home(key) {
			t.Fatalf("%s moved from %s", key, three.Home(key))
		}
	}
	if min(shares["a"], shares["b"], shares["c"]) < 900 {
		t.Errorf("the shares are %v", shares)
	}
}

type process struct {
	*Group
	conn    *nats.Conn
	notices chan string
	missed  chan struct{}
	ended   chan error // of each call that waits
}

func join(t *testing.T, url string, objects store.Store) process {
	conn, err := nats.Connect(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	p := process{conn: conn, notices: make(chan string, 100), missed: make(chan struct{}, 100), ended: make(chan error, 1)}
	p.Group = New(Handlers{
		Moved: func() {}, Missed: func() { p.missed <- struct{}{} }, Hear: func(notice []byte) { p.notices <- string(notice) },
		Answer: func(ctx context.Context, request []byte) []byte {
			if string(request) == "wait" {
				<-ctx.Done()
				p.ended <- ctx.Err()
			}
			return bytes.ToUpper(request)
		},
	})
	if err := p.Join(t.Context(), conn, objects, "here"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Leave)
	return p
}

func pair(t *testing.T) (a, b process, url string) {
	url, objects := testenv.NATS(t), new(storetest.Memory)
	a, b = join(t, url, objects), join(t, url, objects)
	for a.Gone(b.ID) || b.Gone(a.ID) {
		time.Sleep(10 * time.Millisecond)
	}
	return a, b, url
}

func TestCallsCarryLargeBodiesAndEndWithTheirCaller(t *testing.T) {
	t.Parallel()
	a, b, _ := pair(t)
	large := bytes.Repeat([]byte("abcde"), 1<<20)
	if reply, err := a.Call(t.Context(), b.ID, large); err != nil || !bytes.Equal(reply, bytes.ToUpper(large)) {
		t.Fatalf("a reply of %d bytes: %v", len(reply), err)
	}
	// Longer than a silent process is waited for.
	ctx, cancel := context.WithTimeout(t.Context(), (missedBeats+2)*beatEvery)
	defer cancel()
	if _, err := a.Call(ctx, b.ID, []byte("wait")); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a slow call gave %v", err)
	}
	if err := <-b.ended; !errors.Is(err, context.Canceled) {
		t.Errorf("its work ended with %v", err)
	}
}

func TestACallToAProcessThatHasDiedFails(t *testing.T) {
	t.Parallel()
	a, b, _ := pair(t)
	b.conn.Close()
	if _, err := a.Call(t.Context(), b.ID, []byte("wait")); !errors.Is(err, ErrSilent) {
		t.Fatal(err)
	}
}

func TestALostNoticeIsNoticed(t *testing.T) {
	t.Parallel()
	a, b, _ := pair(t)
	a.Tell(func() []byte { return []byte("first") })
	for <-b.notices; len(b.missed) > 0; {
		<-b.missed
	}
	a.link.Load().dropped.Store(true)
	a.Tell(func() []byte { return []byte("third") })
	<-b.missed
}

func TestNATSAloneNeitherReadsNorSpeaks(t *testing.T) {
	t.Parallel()
	a, b, url := pair(t)
	stranger := join(t, url, new(storetest.Memory))
	tap, err := stranger.conn.SubscribeSync("sluice.peers.>")
	if err = errors.Join(err, stranger.conn.Flush()); err != nil {
		t.Fatal(err)
	}
	notice := bytes.Repeat([]byte("private "), 100)
	a.Tell(func() []byte { return notice })
	<-b.notices
	recorded := &nats.Msg{}
	for len(recorded.Data) < len(notice) {
		if recorded, err = tap.NextMsg(time.Minute); err != nil || bytes.Contains(recorded.Data, []byte("private")) {
			t.Fatalf("the notice can be read, or: %v", err)
		}
	}
	if err := errors.Join(stranger.conn.PublishMsg(recorded), stranger.conn.Publish(recorded.Subject, notice), stranger.conn.Flush()); err != nil {
		t.Fatal(err)
	}
	a.Tell(func() []byte { return []byte("next") })
	if got := <-b.notices; got != "next" || !b.Gone(stranger.ID) {
		t.Errorf("it heard %.20q, and knows %v", got, b.Roster().Others)
	}
}
