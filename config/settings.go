package config

import (
	"errors"
	"path/filepath"
	"strings"
)

// Settings are a server's: where it keeps things and what it may reach.
type Settings struct {
	Data       string
	Listen     string
	Apply      string
	NATS       string
	NATSListen string
	Store      string
	S3Endpoint string
	Files      string
	Token      string
}

// Check refuses settings that contradict each other.
func (s Settings) Check() error {
	switch {
	case s.Data == "":
		return errors.New("--data must name a folder")
	case s.NATS != "" && s.NATSListen != "":
		return errors.New("--nats-listen opens the embedded JetStream, so it cannot go with --nats")
	case s.Store != "" && !strings.HasPrefix(s.Store, "s3://"):
		return errors.New("--store must be s3://BUCKET/PREFIX; leave it out to keep the store in --data")
	case s.S3Endpoint != "" && s.Store == "":
		return errors.New("--s3-endpoint needs --store s3://BUCKET/PREFIX")
	}
	return nil
}

// FilesFolder returns the only folder that local file sources may read, or "" for none.
func (s Settings) FilesFolder() string {
	if s.Files == "" && s.Apply != "" {
		return filepath.Dir(s.Apply)
	}
	return s.Files
}
