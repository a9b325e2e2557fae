package rest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// CheckPath refuses a path that would not lie under a connection's URL.
func CheckPath(setting, path string) error {
	path, _, _ = strings.Cut(path, "?")
	plain, err := url.PathUnescape(path)
	switch {
	case strings.Contains(path, "://") || strings.HasPrefix(path, "//"):
		return fmt.Errorf("%s: write a path under the connection's url, with no host", setting)
	case err != nil:
		return fmt.Errorf("%s: write a %% that stands for itself as %%25", setting)
	case slices.Contains(strings.Split(strings.ReplaceAll(plain, `\`, "/"), "/"), ".."):
		return fmt.Errorf(`%s: it must stay under the connection's url; write it without ".."`, setting)
	}
	return nil
}

// Address returns the URL of a path under the connection's. What that has as a query is kept as it
// was written, since it may be signed, unless params has the same name.
func (c *Caller) Address(path string, params map[string]string) (*url.URL, error) {
	if err := CheckPath("path", path); err != nil {
		return nil, err
	}
	u := *c.home
	path, query, _ := strings.Cut(path, "?")
	if path != "" {
		parts := strings.Split(strings.TrimPrefix(path, "/"), "/")
		for i, part := range parts {
			parts[i] = strings.NewReplacer(" ", "%20", "#", "%23").Replace(part)
		}
		u.RawPath = strings.TrimSuffix(u.EscapedPath(), "/") + "/" + strings.Join(parts, "/")
		u.Path, _ = url.PathUnescape(u.RawPath)
	}
	u.RawQuery += "&" + query
	dropParams(&u, func(name, _ string) bool { _, given := params[name]; return given })
	for _, name := range slices.Sorted(maps.Keys(params)) {
		addParam(&u, name, params[name])
	}
	return &u, nil
}

func addParam(u *url.URL, name, value string) {
	pair := strings.ReplaceAll(url.QueryEscape(name)+"="+url.QueryEscape(value), "+", "%20")
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+pair, "&")
}

func dropParams(u *url.URL, drop func(name, value string) bool) {
	u.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		value, _ = url.QueryUnescape(value)
		return pair == "" || drop(name, value)
	}), "&")
}

// sameOrigin reports whether what is meant for home may go to u: the same scheme, host and port, or
// the step up from http to https on their usual ports.
func sameOrigin(home, u *url.URL) bool {
	origin := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	from, to := origin(home), origin(u)
	return strings.EqualFold(home.Hostname(), u.Hostname()) && (from == to || from == "http:80" && to == "https:443")
}

func (c *Caller) isSecret(text string) bool { return c.env.Secrets.Scrub(text) != text }

// follow resolves a link or redirect that came from an address. At home it gets the secret parameters
// of first, if it lacks them. Elsewhere it loses any secret that the service wrote into it.
func (c *Caller) follow(first, from *url.URL, link string) (*url.URL, error) {
	u, err := from.Parse(strings.TrimSpace(link))
	if err != nil || !isWeb(u) {
		return nil, errors.New("the service points to something that is no http or https address")
	}
	u.User, u.Fragment, u.RawQuery = nil, "", strings.ReplaceAll(u.RawQuery, " ", "%20")
	if sameOrigin(c.home, u) {
		has := u.Query()
		for name, values := range first.Query() {
			if sameOrigin(c.home, from) && !has.Has(name) && c.isCredential(name, values[0]) {
				addParam(u, name, values[0])
			}
		}
		return u, nil
	}
	dropParams(u, c.isCredential)
	if c.isSecret(u.Host) || c.isSecret(u.Path) || c.isSecret(u.RawQuery) {
		return nil, fmt.Errorf("the service points to another host, %s, with a secret in the address", u.Host)
	}
	return u, nil
}

// isCredential reports whether a parameter holds a secret. If the whole URL is one, so is its query.
func (c *Caller) isCredential(name, value string) bool {
	return c.isSecret(value) || c.SecretURL() && slices.Contains(c.home.Query()[name], value)
}

// SecretURL reports whether the connection's URL is a secret from end to end.
func (c *Caller) SecretURL() bool {
	return !strings.Contains(c.env.Secrets.Scrub(c.connection.URL), "://")
}
