package main

import (
	"fmt"
	"io"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// newLogger takes an empty format for text on a terminal, and JSON elsewhere.
func newLogger(w io.Writer, format, level string) (*zap.Logger, error) {
	least, err := zapcore.ParseLevel(level)
	if err != nil {
		return nil, fmt.Errorf("--log-level must be info, warn or error, not %.40q", level)
	}
	encoding := zap.NewProductionEncoderConfig()
	encoding.TimeKey, encoding.EncodeTime = "time", zapcore.RFC3339NanoTimeEncoder
	encoder := zapcore.NewJSONEncoder(encoding)
	switch {
	case format == "text", format == "" && isTerminal(w):
		encoding.EncodeTime = zapcore.RFC3339TimeEncoder
		encoder = zapcore.NewConsoleEncoder(encoding)
	case format != "json" && format != "":
		return nil, fmt.Errorf("--log-format must be text or json, not %.40q", format)
	}
	// An outage fails every request alike, so repeated lines are thinned out.
	return zap.New(zapcore.NewSamplerWithOptions(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(w)), least), time.Second, 10, 1000)), nil
}
