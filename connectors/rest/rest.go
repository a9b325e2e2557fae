// Package rest reads JSON from HTTP services. It is the rest connector, and the engine of those for
// particular services: each of them is a Service.
package rest

import (
	"context"

	"sluice/connectors"
	"sluice/internal/wire"
)

// Connector leaves every setting to the user.
var Connector = connectors.Connector{
	Type: "rest", Summary: "Records from an HTTP service that answers in JSON",
	TestedAgainst: "a mock: a strict service and OAuth2 server of our own on loopback, and no real API",
	New:           func(env connectors.Env) connectors.Client { return NewClient(env, &general{}) },
}

// Service turns a connector's own settings into the engine's.
type Service interface {
	// Settings is as for a connectors.Client. The others are called once these are filled in.
	Settings() (connection, source any)
	Connection() Connection
	Source(connectors.Request) (Source, error)
}

type general struct {
	connection Connection
	source     Source
}

func (g *general) Settings() (_, _ any)                      { return &g.connection, &g.source }
func (g *general) Connection() Connection                    { return g.connection }
func (g *general) Source(connectors.Request) (Source, error) { return g.source, nil }

// Client is the connectors.RowReader of a Service.
type Client struct {
	service Service
	env     connectors.Env
}

// NewClient is for a Connector's New.
func NewClient(env connectors.Env, service Service) *Client { return &Client{service, env} }

// Caller makes the calls that a Source cannot describe.
func (c *Client) Caller() (*Caller, error) { return NewCaller(c.env, c.service.Connection()) }

func (c *Client) Settings() (_, _ any) { return c.service.Settings() }
func (c *Client) Close()               {}

func (c *Client) Test(ctx context.Context) error {
	caller, err := c.Caller()
	if err != nil {
		return err
	}
	return caller.Test(ctx)
}

func (c *Client) List(ctx context.Context) (found []wire.Pullable, _ error) {
	if err := c.Test(ctx); err != nil {
		return nil, err
	}
	for _, name := range c.service.Connection().Resources {
		found = append(found, wire.Pullable{Name: name, Source: map[string]string{"resource": name}})
	}
	return found, nil
}

func (c *Client) Read(ctx context.Context, request connectors.Request) error {
	caller, err := c.Caller()
	if err != nil {
		return err
	}
	source, err := c.service.Source(request)
	if err != nil {
		return err
	}
	return caller.Read(ctx, source, request)
}
