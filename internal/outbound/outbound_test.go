package outbound

import (
	"net/netip"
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
