package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestRetries(t *testing.T) {
	failure := `/ => 502 {"error":{"message":"try later"}}`
	play(t, nil, map[string]exchange{
		"5xx passes":    {"", []string{failure, "/ => 503 ", "/ => 429 ", "/ => [" + a + "]"}, a},
		"5xx stays":     {"", []string{failure, failure, failure, failure}, "error: …502 Bad Gateway: try later"},
		"4xx is final":  {"", []string{"/ => 400 " + strings.Repeat("é", 5000)}, "error: …400 Bad Request: " + strings.Repeat("é", 150) + "…"},
		"too long":      {"", []string{"/ => 429 Retry-After: 86400 | "}, "error: …wait of 24h…"},
		"cut short":     {"", []string{"/ => Content-Length: 99 | [" + b + "]", "/ => [" + a + "]"}, a},
		"a lasting 429": {"", strings.Split(strings.Repeat(",/ => 429 ", mostWaits)[1:], ","), "error: …rate_limit…"},
	})
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2020, 5, 1, 12, 0, 0, 0, time.UTC)
	at := func(d time.Duration) []string { return []string{now.Add(d).Format(http.TimeFormat)} }
	for wait, header := range map[time.Duration]http.Header{
		0: {"Retry-After": {"soon"}}, 7 * time.Second: {"Retry-After": {"7"}}, firstPause: {"Retry-After": at(-time.Hour)},
		time.Minute: {"Retry-After": at(time.Minute)}, time.Second: {"Retry-After": at(time.Hour + time.Second), "Date": at(time.Hour)},
	} {
		if got := retryAfter(header, now); got != wait {
			t.Errorf("%v: %s, want %s", header, got, wait)
		}
	}
}

func TestSilenceIsGivenUp(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			fmt.Fprint(w, "[")
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
	for _, resource := range []string{"head", "body"} {
		want(t, newProcess().read("timeout: 50ms, url: "+url, "resource: "+resource, nil), "error: …sent nothing for 50ms")
	}
}

func TestRateLimitIsShared(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") })
	p, began := newProcess(), time.Now()
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() { want(t, p.read("rate_limit: 20, url: "+url, "", nil), "") })
	}
	if group.Wait(); time.Since(began) < 240*time.Millisecond {
		t.Errorf("six requests took %s", time.Since(began))
	}
}

func TestCredentialsStayAtHome(t *testing.T) {
	var visits atomic.Int32
	away := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if visits.Add(1); strings.Contains(fmt.Sprint(r.URL, r.Header), "s3cr3t") || r.Header.Get("Authorization")+r.Header.Get("X-Shop") != "" {
			t.Errorf("the other server got %s with %v", r.URL, r.Header)
		}
		fmt.Fprintf(w, `[{"page":%q}]`, r.URL.Query().Get("page"))
	})
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("api_key") != "s3cr3t-1" || r.Header.Get("X-Shop") != "s3cr3t-2" || r.Header.Get("Authorization") == "" {
			t.Errorf("the service got %s with %v", r.URL, r.Header)
		}
		switch echo := away + "/?page=2&" + r.URL.RawQuery; r.URL.Path {
		case "/link":
			w.Header().Set("Link", "<"+echo+">; rel=next")
			fmt.Fprint(w, "[]")
		case "/redirect":
			http.Redirect(w, r, echo, http.StatusTemporaryRedirect)
		case "/moved":
			http.Redirect(w, r, "/link", http.StatusFound)
		case "/path":
			http.Redirect(w, r, away+"/s3cr3t-1", http.StatusFound)
		default:
			http.Error(w, fmt.Sprint(strings.Repeat(".", 280), r.URL, r.Header), http.StatusBadRequest)
		}
	})
	for _, credentials := range []string{"token: s3cr3t-3", "username: u, password: s3cr3t-3"} {
		read := func(source string) string {
			return newProcess().read("headers: {X-Shop: s3cr3t-2}, url: "+home+", "+credentials, "params: {api_key: s3cr3t-1}, "+source, nil)
		}
		for _, resource := range []string{"link", "redirect", "moved"} {
			want(t, read("resource: "+resource), `{"page":"2"}`)
		}
		want(t, read("resource: path"), "error: …with a secret in the address")
		want(t, read("resource: redirect, body: {}"), "error: …body is not sent there")
		want(t, read("resource: echo"), "error: …400…api_key=***…")
	}
	if visits.Load() != 6 {
		t.Errorf("the other server had %d requests", visits.Load())
	}
}

func TestSameOrigin(t *testing.T) {
	for pair, same := range map[string]bool{
		"https://a.test https://A.test:443/x": true, "http://a.test https://a.test": true,
		"https://a.test http://a.test": false, "https://a.test http://a.test:443": false, "https://a.test https://a.test:8443": false,
		"https://a.test https://b.a.test": false, "https://a.test https://a.test@b.test": false,
	} {
		from, to, _ := strings.Cut(pair, " ")
		home, _ := url.Parse(from)
		if other, _ := url.Parse(to); sameOrigin(home, other) != same {
			t.Errorf("%s: want %t", pair, same)
		}
	}
}
