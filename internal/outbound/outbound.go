// Package outbound makes the connections that definitions call for.
package outbound

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"
)

// ErrLinkLocal refuses the addresses at which clouds hand out a machine's own credentials.
var ErrLinkLocal = errors.New("link-local and cloud metadata addresses are not allowed")

// metadata has those of such addresses that are not link-local: AWS's over IPv6, Google's, and Alibaba's.
var metadata = []netip.Addr{netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("fd20:ce::254"), netip.MustParseAddr("100.100.100.200")}

// Allowed reports whether Sluice may connect to an address.
func Allowed(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return !address.IsLinkLocalUnicast() && !address.IsLinkLocalMulticast() && !slices.Contains(metadata, address)
}

// Dialer judges each address after the name is resolved, so a name cannot hide one.
var Dialer = &net.Dialer{
	Timeout: 15 * time.Second,
	ControlContext: func(_ context.Context, _, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err == nil && !Allowed(to.Addr()) {
			return ErrLinkLocal
		}
		return nil
	},
}

type proxyFunc = func(*http.Request) (*url.URL, error)

// checked judges the target of a call through a proxy, where Dialer sees only the proxy's address.
func checked(proxy proxyFunc) proxyFunc {
	return func(r *http.Request) (*url.URL, error) {
		through, err := proxy(r)
		if through != nil {
			addresses, _ := net.DefaultResolver.LookupNetIP(r.Context(), "ip", r.URL.Hostname()) // it may be a name that only the proxy knows
			if slices.ContainsFunc(addresses, func(address netip.Addr) bool { return !Allowed(address) }) {
				return nil, ErrLinkLocal
			}
		}
		return through, err
	}
}

// Transport is for all HTTP calls. It limits no wait for a body: callers do.
var Transport = &http.Transport{
	Proxy: checked(http.ProxyFromEnvironment), DialContext: Dialer.DialContext, ForceAttemptHTTP2: true,
	MaxIdleConnsPerHost: 16, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 15 * time.Second, ResponseHeaderTimeout: 5 * time.Minute,
}
