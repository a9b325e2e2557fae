package api

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"

	"sluice/internal/service"
)

// drainTime is how long requests under way may take to finish at shutdown.
const drainTime = 5 * time.Second

// Serve answers requests until ctx ends, and then lets those under way finish.
func Serve(ctx context.Context, listener net.Listener, s *service.Service, log *zap.Logger) error {
	server := &http.Server{
		Handler: New(ctx, s, log), ErrorLog: zap.NewStdLog(log),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: ReadTimeout, MaxHeaderBytes: 256 << 10,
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
