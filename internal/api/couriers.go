package api

import (
	"net/http"

	"sluice/internal/catalog"
	"sluice/internal/service"
	"sluice/internal/wire"
)

// courierRoutes returns the calls on subscriptions, or on exports.
func (a *API) courierRoutes(kind string) map[string]handler {
	one := "/v1/" + kind + "s/{name}"
	// then answers with how it stands afterwards.
	then := func(do func(*http.Request, *service.Courier) error) handler {
		return func(w http.ResponseWriter, r *http.Request) error {
			c, err := a.service.Courier(r.Context(), kind, r.PathValue("name"))
			if err == nil {
				err = do(r, c)
			}
			if err == nil {
				c, err = a.service.Courier(r.Context(), kind, r.PathValue("name"))
			}
			if err != nil {
				return err
			}
			described, err := c.Describe(r.Context())
			if err != nil {
				return err
			}
			return answer(w, http.StatusOK, described)
		}
	}
	return map[string]handler{
		"GET /v1/" + kind + "s":   func(w http.ResponseWriter, r *http.Request) error { return a.deliveries(w, r, kind) },
		"GET " + one:              then(func(*http.Request, *service.Courier) error { return nil }),
		"POST " + one + "/run":    then(a.deliverNow),
		"POST " + one + "/pause":  then(func(r *http.Request, c *service.Courier) error { return c.Pause(r.Context(), true) }),
		"POST " + one + "/resume": then(func(r *http.Request, c *service.Courier) error { return c.Pause(r.Context(), false) }),
		"POST " + one + "/replay": then(func(r *http.Request, c *service.Courier) error {
			from, err := number(r, "from", -1, 0, c.Table.Head().Version)
			if err != nil {
				return err
			} else if from >= 0 && kind == catalog.KindExport {
				return problem(http.StatusBadRequest, "an export is always written anew as a whole; leave out from")
			}
			return tooOld(c.Replay(r.Context(), from), c.Name)
		}),
		"DELETE " + one: func(w http.ResponseWriter, r *http.Request) error {
			c, err := a.service.Courier(r.Context(), kind, r.PathValue("name"))
			if err != nil {
				return err
			}
			applied, err := c.Delete(r.Context())
			if err != nil {
				return err
			}
			return answer(w, http.StatusOK, applied)
		},
	}
}

func (a *API) deliverNow(r *http.Request, c *service.Courier) error {
	ctx, done := a.untilClosing(r)
	defer done()
	return c.Deliver(ctx)
}

func (a *API) deliveries(w http.ResponseWriter, r *http.Request, kind string) error {
	all, err := a.service.Deliveries(r.Context(), kind)
	if err != nil {
		return err
	} else if kind == catalog.KindExport {
		return answer(w, http.StatusOK, wire.Deliveries{Exports: all})
	}
	return answer(w, http.StatusOK, wire.Deliveries{Subscriptions: all})
}
