package rest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"sluice/internal/outbound"
)

const userAgent = "sluice"

var errSilent = errors.New("the service sent nothing")

// passing is a failure of the network, which another attempt may not have.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// send makes one request, and gives up whenever the other side is silent for too long. It goes
// straight to the transport: a client would follow redirects, and quote the URL in its errors.
func send(request *http.Request, patience time.Duration) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	w := &watched{ctx: ctx, cancel: cancel, patience: patience}
	w.timer = time.AfterFunc(patience, func() { cancel(fmt.Errorf("%w for %s", errSilent, patience)) })
	response, err := outbound.Transport.RoundTrip(request.WithContext(ctx))
	if w.timer.Stop(); err != nil {
		defer cancel(nil)
		return nil, w.explain(err)
	}
	w.body, response.Body = response.Body, w
	return response, nil
}

// watched is a body whose clock runs only while it is being waited for.
type watched struct {
	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

func (w *watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.patience)
	n, err := w.body.Read(p)
	if w.timer.Stop(); err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("the answer was cut short: %w", w.explain(err))
	}
	return n, err
}

func (w *watched) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

func (w *watched) explain(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, outbound.ErrLinkLocal) {
		return err
	}
	if cause := context.Cause(w.ctx); cause != nil {
		err = cause
	}
	return passing{err}
}
