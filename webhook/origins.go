package webhook

import (
	"net/http"
	"slices"
	"strings"
)

// Methods are those that a hook takes.
const Methods = "GET, HEAD, POST, OPTIONS"

// allowOrigin sets the CORS headers, or turns away a page of another origin. Merely leaving the
// headers out would hide the answer from that page and still add its row.
func (s *settings) allowOrigin(answer http.Header, r *http.Request) error {
	answer.Set("Vary", "Origin")
	origin := first(r.Header, "Origin")
	if origin == "" {
		return nil
	}
	if !slices.ContainsFunc(s.Origins, func(allowed string) bool { return matchesOrigin(allowed, origin) }) {
		return &Rejection{http.StatusForbidden, "this origin is not among the webhook's origins"}
	}
	answer.Set("Access-Control-Allow-Origin", origin)
	// A hook reads no cookies, but sendBeacon insists on being allowed to send them.
	answer.Set("Access-Control-Allow-Credentials", "true")
	answer.Set("Access-Control-Expose-Headers", "Retry-After")
	if r.Method == http.MethodOptions {
		answer.Set("Access-Control-Allow-Methods", Methods)
		answer.Set("Access-Control-Max-Age", "7200")
		if asked := r.Header["Access-Control-Request-Headers"]; asked != nil {
			answer["Access-Control-Allow-Headers"] = asked
		}
	}
	return nil
}

func matchesOrigin(allowed, origin string) bool {
	if before, after, wild := strings.Cut(allowed, "*"); wild {
		return strings.HasPrefix(origin, before) && strings.HasSuffix(origin, after)
	}
	return origin == allowed
}
