package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"sluice/internal/testserver"
)

const (
	currentSecret = "whsec_Y3VycmVudCBzZWNyZXQ="
	formerSecret  = "whsec_Zm9ybWVyIHNlY3JldA=="
	strangeSecret = "whsec_YW5vdGhlciBzZWNyZXQ="
)

func macOf(algorithm func() hash.Hash, secret, text string) []byte {
	mac := hmac.New(algorithm, []byte(secret))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func hexMAC(secret, text string) string { return hex.EncodeToString(macOf(sha256.New, secret, text)) }

// signing returns a sender's headers for one delivery.
type signing func(secret, body, id string, at time.Time) []string

func asGitHub(secret, body, id string, _ time.Time) []string {
	return []string{"X-Hub-Signature-256", "sha256=" + hexMAC(secret, body), "X-GitHub-Delivery", id}
}

func asSlack(secret, body, _ string, at time.Time) []string {
	return []string{"X-Slack-Signature", "v0=" + hexMAC(secret, fmt.Sprintf("v0:%d:%s", at.Unix(), body)), "X-Slack-Request-Timestamp", fmt.Sprint(at.Unix())}
}

func asStandard(t *testing.T, prefix string) signing {
	return func(secret, body, id string, at time.Time) []string {
		hook, err := standard.NewWebhook(secret)
		check(t, err)
		signature, err := hook.Sign(id, at, []byte(body))
		check(t, err)
		return []string{prefix + "id", id, prefix + "timestamp", fmt.Sprint(at.Unix()), prefix + "signature", "v1a,c2tpcA== v1,bm8= " + signature}
	}
}

func TestSignedSenders(t *testing.T) {
	t.Parallel()
	s := start(t, testserver.Options{Env: []string{"SLUICE_SECRET_HOOK=" + currentSecret}})
	general := func(sign func(secret, body string) string) signing {
		return func(secret, body, id string, _ time.Time) []string {
			return []string{"X-Proof", sign(secret, body), "Idempotency-Key", id}
		}
	}
	inBase64 := func(algorithm func() hash.Hash, secret, body string) string {
		return base64.StdEncoding.EncodeToString(macOf(algorithm, secret, body))
	}
	for name, c := range map[string]struct {
		verify string
		timed  bool
		sign   signing
	}{
		"github":   {"github", false, asGitHub},
		"slack":    {"slack", true, asSlack},
		"standard": {"standard", true, asStandard(t, "webhook-")},
		"svix":     {"standard", true, asStandard(t, "svix-")},
		"stripe": {"stripe", true, func(secret, body, _ string, at time.Time) []string {
			signed := fmt.Sprintf("%d.%s", at.Unix(), body)
			return []string{"Stripe-Signature", fmt.Sprintf("t=%d,v1=%s,v1=%s,v0=%s", at.Unix(), hexMAC("x", signed), hexMAC(secret, signed), hexMAC(currentSecret, signed))}
		}},
		"shopify": {"shopify", false, func(secret, body, id string, _ time.Time) []string {
			return []string{"X-Shopify-Hmac-SHA256", inBase64(sha256.New, secret, body), "X-Shopify-Webhook-Id", id, "X-Shopify-Event-Id", "shared"}
		}},
		"hex":      {"hmac, header: x-proof", false, general(hexMAC)},
		"prefixed": {"hmac, header: x-proof", false, general(func(secret, body string) string { return "sha256=" + strings.ToUpper(hexMAC(secret, body)) })},
		"base64":   {"hmac, header: x-proof", false, general(func(secret, body string) string { return inBase64(sha256.New, secret, body) })},
		"sha512": {`hmac, header: x-proof, algorithm: sha512, encoding: base64, prefix: "HMAC "`, false,
			general(func(secret, body string) string { return "HMAC " + inBase64(sha512.New, secret, body) })},
	} {
		t.Log(name)
		s.apply(fmt.Sprintf(`datasets: {%s: {webhook: {verify: %s, secret: ["${secret:hook}", %q]}}}`, name, c.verify, formerSecret))
		event := func(id string) string {
			return fmt.Sprintf("\ufeff{ \"id\" :%q,\r\n\t\"event_id\": %[1]q, \"note\":\"caf\\u00e9 \\/\" }\n", id)
		}
		now, body := time.Now(), event("a")
		s.wantNothingPublished(name, func() {
			wantProblem(t, s.offer(name, body), 401, "header")
			wantProblem(t, s.offer(name, body, c.sign(strangeSecret, body, "a", now)...), 401, "signature")
			wantProblem(t, s.offer(name, strings.TrimSpace(body), c.sign(currentSecret, body, "a", now)...), 401, "signature")
			wantProblem(t, s.ask(http.MethodGet, s.hook(name)+"?id=z", "", c.sign(currentSecret, "", "z", now)...), 401, "query")
			for _, off := range []time.Duration{-7 * time.Minute, 7 * time.Minute} {
				if c.timed {
					wantProblem(t, s.offer(name, body, c.sign(currentSecret, body, "a", now.Add(off))...), 401, "timestamp")
				}
			}
		})
		s.deliver(name, body, c.sign(currentSecret, body, "a", now.Add(-3*time.Minute))...)
		s.deliver(name, event("b"), c.sign(formerSecret, event("b"), "b", now)...)
		equal(t, "a retry", s.fate(s.deliver(name, body, c.sign(currentSecret, body, "a", now)...)).State, "duplicate")
		s.wantCSV(name, "id,event_id,note", "a,a,café /", "b,b,café /")
	}
}

func TestSignedFormsAndGzip(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {webhook: {verify: github, secret: s3cret}}}")
	sign := func(body, id string, more ...string) []string {
		return append(asGitHub("s3cret", body, id, time.Time{}), more...)
	}
	form, packed := "payload="+url.QueryEscape(`{"id":1}`), gzipOf(`{"id":2}`)
	s.deliver("orders", form, sign(form, "1", contentType, asForm)...)
	s.deliver("orders", packed, sign(packed, "2", "Content-Encoding", "gzip")...)
	s.deliver("orders", gzipOf(`{"id":3}`), sign(`{"id":3}`, "3", "Content-Encoding", "gzip")...)
	wantProblem(t, s.offer("orders", gzipOf(`{"id":4}`), sign(`{"id":3}`, "4", "Content-Encoding", "gzip")...), 401)
	wantProblem(t, s.offer("orders", "not gzip", sign("", "5", "Content-Encoding", "gzip")...), 401)
	s.wantCSV("orders", "id", "1", "2", "3")
}

func TestSecureHeader(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {webhook: {verify: header, header: authorization, secret: s3cret}}}")
	for _, wrong := range []string{"", "s3cre", "s3cret2", "Bearer", "Basic s3cret"} {
		wantProblem(t, s.offer("orders", `{"id":9}`, "Authorization", wrong), 401, "Authorization")
		wantProblem(t, s.ask(http.MethodGet, s.hook("orders")+"?id=9", "", "Authorization", wrong), 401)
	}
	s.deliver("orders", `{"id":1}`, "Authorization", "s3cret")
	receiptIn(t, s.ask(http.MethodGet, s.hook("orders")+"?id=2", "", "Authorization", "Bearer s3cret"))
	s.wantCSV("orders", "id", "1", "2")
}

func TestHandshakesAddNoRow(t *testing.T) {
	t.Parallel()
	s := serve(t, `datasets:
  slack: {webhook: {verify: slack, secret: s3cret}}
  github: {webhook: {verify: github, secret: s3cret}}
  meta: {webhook: {verify: hmac, header: X-Hub-Signature-256, secret: [s3cret, token]}}`)
	wantText := func(answer testserver.Answer, text string) {
		t.Helper()
		got := fmt.Sprint(answer.Status, answer.Header[contentType], answer.Header["X-Content-Type-Options"], string(answer.Body))
		equal(t, "answer", got, "200 [text/plain; charset=utf-8] [nosniff]"+text)
	}
	s.wantNothingPublished("slack", func() {
		const body = `{"token":"t","challenge":"<b>\u0041","type":"url_verification"}`
		wantText(s.offer("slack", body, asSlack("s3cret", body, "", time.Now())...), "<b>A")
		wantProblem(t, s.offer("slack", body, asSlack("other", body, "", time.Now())...), 401)
	})
	s.wantNothingPublished("meta", func() {
		target := s.hook("meta") + "?hub.mode=subscribe&hub.challenge=0115820"
		wantText(s.ask(http.MethodGet, target+"&hub.verify_token=token", ""), "0115820")
		wantProblem(t, s.ask(http.MethodGet, target+"&hub.verify_token=other", ""), 401, "hub.verify_token")
		wantProblem(t, s.ask(http.MethodGet, target, ""), 401, "hub.verify_token")
	})
	s.wantNothingPublished("github", func() {
		const body = `{"zen":"z"}`
		wantText(s.offer("github", body, append(asGitHub("s3cret", body, "1", time.Now()), "X-GitHub-Event", "ping")...), "pong\n")
		wantProblem(t, s.offer("github", body, append(asGitHub("other", body, "1", time.Now()), "X-GitHub-Event", "ping")...), 401)
	})
}

func TestWebhookSecretsAreMaskedAndKept(t *testing.T) {
	t.Parallel()
	const definition = "datasets: {orders: {webhook: {verify: header, header: X-Key, secret: %s}}}"
	s := serve(t, fmt.Sprintf(definition, "first-secret"))
	status := func(secret string) int { return s.offer("orders", `{"id":1}`, "X-Key", secret).Status }
	s.apply(fmt.Sprintf(definition, `[second-secret, "${kept}"]`))
	shown := string(s.get("/v1/definitions").Body)
	contains(t, shown, `"secret":["${kept}","${kept}"]`)
	equal(t, "changes", len(s.apply(shown).Changes), 0)
	equal(t, "statuses", []int{status("first-secret"), status("second-secret"), status("${kept}")}, []int{202, 202, 401})

	wantProblem(t, s.do(http.MethodPost, "/v1/apply", fmt.Sprintf(definition, `"${kept}"`)), 422, "once for each")
	s.apply(fmt.Sprintf(definition, "second-secret"))
	equal(t, "statuses", []int{status("first-secret"), status("second-secret")}, []int{401, 202})
}

func TestMissingSecretClosesTheHook(t *testing.T) {
	t.Parallel()
	const definition = `datasets: {orders: {webhook: {verify: github, secret: "${secret:%s}"}}}`
	s := start(t, testserver.Options{Env: []string{"SLUICE_SECRET_HOOK=s3cret"}})
	wantProblem(t, s.do(http.MethodPost, "/v1/apply", fmt.Sprintf(definition, "absent")), 422, "SLUICE_SECRET_ABSENT")
	wantProblem(t, s.do(http.MethodPost, "/v1/apply", `datasets: {a: {webhook: {verify: standard, secret: "whsec_!"}}}`), 422, "base64")
	s.apply(fmt.Sprintf(definition, "hook"))
	check(t, s.Stop())

	s = start(t, testserver.Options{Dir: s.data})
	s.wantNothingPublished("orders", func() {
		for _, secret := range []string{"", "s3cret"} {
			wantProblem(t, s.offer("orders", "{}", asGitHub(secret, "{}", "1", time.Now())...), 503)
		}
		wantProblem(t, s.ask(http.MethodGet, s.hook("orders")+"?id=1", ""), 503)
	})
	contains(t, s.table("orders").Error, "SLUICE_SECRET_HOOK")
}
