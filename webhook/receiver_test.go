package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"sluice/config"
	"sluice/ingest"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

var event = []byte(`{"id":1000000001,"customer_id":4711,"sku":"SKU-0042","quantity":3,"unit_price":19.99,"at":"2026-03-04T05:06:07Z","status":"paid","country":"DE","note":null,"gift":false}`)

// receiving returns a function that takes one request as far as its message, which counts as sent.
func receiving(tb testing.TB, w *config.Webhook, header http.Header) func() {
	g := &group{requests: new(ingest.Requests), sent: make(chan struct{})}
	close(g.sent)
	h := &Hook{dataset: &ingest.Dataset{Dataset: dataset.New(new(table.Table))}, queue: []*group{g}, sending: true}
	h.Define(w)
	answer, r, stream := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil), new(bytes.Reader)
	r.Header = header
	return func() {
		stream.Reset(event)
		g.requests.Reset()
		if result, err := h.Receive(answer, r, stream); err != nil || result.Status != http.StatusAccepted {
			tb.Fatal(result, err)
		}
	}
}

func BenchmarkReceive(b *testing.B) {
	mac := hmac.New(sha256.New, []byte("secret"))
	mac.Write(event)
	signed := http.Header{"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}, "X-Github-Delivery": {"72d3162e-cc78-11e3-81ab-4c9367dc0958"}}
	for name, receive := range map[string]func(){
		"plain":  receiving(b, &config.Webhook{}, http.Header{"Content-Type": {"application/json"}}),
		"signed": receiving(b, &config.Webhook{Verify: config.VerifyGitHub, Secrets: []string{"secret"}}, signed),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				receive()
			}
		})
	}
}
