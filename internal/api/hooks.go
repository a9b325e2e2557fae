package api

import (
	"errors"
	"net/http"

	"sluice/internal/dataset"
)

var jsonContent = []string{"application/json"}

func (a *API) hook(w http.ResponseWriter, r *http.Request, key string) error {
	hook := a.service.Hook(r.Context(), key)
	if hook == nil {
		return problem(http.StatusNotFound, "there is no webhook at this URL")
	}
	if r.Method != http.MethodPost {
		return wrongMethod(w, http.MethodPost)
	}
	receipt, err := hook.Receive(r, requestBody{r.Body})
	if err != nil {
		if refusal, ok := errors.AsType[*dataset.Refusal](err); ok {
			return problem(http.StatusBadRequest, "%s", refusal.Reason)
		}
		return err
	}
	w.Header()["Content-Type"] = jsonContent
	w.WriteHeader(http.StatusAccepted)
	body := append(make([]byte, 0, 96), `{"receipt":"`...)
	_, _ = w.Write(append(receipt.AppendTo(body), "\"}\n"...))
	return nil
}

func (a *API) receipt(w http.ResponseWriter, r *http.Request) error {
	receipt, err := a.service.Receipt(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, receipt)
}
