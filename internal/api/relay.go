package api

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"

	"sluice/internal/access"
	"sluice/internal/service"
)

// maxRelayed is no less than the limit of any body that a home answers.
const maxRelayed = 16 << 20

// atHome has the table's home answer a call that has been permitted.
func (a *API) atHome(w http.ResponseWriter, r *http.Request, to route) error {
	name := r.PathValue("table")
	if to.table != nil {
		name = to.table(r)
	}
	answer, err := a.service.Relay(r.Context(), name, func() (service.Relayed, error) {
		call := service.Relayed{Grant: access.Of(r.Context()), Method: r.Method, Target: r.URL.RequestURI()}
		body, err := limitedBody(w, r, maxRelayed)
		if err == nil {
			call.Body, err = io.ReadAll(body)
		}
		return call, err
	})
	if err != nil {
		return err
	} else if answer == nil {
		return to.handle(w, r)
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body)
	return nil
}

func (a *API) answerRelayed(ctx context.Context, call service.Relayed) *service.Answer {
	w := recorder{&service.Answer{Status: http.StatusOK, Header: http.Header{}}}
	r, err := http.NewRequestWithContext(onBehalf(ctx, call.Grant), call.Method, call.Target, bytes.NewReader(call.Body))
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
	} else {
		a.relayed.ServeHTTP(w, r)
	}
	return w.answer
}

type recorder struct{ answer *service.Answer }

func (r recorder) Header() http.Header    { return r.answer.Header }
func (r recorder) WriteHeader(status int) { r.answer.Status = status }

func (r recorder) Write(data []byte) (int, error) {
	r.answer.Body = append(r.answer.Body, data...)
	return len(data), nil
}
