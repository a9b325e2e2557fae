package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"sluice/config"
	"sluice/internal/api"
	"sluice/internal/service"
)

// landingTime is how long a server that is stopping goes on landing what it has accepted.
const landingTime = 3 * time.Second

func newServeCommand() *cobra.Command {
	var settings config.Settings
	var memory string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: "Run the server. With no flags, JetStream runs in the process and the store is a folder in --data.\n" +
			"The admin token is SLUICE_TOKEN, or else it is made at first start and kept in --data.",
		Args: argumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := settings.SetMemory(memory); err != nil {
				return err
			}
			debug.SetMemoryLimit(int64(settings.Memory) * 9 / 10)
			settings.Token = os.Getenv("SLUICE_TOKEN")
			return serve(cmd.Context(), settings, cmd.ErrOrStderr(), func(url string, s *service.Service) {
				_, _ = io.WriteString(cmd.OutOrStdout(), welcome(url, settings, len(s.Tables())))
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&settings.Data, "data", "./sluice-data", "the folder for local state")
	flags.StringVar(&settings.Listen, "listen", "127.0.0.1:8470", "the address for the API and webhooks")
	flags.StringVar(&settings.Apply, "apply", "", "a file of definitions to apply at start")
	flags.StringVar(&settings.NATS, "nats", "", "the URL of an outside NATS server with JetStream")
	flags.StringVar(&settings.NATSListen, "nats-listen", "", "an address where subscribers reach the embedded JetStream; \"sluice nats\" prints their token")
	flags.StringVar(&settings.Store, "store", "", "s3://BUCKET/PREFIX; keys come from the AWS_* variables")
	flags.StringVar(&settings.S3Endpoint, "s3-endpoint", "", "the URL of an S3 service other than AWS")
	flags.StringVar(&settings.Files, "files", "", "the only folder that local file sources may read; by default that of --apply")
	flags.DurationVar(&settings.Grace, "grace", config.DefaultGrace, "how long replaced files stay for readers")
	flags.DurationVar(&settings.KeepChanges, "keep-changes", config.DefaultKeepChanges, "how far back a change feed reaches")
	flags.StringVar(&memory, "memory", "", "how much memory to stay within, such as 512MB; by default half of the machine's or the container's")
	return cmd
}

// serve runs a server until ctx ends. It calls ready just before it answers the first request.
func serve(ctx context.Context, settings config.Settings, stderr io.Writer, ready func(url string, s *service.Service)) error {
	log := newLogger(stderr)
	s, err := service.Open(ctx, settings, log)
	if err != nil {
		return err
	}
	defer func() {
		landing, cancel := context.WithTimeout(context.WithoutCancel(ctx), landingTime)
		defer cancel()
		s.Close(landing)
	}()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer func() { _ = listener.Close() }()
	if settings.Apply != "" {
		if err := applyAtStart(ctx, s, settings.Apply, log); err != nil {
			return err
		}
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		log.Warn("listening beyond this machine without TLS; put a proxy with TLS in front")
	}
	ready("http://"+listener.Addr().String(), s)
	return api.Serve(ctx, listener, s, log)
}

func applyAtStart(ctx context.Context, s *service.Service, file string, log *zap.Logger) error {
	document, err := readDocument(file, os.Stdin)
	if err != nil {
		return err
	}
	applied, err := s.Apply(ctx, document, false)
	if err != nil {
		return prefixLines(file, err.Error())
	}
	for _, warning := range applied.Warnings {
		log.Warn(warning)
	}
	return nil
}

func newLogger(w io.Writer) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339TimeEncoder
	core := zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.Lock(zapcore.AddSync(w)), zap.InfoLevel)
	// An outage fails every request alike, so repeated lines are thinned out.
	return zap.New(zapcore.NewSamplerWithOptions(core, time.Second, 10, 1000))
}

func welcome(url string, settings config.Settings, tables int) string {
	token, store := "SLUICE_TOKEN", settings.Store
	if settings.Token == "" {
		token = filepath.Join(settings.Data, "token")
	}
	if store == "" {
		store = filepath.Join(settings.Data, "store")
	}
	next := "sluice status"
	if tables == 0 {
		next = "sluice apply FILE   (`sluice demo` shows an example)"
	}
	return fmt.Sprintf("Sluice is ready at %s\n  token: %s\n  store: %s\n  next:  %s\n", url, token, store, next)
}
