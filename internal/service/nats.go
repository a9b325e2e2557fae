package service

import (
	"sluice/internal/bus"
	"sluice/internal/wire"
)

// NATS says how subscribers reach the events of the embedded JetStream.
func (s *Service) NATS() (wire.NATS, error) {
	address := s.bus.Addr()
	if address == "" && s.settings.NATS != "" {
		return wire.NATS{}, NotFound("the events are on the NATS server given by --nats, which has credentials of its own")
	} else if address == "" {
		return wire.NATS{}, NotFound("JetStream has no socket; start the server with --nats-listen ADDR")
	}
	scheme := "nats://"
	if s.TLS != nil {
		scheme = "tls://"
	}
	return wire.NATS{URL: scheme + address, Token: bus.SubscriberToken(s.Token), Stream: bus.EventsStream}, nil
}
