// Package webhook receives requests and answers each once it is on JetStream's disk.
package webhook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"sluice/ingest"
	"sluice/internal/dataset"
)

// Answer is what a sender is told: a receipt if the status is 202, and else plain text.
type Answer struct {
	Status  int
	Receipt dataset.Receipt
	Text    string
}

// Rejection turns a request away. The reason is fit for anyone to read.
type Rejection struct {
	Status int
	Reason string
}

func (r *Rejection) Error() string { return r.Reason }

// Receive checks a request, whose body is in stream, and returns its answer once it is safe. It may
// set headers of that answer. A body that is not rows gives a *dataset.Refusal, one that is too large
// an *http.MaxBytesError, and any other fault of the request a *Rejection.
func (h *Hook) Receive(w http.ResponseWriter, r *http.Request, stream io.Reader) (Answer, error) {
	s := h.settings.Load()
	if s.Origins != nil {
		if err := s.allowOrigin(w.Header(), r); err != nil {
			return Answer{}, err
		}
	}
	if s.err != nil {
		return Answer{}, &Rejection{http.StatusServiceUnavailable, "the webhook's secret is not available"}
	}
	if s.limiter != nil && !s.limiter.Allow() {
		w.Header().Set("Retry-After", "1")
		return Answer{}, &Rejection{http.StatusTooManyRequests, fmt.Sprintf("this webhook takes at most %d requests a second; send it again", s.RateLimit)}
	}
	switch r.Method {
	case http.MethodPost:
		return h.post(s, r, stream)
	case http.MethodGet, http.MethodHead:
		w.Header().Set("Cache-Control", "no-store")
		return h.get(s, r)
	}
	if w.Header().Set("Allow", Methods); r.Method == http.MethodOptions {
		return Answer{Status: http.StatusNoContent}, nil
	}
	return Answer{}, &Rejection{http.StatusMethodNotAllowed, "this call takes " + Methods}
}

var nothingAdded = Answer{Status: http.StatusOK, Text: "This is a webhook. Nothing was added.\n"}

func (h *Hook) get(s *settings, r *http.Request) (Answer, error) {
	if r.Method == http.MethodHead || strings.Trim(r.URL.RawQuery, "&") == "" {
		return nothingAdded, nil
	}
	c, err := formContent([]byte(r.URL.RawQuery))
	if err != nil {
		return Answer{}, err
	}
	if answer, found, err := s.challenge(c); found {
		return answer, err
	}
	if v := s.verifier; v != nil && v.signs {
		return Answer{}, unauthorized("a signature does not cover a query string; send a signed POST")
	} else if v != nil {
		if _, err := v.admit(r.Header, time.Now()); err != nil {
			return Answer{}, err
		}
	}
	if s.Replaces && c.format == ingest.BodyForm {
		if onlyTracks(c.form) {
			return nothingAdded, nil
		}
		if err := h.mayReplace(r.Context(), s, c.form); err != nil {
			return Answer{}, err
		}
	}
	return h.accept(s.request(r, c))
}

func (h *Hook) post(s *settings, r *http.Request, stream io.Reader) (_ Answer, err error) {
	if r.ContentLength > MaxBody {
		return Answer{}, &http.MaxBytesError{Limit: MaxBody}
	}
	var claimed claim
	if s.verifier != nil {
		if claimed, err = s.verifier.admit(r.Header, time.Now()); err != nil {
			return Answer{}, err
		}
	}
	var sent, unpacked body
	defer sent.release()
	defer unpacked.release()
	if err := sent.read(r.Context(), stream, r.ContentLength, roomAsSent); err != nil {
		return Answer{}, fmt.Errorf("read the body: %w", err)
	}
	data := sent.data
	proven := s.verifier == nil || s.verifier.proves(claimed, data)
	packed, err := isPacked(r.Header, data)
	if packed {
		// Some senders sign before they pack.
		if err = unpacked.unpack(r.Context(), data); errors.Is(err, errNoRoom) {
			return Answer{}, err // its signature may well be right
		}
		data = unpacked.data
		proven = proven || err == nil && s.verifier.proves(claimed, data)
	}
	if !proven {
		return Answer{}, errSignature
	}
	if err != nil {
		return Answer{}, err
	}
	c, err := h.recognize(r.Context(), r.Header, data)
	if err != nil {
		return Answer{}, err
	}
	if answer, found := s.handshake(r.Header, c); found {
		return answer, nil
	}
	return h.accept(s.request(r, c))
}

// ErrEncoded refuses a body that is compressed in an unknown way.
var ErrEncoded = &Rejection{http.StatusUnsupportedMediaType, "the body has a Content-Encoding that is not taken; send it as it is, or as gzip"}

// isPacked also knows gzip by its first bytes, with which no text starts.
func isPacked(header http.Header, data []byte) (bool, error) {
	switch strings.ToLower(first(header, "Content-Encoding")) {
	case "", "identity":
		return bytes.HasPrefix(data, []byte("\x1f\x8b")), nil
	case "gzip", "x-gzip":
		return true, nil
	}
	return false, ErrEncoded
}

func (h *Hook) accept(r ingest.Request) (Answer, error) {
	r, release := r.Pack()
	defer release()
	receipt, err := h.enqueue(r)
	return Answer{Status: http.StatusAccepted, Receipt: receipt}, err
}
