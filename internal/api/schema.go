package api

import (
	"net/http"

	"sluice/internal/schema"
)

func (a *API) definitionsSchema(w http.ResponseWriter, _ *http.Request) error {
	return answer(w, http.StatusOK, schema.Definitions(a.service.Connectors()))
}
