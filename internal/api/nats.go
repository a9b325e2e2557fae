package api

import "net/http"

func (a *API) nats(w http.ResponseWriter, _ *http.Request) error {
	access, err := a.service.NATS()
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-store")
	return answer(w, http.StatusOK, access)
}
