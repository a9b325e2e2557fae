// Package api is Sluice's HTTP interface.
package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.uber.org/zap"

	"sluice/internal/catalog"
	"sluice/internal/service"
	"sluice/internal/table"
)

// API answers requests for one service.
type API struct {
	service *service.Service
	log     *zap.Logger
	mux     *http.ServeMux
	token   [sha256.Size]byte
	// closing ends the requests that would otherwise stay open.
	closing context.Context
	// uploads holds a place for each large upload that is being read.
	uploads chan struct{}
}

// handler answers a request, or returns the error to answer with.
type handler func(http.ResponseWriter, *http.Request) error

// New returns the API. Streams and waits end when closing does.
func New(closing context.Context, s *service.Service, log *zap.Logger) *API {
	a := &API{
		service: s, log: log, mux: http.NewServeMux(), token: sha256.Sum256([]byte(s.Token)),
		closing: closing, uploads: make(chan struct{}, largeUploads),
	}
	routes := map[string]handler{
		"GET /healthz":                                   a.health,
		"GET /readyz":                                    a.ready,
		"GET /metrics":                                   newMetrics(),
		"GET /v1/nats":                                   a.nats,
		"POST /v1/check":                                 a.check,
		"GET /v1/history":                                a.history,
		"GET /v1/tables/{table}/history":                 a.history,
		"DELETE /v1/tables/{table}":                      a.deleteTable,
		"POST /v1/apply":                                 a.apply,
		"GET /v1/definitions":                            a.definitions,
		"POST /v1/wait":                                  a.wait,
		"GET /v1/receipts/{id}":                          a.receipt,
		"GET /v1/events":                                 a.events,
		"GET /v1/tables":                                 a.tables,
		"GET /v1/tables/{table}":                         a.table,
		"GET /v1/tables/{table}/rows":                    a.rows,
		"GET /v1/tables/{table}/changes":                 a.changes,
		"GET /v1/tables/{table}/events":                  a.events,
		"POST /v1/views/{table}/run":                     a.onView(a.run),
		"POST /v1/views/{table}/verify":                  a.onView(a.verify),
		"POST /v1/views/{table}/preview":                 a.preview,
		"GET /v1/views/{table}/explain":                  a.onView(a.explain),
		"GET /v1/views/{table}/repeated-keys":            a.onView(a.repeatedKeys),
		"POST /v1/datasets/{table}/refresh":              a.onDataset(refresh),
		"POST /v1/datasets/{table}/batches":              a.onDataset(a.upload),
		"GET /v1/datasets/{table}/batches":               a.onDataset(listBatches),
		"GET /v1/datasets/{table}/batches/{id}/rows":     a.onDataset(batchRows),
		"GET /v1/datasets/{table}/batches/{id}/original": a.onDataset(original),
		"PUT /v1/datasets/{table}/batches/{id}/original": a.onDataset(fixOriginal),
		"POST /v1/datasets/{table}/webhook/rotate":       a.onDataset(rotateHook),
		"POST /v1/datasets/{table}/batches/release":      a.onDataset(onBatches(release)),
		"POST /v1/datasets/{table}/batches/reread":       a.onDataset(changeBatches((*service.Dataset).RereadBatches)),
		"POST /v1/datasets/{table}/batches/suspend":      a.onDataset(changeBatches((*service.Dataset).Suspend)),
		"POST /v1/datasets/{table}/batches/unsuspend":    a.onDataset(changeBatches((*service.Dataset).Unsuspend)),
		"POST /v1/datasets/{table}/batches/delete":       a.onDataset(changeBatches((*service.Dataset).Delete)),

		"POST /v1/datasets/{table}/retention/run":             a.onDataset(runRetention),
		"GET /v1/datasets/{table}/automations":                a.onDataset(automations),
		"POST /v1/datasets/{table}/automations/{kind}/pause":  a.onDataset(pause(true)),
		"POST /v1/datasets/{table}/automations/{kind}/resume": a.onDataset(pause(false)),

		"GET /v1/connectors":                        a.connectors,
		"POST /v1/connections/{connection}/test":    a.testConnection,
		"GET /v1/connections/{connection}/list":     a.listConnection,
		"POST /v1/connections/{connection}/preview": a.previewSource,
		"DELETE /v1/connections/{connection}":       a.deleteConnection,

		"PATCH /v1/datasets/{table}/columns":                  a.onDataset(changeColumns),
		"PUT /v1/datasets/{table}/cells/{row}/{column...}":    a.onDataset(editCell),
		"DELETE /v1/datasets/{table}/cells/{row}/{column...}": a.onDataset(editCell),
	}
	maps.Copy(routes, a.courierRoutes(catalog.KindSubscription))
	maps.Copy(routes, a.courierRoutes(catalog.KindExport))
	for pattern, h := range routes {
		a.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { a.fail(w, r, h(w, r)) })
	}
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if key, ok := strings.CutPrefix(r.URL.Path, "/hooks/"); ok {
		a.fail(w, r, a.hook(w, r, key))
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if !slices.Contains([]string{"/healthz", "/readyz", "/metrics"}, r.URL.Path) && !a.authorized(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		a.fail(w, r, problem(http.StatusUnauthorized, "send the admin token as Authorization: Bearer TOKEN"))
		return
	}
	if _, pattern := a.mux.Handler(r); pattern == "" {
		a.fail(w, r, a.noRoute(w, r))
		return
	}
	a.mux.ServeHTTP(w, r.WithContext(table.WithActor(r.Context(), "admin")))
}

func (a *API) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(given[:], a.token[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

func (a *API) noRoute(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		other := r.Clone(r.Context())
		other.Method = method
		if _, pattern := a.mux.Handler(other); pattern != "" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return problem(http.StatusNotFound, "there is no call at %.200q", r.URL.Path)
	}
	return wrongMethod(w, strings.Join(allowed, ", "))
}

func wrongMethod(w http.ResponseWriter, allowed string) error {
	w.Header().Set("Allow", allowed)
	return problem(http.StatusMethodNotAllowed, "this call takes %s", allowed)
}

// untilClosing returns the request's context, which also ends when the server is closing.
func (a *API) untilClosing(r *http.Request) (context.Context, func()) {
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(a.closing, cancel)
	return ctx, func() { stop(); cancel() }
}

func (a *API) health(w http.ResponseWriter, _ *http.Request) error {
	return answer(w, http.StatusOK, map[string]string{"status": "ok"})
}

func (a *API) ready(w http.ResponseWriter, r *http.Request) error {
	if a.service.Ready() != nil {
		return problem(http.StatusServiceUnavailable, "JetStream cannot be reached")
	}
	return a.health(w, r)
}

func answer(w http.ResponseWriter, status int, body any) error {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // only the connection can fail, and then there is nobody to tell
	return nil
}
