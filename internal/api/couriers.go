package api

import (
	"net/http"

	"sluice/internal/catalog"
	"sluice/internal/service"
	"sluice/internal/wire"
)

// courierRoutes returns the calls on subscriptions, or on exports.
func (a *API) courierRoutes(kind string) []route {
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
	table := func(r *http.Request) string {
		if c, err := a.service.Courier(r.Context(), kind, r.PathValue("name")); err == nil {
			return c.Name
		}
		return "" // the handler says why
	}
	act := func(action, summary string, home bool, do func(*http.Request, *service.Courier) error, query ...parameter) route {
		return route{
			pattern: "POST " + one + "/" + action, summary: summary, role: editor, home: home, table: table, handle: then(do), query: query, gives: jsonOf[wire.Delivery](),
		}
	}
	return []route{
		{
			pattern: "GET /v1/" + kind + "s", summary: "Lists the " + kind + "s", role: viewer, gives: jsonOf[wire.Deliveries](),
			handle: func(w http.ResponseWriter, r *http.Request) error { return a.deliveries(w, r, kind) },
		},
		{
			pattern: "GET " + one, summary: "Says how far the " + kind + " is", role: viewer, gives: jsonOf[wire.Delivery](),
			handle: then(func(*http.Request, *service.Courier) error { return nil }),
		},
		act("run", "Delivers now", true, a.deliverNow),
		act("pause", "Pauses the "+kind, false, func(r *http.Request, c *service.Courier) error { return c.Pause(r.Context(), true) }),
		act("resume", "Resumes the "+kind, false, func(r *http.Request, c *service.Courier) error { return c.Pause(r.Context(), false) }),
		act("replay", "Delivers again", true, func(r *http.Request, c *service.Courier) error { return replay(r, c, kind) },
			parameter{"from", "integer", "the version after which a subscription starts again; by default it gets a snapshot"}),
		{
			pattern: "DELETE " + one, summary: "Deletes the " + kind, role: admin, gives: jsonOf[wire.Applied](),
			handle: func(w http.ResponseWriter, r *http.Request) error { return a.deleteCourier(w, r, kind) },
		},
	}
}

func replay(r *http.Request, c *service.Courier, kind string) error {
	from, err := number(r, "from", -1, 0, c.Table.Head().Version)
	if err != nil {
		return err
	} else if from >= 0 && kind == catalog.KindExport {
		return problem(http.StatusBadRequest, "an export is always written anew as a whole; leave out from")
	}
	return tooOld(c.Replay(r.Context(), from), c.Name)
}

func (a *API) deleteCourier(w http.ResponseWriter, r *http.Request, kind string) error {
	c, err := a.service.Courier(r.Context(), kind, r.PathValue("name"))
	if err != nil {
		return err
	}
	applied, err := c.Delete(r.Context())
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, applied)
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
