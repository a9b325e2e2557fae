package api

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"sluice/internal/dataset"
	"sluice/internal/service"
	"sluice/webhook"
)

var jsonContent = []string{"application/json"}

func (a *API) hook(w http.ResponseWriter, r *http.Request, key string) error {
	hook := a.service.Hook(r.Context(), key)
	if hook == nil {
		return problem(http.StatusNotFound, "there is no webhook at this URL")
	} else if !a.service.Receives() {
		w.Header().Set("Connection", "close") // so that a balancer may pick another
		return &webhook.Rejection{Status: http.StatusServiceUnavailable, Reason: "this process is not a receiver; send the request to one that is"}
	}
	result, err := hook.Receive(w, r, requestBody{r.Body})
	if err != nil {
		if refusal, ok := errors.AsType[*dataset.Refusal](err); ok {
			return problem(http.StatusBadRequest, "%s", refusal.Reason)
		}
		return err
	}
	if result.Status != http.StatusAccepted {
		// The text may be the sender's own, so no browser must take it for a page or a script.
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(result.Status)
		_, _ = io.WriteString(w, result.Text)
		return nil
	}
	w.Header()["Content-Type"] = jsonContent
	w.WriteHeader(http.StatusAccepted)
	body := append(make([]byte, 0, 96), `{"receipt":"`...)
	_, _ = w.Write(append(result.Receipt.AppendTo(body), "\"}\n"...))
	return nil
}

func (a *API) receipt(w http.ResponseWriter, r *http.Request) error {
	receipt, err := a.service.Receipt(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, receipt)
}

func rotateHook(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
	text := cmp.Or(r.URL.Query().Get("keep"), "0")
	keep, err := time.ParseDuration(text)
	if err != nil || keep < 0 {
		return problem(http.StatusBadRequest, "keep must be a duration such as 30m or 72h, not %.40q", text)
	}
	hook, err := d.RotateHook(r.Context(), keep, origin(r))
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, hook)
}

// fixOriginal replaces the bytes of a held batch.
func fixOriginal(w http.ResponseWriter, r *http.Request, d *service.Dataset) error {
	id, err := batchID(r.PathValue("id"))
	if err != nil {
		return err
	}
	body, err := limitedBody(w, r, maxUpload)
	if err != nil {
		return err
	}
	b, err := d.FixOriginal(r.Context(), id, &patientReader{body: body, connection: http.NewResponseController(w)})
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, describeBatch(b))
}
