package outbound

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"testing"
)

func TestAllowed(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1": true, "10.1.2.3": true, "2001:db8::1": true, "169.253.255.255": true,
		"169.254.0.7": false, "::ffff:169.254.0.7": false, "fe80::1%eth0": false, "fd00:ec2::254": false,
	} {
		if got := Allowed(netip.MustParseAddr(address)); got != want {
			t.Errorf("%s: %t", address, got)
		}
	}
}

// Both rules are only asked: nothing is dialled.
func TestDialerAndProxyGoByTheRule(t *testing.T) {
	proxy := checked(http.ProxyURL(&url.URL{Scheme: "http", Host: "127.0.0.1:1"}))
	for address, want := range map[string]error{"127.0.0.1:80": nil, "169.254.0.7:80": ErrLinkLocal, "[fe80::1]:80": ErrLinkLocal} {
		if err := Dialer.ControlContext(t.Context(), "tcp", address, nil); !errors.Is(err, want) {
			t.Errorf("to %s: %v", address, err)
		}
		if _, err := proxy(&http.Request{URL: &url.URL{Host: address}}); !errors.Is(err, want) {
			t.Errorf("through a proxy to %s: %v", address, err)
		}
	}
}
