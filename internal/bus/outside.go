package bus

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

func connectOutside(opts Options, log *zap.Logger) (*nats.Conn, error) {
	hosts, err := hostsOf(opts.URL)
	if err != nil {
		return nil, err
	}
	// A server that hangs is left for another within some six seconds.
	options := append(clientOptions(log.With(zap.String("nats", hosts))), nats.PingInterval(2*time.Second), nats.FlusherTimeout(giveUpAfter))
	if opts.Creds != "" {
		options = append(options, nats.UserCredentials(opts.Creds))
	}
	if opts.CA != "" {
		options = append(options, nats.RootCAs(opts.CA))
	}
	if opts.Cert != "" {
		options = append(options, nats.ClientCert(opts.Cert, opts.Key))
	}
	conn, err := nats.Connect(opts.URL, options...)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w: %w", hosts, ErrUnavailable, err)
	}
	return conn, nil
}

func clientOptions(log *zap.Logger) []nats.Option {
	return []nats.Option{
		nats.Name("sluice"),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250 * time.Millisecond),
		// A buffered message would arrive after its sender was told that it failed.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the connection to nats", zap.Error(err)) }),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("reconnected to nats") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("nats reported an error", zap.Error(err))
		}),
	}
}

// hostsOf gives the part of a URL list that is safe to print. It refuses a URL
// that nats.go would quote in an error, or whose password it would take for a host.
func hostsOf(urls string) (string, error) {
	var hosts []string
	for i, raw := range strings.Split(urls, ",") {
		raw = strings.TrimSpace(raw)
		hasScheme := strings.Contains(raw, "://")
		if !hasScheme {
			raw = "nats://" + raw
		}
		u, err := url.Parse(raw)
		if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") ||
			i > 0 && !hasScheme && u.User != nil {
			return "", errors.New("invalid nats url: write it as nats://user:password@host:port, and percent-encode the password")
		}
		hosts = append(hosts, u.Host)
	}
	return strings.Join(hosts, ","), nil
}
