package webhook

import (
	"cmp"
	"math"
	"net/http"
	"strings"

	"golang.org/x/time/rate"

	"sluice/config"
	"sluice/ingest"
	"sluice/internal/table"
)

// settings is a definition made ready for requests. It never changes.
type settings struct {
	*config.Webhook
	verifier *verifier // nil if anyone who has the URL may send
	err      error     // why there is no verifier though there should be
	// An id is looked for at idPath and then in idHeaders.
	idPath    string
	idHeaders []string
	shape     *ingest.Shape // of JSON with no headers; nil if that is the default
	limiter   *rate.Limiter // nil for no limit
	headers   []string      // canonical names of Headers
}

const idempotencyKey = "Idempotency-Key"

func newSettings(w *config.Webhook) *settings {
	sender := senders[w.Verify]
	s := &settings{Webhook: w, idPath: sender.idPath}
	if w.Verify != "" {
		s.verifier, s.err = newVerifier(w)
	}
	if name, only := strings.CutPrefix(w.ID, config.IDInHeader); w.ID == "" {
		s.idHeaders = append(append(s.idHeaders, sender.idHeaders...), idempotencyKey)
	} else if s.idPath, s.idHeaders = w.ID, []string{http.CanonicalHeaderKey(name)}; only {
		s.idPath = ""
	}
	if w.RateLimit > 0 {
		s.limiter = rate.NewLimiter(rate.Limit(w.RateLimit), int(min(w.RateLimit, math.MaxInt32)))
	}
	if w.Records != "" || w.Flatten != nil {
		s.shape = new(ingest.ShapeOf(w))
	}
	for _, name := range w.Headers {
		s.headers = append(s.headers, http.CanonicalHeaderKey(name))
	}
	return s
}

// Check returns why a webhook's secrets cannot be used in this process, or nil.
func Check(w *config.Webhook) error { return newSettings(w).err }

// Define changes the settings from the next request on.
func (h *Hook) Define(w *config.Webhook) { h.settings.Store(newSettings(w)) }

// Err returns why the hook turns every request away, or nil.
func (h *Hook) Err() error {
	if s := h.settings.Load(); s != nil {
		return s.err
	}
	return nil
}

// request puts together all that goes into the inbox.
func (s *settings) request(r *http.Request, c content) ingest.Request {
	out := ingest.Request{Body: c.body, ID: s.id(r.Header, c), Shape: s.shape}
	if c.format == ingest.BodyJSON && s.headers == nil {
		return out
	}
	out.Shape = new(ingest.ShapeOf(s.Webhook))
	out.Shape.Format, out.Shape.Headers = c.format, make([][2]string, len(s.headers))
	for i, name := range s.headers {
		value := strings.Join(r.Header[name], ", ")
		if name == "Host" {
			value = cmp.Or(value, r.Host) // net/http moves it out of the headers
		}
		out.Shape.Headers[i] = [2]string{s.Headers[i], strings.ToValidUTF8(value, "\uFFFD")}
	}
	return out
}

func (s *settings) id(header http.Header, c content) table.DeliveryID {
	if s.idPath != "" {
		if id := c.valueAt(s.idPath); len(id) > 0 {
			return table.NewDeliveryID(id)
		}
	}
	if id := first(header, s.idHeaders...); id != "" {
		return table.NewDeliveryID([]byte(id))
	}
	return table.DeliveryID{}
}

// first returns the value of the first header that has one. The names must be canonical.
func first(header http.Header, names ...string) string {
	for _, name := range names {
		if values := header[name]; len(values) > 0 && values[0] != "" {
			return values[0]
		}
	}
	return ""
}
