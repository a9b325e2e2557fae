package service

import (
	"crypto/tls"
	"fmt"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"
)

// renewingTLS serves the certificate in a file, and takes up a new one when the file changes.
func renewingTLS(certFile, keyFile string, log *zap.Logger) (*tls.Config, error) {
	var mu sync.Mutex
	var current *tls.Certificate
	var written time.Time
	load := func() (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		info, err := os.Stat(certFile)
		if err != nil || info.ModTime().Equal(written) {
			return current, err
		}
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err == nil {
			current, written = &pair, info.ModTime()
		}
		return current, err
	}
	if _, err := load(); err != nil {
		return nil, fmt.Errorf("read --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := load()
		if err != nil {
			log.Warn("cannot read the new certificate; the old one stays", zap.Error(err))
		}
		return certificate, nil
	}}, nil
}
