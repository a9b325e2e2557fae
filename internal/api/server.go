package api

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"

	"sluice/internal/service"
)

const (
	// drainTime is how long requests under way may take to finish at shutdown.
	drainTime = 5 * time.Second
	// ReadTimeout is how long a request may take to arrive, an upload or an answer may pause, and a connection may stay idle.
	ReadTimeout = 2 * time.Minute
)

// Serve answers requests until ctx ends, and then lets those under way finish.
func Serve(ctx context.Context, listener net.Listener, s *service.Service, log *zap.Logger) error {
	server := &http.Server{
		Handler: New(ctx, s, log), ErrorLog: zap.NewStdLog(log),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: ReadTimeout, MaxHeaderBytes: 256 << 10,
	}
	if s.TLS != nil {
		listener = tls.NewListener(listener, s.TLS)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(draining); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
