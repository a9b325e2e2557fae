package nats_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sluice/connectors/connectortest"
	"sluice/internal/testenv"
)

// rig is a Sluice, and a NATS server with the stream SHOP.
type rig struct {
	*connectortest.Server
	js     jetstream.JetStream
	stream jetstream.Stream
	url    string
}

func start(t *testing.T) *rig { return startAt(t, testenv.NATS(t)) }

func startAt(t *testing.T, url string, options ...nats.Option) *rig {
	r := &rig{Server: connectortest.Start(t), url: url}
	r.connect(options...)
	r.create()
	return r
}

func (r *rig) connect(options ...nats.Option) {
	conn, err := nats.Connect(r.url, options...)
	r.Must(err)
	r.T.Cleanup(conn.Close)
	r.js, err = jetstream.New(conn)
	r.Must(err)
}

func (r *rig) create() {
	var err error
	r.stream, err = r.js.CreateStream(r.T.Context(), jetstream.StreamConfig{Name: "SHOP", Subjects: []string{"shop.>"}})
	r.Must(err)
}

// byHand keeps a dataset from being followed.
const byHand = "schedule: '@every 24h', paused: true"

func (r *rig) define(source, others string) {
	r.T.Helper()
	r.Define("{connections: {c: {type: nats, url: %q}}, datasets: {d: {source: {connection: c, %s}, %s}}}", r.url, source, others)
}

func (r *rig) publish(subject string, messages ...string) {
	r.T.Helper()
	for _, message := range messages {
		_, err := r.js.Publish(r.T.Context(), subject, []byte(message))
		r.Must(err)
	}
}

func (r *rig) numbers(subject string, numbers ...int) {
	for _, n := range numbers {
		r.publish(subject, fmt.Sprintf(`{"n":%d}`, n))
	}
}

// column leaves out nulls.
func (r *rig) column(name string) string {
	var values []string
	for _, row := range r.All("d") {
		if value := string(row[name]); value != "" && value != "null" {
			values = append(values, value)
		}
	}
	return strings.Join(values, " ")
}

// pull wants the column n, and one warning to start with each text.
func (r *rig) pull(want string, warnings ...string) {
	r.T.Helper()
	var got []string
	for _, batch := range r.Pull("d") {
		got = append(got, batch.Warnings...)
	}
	if r.column("n") != want || len(got) != len(warnings) {
		r.T.Fatalf("the rows are %.200s with the warnings %q, want %.200s and %q", r.column("n"), got, want, warnings)
	}
	for i, warning := range warnings {
		if !strings.HasPrefix(got[i], warning) {
			r.T.Errorf("the warning is %q, want %q", got[i], warning)
		}
	}
}

func (r *rig) eventually(want string) {
	r.T.Helper()
	for deadline := time.Now().Add(30 * time.Second); r.column("n") != want; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.T.Fatalf("the rows are %s, want %s; the error is %q", r.column("n"), want, r.Describe("d").Error)
		}
	}
}

func TestEachMessageOnce(t *testing.T) {
	r := start(t)
	r.define("subject: shop.*.sold, subject_column: via, time_column: at", byHand)
	r.pull("")
	r.numbers("shop.a.sold", 1)
	r.numbers("shop.a.seen", 99)
	r.pull("1")
	r.Restart()
	r.numbers("shop.b.sold", 2)
	r.pull("1 2")
	r.pull("1 2")
	if got := r.column("via") + fmt.Sprint(r.Describe("d").Columns); !strings.HasPrefix(got, `"shop.a.sold" "shop.b.sold"`) || !strings.Contains(got, "at timestamp") {
		t.Errorf("the subjects and columns are %s", got)
	}
	_, err := r.Refresh(t.Context(), "d", true)
	r.Must(err)
	r.pull("1 2")
	if info, err := r.stream.Info(t.Context()); err != nil || info.State.Msgs != 3 || info.State.Consumers != 0 {
		t.Errorf("the stream is left as %+v, %v", info, err)
	}
}

func TestStartNew(t *testing.T) {
	r := start(t)
	r.numbers("shop.a", 1)
	r.define("subject: shop.a, start: new", byHand)
	r.pull("")
	r.Restart()
	r.numbers("shop.a", 2)
	r.pull("2")
}

func TestFollowing(t *testing.T) {
	r := start(t)
	r.numbers("shop.a", 1)
	r.define("subject: shop.a", "")
	r.eventually("1")
	r.numbers("shop.a", 2)
	r.Restart()
	r.numbers("shop.a", 3)
	r.eventually("1 2 3")
	r.Must(r.js.DeleteStream(t.Context(), "SHOP"))
	r.create()
	r.numbers("shop.a", 4)
	r.eventually("1 2 3 4")
}

func TestPullsEndWhileMessagesKeepComing(t *testing.T) {
	r := start(t)
	_, err := r.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "FAST", Subjects: []string{"fast"}, Storage: jetstream.MemoryStorage, MaxBytes: 64 << 20, Discard: jetstream.DiscardNew})
	r.Must(err)
	r.define("subject: fast", byHand)
	stop, sent := make(chan bool), make(chan []string, 1)
	go func() {
		var all []string
		for n := 0; ; n++ {
			select {
			case <-t.Context().Done():
				return
			case <-stop:
				sent <- all
				return
			default:
			}
			pad := 0
			if n < 20 {
				pad = 900_000 // together, more than is fetched at once
			}
			if _, err := r.js.Publish(t.Context(), "fast", fmt.Appendf(nil, `{"n":%d,"pad":"%*s"}`, n, pad, "")); err == nil {
				all = append(all, fmt.Sprint(n))
			}
		}
	}()
	for r.Describe("d").Rows < 5000 {
		time.Sleep(300 * time.Millisecond)
		r.Pull("d")
	}
	close(stop)
	r.pull(strings.Join(<-sent, " "))
}

func TestShapesOfMessages(t *testing.T) {
	r := start(t)
	r.define("subject: shop.a, subject_column: via", byHand)
	var wide strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&wide, `"k%d":1,`, i)
	}
	r.publish("shop.a", "{\n \"n\": 1\n}", `[{"n":2}, {"n":9007199254740993}]`, "{\"n\":4}\r\n\n{\"n\":5}", "{ }", "[]",
		"hello", "", `[{"n":0},7]`, "{\"n\":0}\n{", "\xff\x00",
		`{"x":`+strings.Repeat("[", 128)+strings.Repeat("]", 128)+"}", `{"`+strings.Repeat("k", 1025)+`":1}`, "{"+wide.String()+`"n":0}`,
		`{"n":6,"x":`+strings.Repeat("[", 127)+strings.Repeat("]", 127)+`,"y":"\ud800"}`)
	r.pull("1 2 9007199254740993 4 5 6", "7 messages were not JSON", "1 messages were not JSON")
	if text := r.column("raw_message"); !strings.HasPrefix(text, `"hello" "" "[{\"n\":0},7]"`) || r.column("raw_message_base64") != `"/wA="` || r.Describe("d").Rows != 15 {
		t.Errorf("%d rows, with the texts %.200s", r.Describe("d").Rows, text)
	}
}

func TestDroppedMessagesAreCounted(t *testing.T) {
	for subject, warning := range map[string]string{"shop.>": "3 messages left", "shop.a": "2 messages left"} {
		r := start(t)
		r.define(fmt.Sprintf("subject: %q", subject), byHand)
		r.numbers("shop.a", 1)
		r.pull("1")
		r.numbers("shop.a", 2, 3)
		r.Must(r.stream.Purge(t.Context()))
		r.pull("1")
		r.numbers("shop.a", 4, 5, 6)
		r.Must(r.stream.DeleteMsg(t.Context(), 5))
		r.pull("1 4 6", warning)
		r.numbers("shop.a", 7)
		r.pull("1 4 6 7")
	}
}

func TestRecreatedStream(t *testing.T) {
	r := start(t)
	r.define("subject: shop.a", byHand)
	r.numbers("shop.a", 1, 2)
	r.pull("1 2")
	r.Must(r.js.DeleteStream(t.Context(), "SHOP"))
	r.PullFails("d")
	r.create()
	r.pull("1 2")
	r.numbers("shop.a", 3, 4, 5)
	r.pull("1 2 3 4 5", "1 stream is not the one")
	r.pull("1 2 3 4 5")
}

func TestRefusals(t *testing.T) {
	r := start(t)
	for _, settings := range []jetstream.StreamConfig{
		{Name: "JOBS", Subjects: []string{"jobs"}, Retention: jetstream.WorkQueuePolicy},
		{Name: "NEWS", Subjects: []string{"news"}, Retention: jetstream.InterestPolicy},
		{Name: "SLUICE_INBOX", Subjects: []string{"sluice.inbox.abcdefgh.>"}},
	} {
		_, err := r.js.CreateStream(t.Context(), settings)
		r.Must(err)
	}
	for source, cause := range map[string]string{
		"subject: jobs": "work queue", "subject: news": "interest", "subject: 'sluice.>'": "own inbox", "subject: '>'": "choose one",
		"subject: nowhere": "no stream", "subject: jobs, stream: SHOP": "none of jobs",
	} {
		if r.define(source, byHand); !strings.Contains(r.PullFails("d"), cause) {
			t.Errorf("%s: %s", source, r.PullFails("d"))
		}
	}
	for source, cause := range map[string]string{
		"subject: a, key_column: n": "key_column", "subject: a, stream: SLUICE_INBOX": "own inbox", "subject: 'a.>.b'": "not valid",
	} {
		if _, err := r.Apply(t.Context(), fmt.Appendf(nil, "datasets: {d: {source: {connection: c, %s}}}", source), false); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s: %v", source, err)
		}
	}
	if listed, err := r.ListConnection(t.Context(), "c"); err != nil || len(listed) != 1 || listed[0].Source["subject"] != "shop.>" {
		t.Errorf("the listing is %v, %v", listed, err)
	}
}

func TestPreview(t *testing.T) {
	r := start(t)
	r.define("subject: shop.a", byHand)
	r.numbers("shop.a", 1, 2, 3)
	if preview, err := r.PreviewSource(t.Context(), "c", []byte("{subject: shop.a, start: new}"), 2); err != nil || len(preview.Rows) != 2 {
		t.Errorf("the preview is %v, %v", preview, err)
	}
}
