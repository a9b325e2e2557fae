package webhook

import (
	"net/http"
	"testing"
	"time"

	"sluice/config"
)

// These are the examples that the senders publish.
var examples = []struct {
	verify, secret, body string
	header               http.Header
	time                 int64
}{
	{
		config.VerifyGitHub, "It's a Secret to Everybody", "Hello, World!",
		http.Header{"X-Hub-Signature-256": {"sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}}, 0,
	},
	{
		config.VerifySlack, "8f742231b10e8888abcd99yyyzzz85a5",
		"token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar" +
			"&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=" +
			"&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN" +
			"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c",
		http.Header{
			"X-Slack-Signature":         {"v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503"},
			"X-Slack-Request-Timestamp": {"1531420618"},
		}, 1531420618,
	},
	{
		config.VerifyStandard, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", `{"test": 2432232314}`,
		http.Header{
			"Svix-Id": {"msg_p5jXN8AQM9LWM0D4loKWxJek"}, "Svix-Timestamp": {"1614265330"},
			"Svix-Signature": {"v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="},
		}, 1614265330,
	},
}

func passes(t *testing.T, w config.Webhook, header http.Header, body string, now int64) bool {
	v, err := newVerifier(&w)
	if err != nil {
		t.Fatal(err)
	}
	c, err := v.admit(header, time.Unix(now, 0))
	return err == nil && v.proves(c, []byte(body))
}

func TestPublishedSignatures(t *testing.T) {
	for _, e := range examples {
		w := config.Webhook{Verify: e.verify, Secrets: []string{e.secret}}
		for late, want := range map[int64]bool{0: true, 300: true, -300: true, 301: e.time == 0, -301: e.time == 0} {
			if passes(t, w, e.header, e.body, e.time+late) != want {
				t.Errorf("%s, %d seconds late: want %v", e.verify, late, want)
			}
		}
		if passes(t, w, e.header, e.body+" ", e.time) {
			t.Errorf("%s: another body passes", e.verify)
		}
		for name, values := range e.header {
			cut := e.header.Clone()
			if cut.Set(name, values[0][:len(values[0])-2]); passes(t, w, cut, e.body, e.time) {
				t.Errorf("%s: passes with %s cut short", e.verify, name)
			}
		}
	}
}

func FuzzNoHeaderPassesWithoutTheSecret(f *testing.F) {
	for _, value := range []string{"sha256=", "t=1,v1=,v1=00", "v1, v1,AA==", "v0=zz", ",,", "Bearer ", "-_=="} {
		f.Add(value, "1")
	}
	f.Fuzz(func(t *testing.T, value, stamp string) {
		header := http.Header{"X-Proof": {value}, "X-Slack-Request-Timestamp": {stamp}, "Webhook-Timestamp": {stamp}}
		hooks := []config.Webhook{{Verify: config.VerifyHMAC, Header: "X-Proof"}, {Verify: config.VerifyHeader, Header: "X-Proof"}}
		for verify, s := range senders {
			header[s.headers[0]], hooks = []string{value}, append(hooks, config.Webhook{Verify: verify})
		}
		for _, w := range hooks {
			if w.Secrets = []string{"bm9ib2R5IGtub3dzIGl0"}; passes(t, w, header, "{}", 1) {
				t.Errorf("%s takes %q", w.Verify, value)
			}
		}
	})
}
