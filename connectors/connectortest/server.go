// Package connectortest has the contract that every connector passes, and a Sluice to try one in.
package connectortest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"

	"sluice/config"
	"sluice/internal/api"
	"sluice/internal/client"
	"sluice/internal/service"
	"sluice/internal/wire"
)

// Server is a Sluice in the test's process, and a client of its API.
type Server struct {
	*client.Client
	T        *testing.T
	Settings config.Settings
	log      *zaptest.Buffer
	logging  zapcore.WriteSyncer
	stop     func()
}

// Start starts a server, whose --files folder is a new one.
func Start(t *testing.T) *Server {
	s := &Server{T: t, log: &zaptest.Buffer{}, Settings: config.Settings{
		Data: t.TempDir(), Files: t.TempDir(), Memory: 1 << 30, Grace: config.DefaultGrace, KeepChanges: config.DefaultKeepChanges,
	}}
	s.logging, s.stop = zapcore.Lock(s.log), func() {}
	s.Restart()
	t.Cleanup(func() { s.stop() })
	return s
}

// Restart stops the server and starts it again on its Settings.
func (s *Server) Restart() {
	s.stop()
	log := zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewProductionEncoderConfig()), s.logging, zap.DebugLevel))
	running, err := service.Open(context.Background(), s.Settings, log)
	s.Must(err)
	ctx, cancel := context.WithCancel(context.Background())
	front := httptest.NewServer(api.New(ctx, running, log))
	s.stop = func() {
		cancel()
		front.Close()
		running.Close(ctx)
	}
	s.Client, err = client.New(front.URL, running.Token)
	s.Must(err)
}

// Log restarts the server, and returns all that it had logged.
func (s *Server) Log() string {
	s.stop()
	s.stop = func() {}
	defer s.Restart()
	return s.log.String()
}

// Must ends the test at an error.
func (s *Server) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Define applies a document, made as by Sprintf, and returns its warnings as one text.
func (s *Server) Define(format string, args ...any) string {
	s.T.Helper()
	applied, err := s.Apply(s.T.Context(), fmt.Appendf(nil, format, args...), false)
	s.Must(err)
	return strings.Join(applied.Warnings, "\n")
}

// Pull refreshes a dataset.
func (s *Server) Pull(dataset string) []wire.Batch {
	s.T.Helper()
	batches, err := s.Refresh(s.T.Context(), dataset, false)
	s.Must(err)
	return batches
}

// PullFails refreshes a dataset, wants 502 and no change, and returns the cause, which the dataset must show.
func (s *Server) PullFails(dataset string) string {
	s.T.Helper()
	before := s.Describe(dataset)
	_, err := s.Refresh(s.T.Context(), dataset, false)
	p, ok := errors.AsType[*wire.Problem](err)
	if !ok || p.Status != 502 {
		s.T.Fatalf("the pull gave %v, not 502", err)
	}
	if after := s.Describe(dataset); after.Version != before.Version || after.Error == "" {
		s.T.Fatalf("after a failed pull the version is %d, not %d, and the error %q", after.Version, before.Version, after.Error)
	}
	return p.Detail
}

// Describe returns a table's description.
func (s *Server) Describe(table string) wire.Table {
	s.T.Helper()
	described, err := s.Table(s.T.Context(), table)
	s.Must(err)
	return described
}

// All returns a table's rows in order, with each value as its JSON.
func (s *Server) All(table string) (rows []map[string]json.RawMessage) {
	s.T.Helper()
	var text bytes.Buffer
	s.Must(s.CopyRows(s.T.Context(), &text, table, "ndjson", client.RowOptions{}))
	for line := range bytes.Lines(text.Bytes()) {
		var row map[string]json.RawMessage
		s.Must(json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	return rows
}
