package api

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sluice/internal/access"
)

const hookPattern = "/hooks/{key}"

// requests counts them by call, and by the status of those that failed.
type requests struct {
	all      *prometheus.CounterVec
	accepted prometheus.Counter
}

func newRequests(registry prometheus.Registerer) requests {
	all := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_requests_total", Help: "HTTP requests, by their result: ok, or the status of the error.",
	}, []string{"call", "result"})
	return requests{all, all.WithLabelValues(hookPattern, "ok")}
}

func (c requests) count(pattern string, err error) {
	switch {
	case err != nil:
		c.all.WithLabelValues(pattern, strconv.Itoa(explain(err).Status)).Inc()
	case pattern == hookPattern:
		c.accepted.Inc()
	default:
		c.all.WithLabelValues(pattern, "ok").Inc()
	}
}

func (a *API) metrics(w http.ResponseWriter, r *http.Request) error {
	var grant *access.Grant
	if r.Header.Get("Authorization") != "" {
		pass, err := a.admit(w, r)
		if err != nil {
			return err
		}
		grant = &pass.Grant
	}
	promhttp.HandlerFor(prometheus.Gatherers{a.service.Registry(), a.service.Gauges(r.Context(), grant)}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	return nil
}
