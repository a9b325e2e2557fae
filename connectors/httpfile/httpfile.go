// Package httpfile reads one file at a URL.
package httpfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/config"
	"sluice/connectors"
	"sluice/connectors/rest"
	"sluice/internal/wire"
)

// Connector has the same connection settings as rest.
var Connector = connectors.Connector{
	Type: "http", Summary: "A file at an http or https address", TestedAgainst: "Go's net/http file server, and handlers of our own, on loopback",
	New: func(env connectors.Env) connectors.Client { return &client{env: env} },
}

type source struct {
	Params map[string]string `key:"params" secret:"true" doc:"the query's parameters"`
}

type client struct {
	connection rest.Connection
	source     source
	env        connectors.Env

	// These are set by Files.
	caller  *rest.Caller
	address *url.URL
}

func (c *client) Settings() (_, _ any)  { return &c.connection, &c.source }
func (c *client) Settle() time.Duration { return 0 }
func (c *client) Close()                {}

func (c *client) CheckSource(source config.Source) error {
	if source.IsPattern() {
		return errors.New(`path: HTTP cannot list files, so name one, with no pattern; a query goes in "params"`)
	}
	return rest.CheckPath("path", source.Path.Value)
}

func (c *client) locate(path string) (err error) {
	if c.caller, err = rest.NewCaller(c.env, c.connection); err == nil {
		c.address, err = c.caller.Address(path, c.source.Params)
	}
	return err
}

var ending = regexp.MustCompile(`(?i)(\.(csv|tsv|txt|json|jsonl|ndjson|xlsx|parquet|pdf|zip|gz|zst))+$`)

// Test wants the URL to be there if it is plainly a file's. A folder's need not be.
func (c *client) Test(ctx context.Context) error {
	if err := c.locate(""); err != nil {
		return err
	}
	if c.connection.Probe != "" || !ending.MatchString(c.address.Path) {
		return c.caller.Test(ctx)
	}
	body, err := c.Open(ctx, connectors.File{})
	if err != nil {
		return err
	}
	return body.Close()
}

func (c *client) List(ctx context.Context) ([]wire.Pullable, error) {
	if err := c.Test(ctx); err != nil || !ending.MatchString(c.address.Path) {
		return nil, err
	}
	return []wire.Pullable{{Name: c.name(""), Source: map[string]string{}}}, nil
}

// name keeps only the ending of one that may be a secret.
func (c *client) name(written string) string {
	name := path.Base(c.address.Path)
	if written != "" {
		name = strings.TrimPrefix(written, "/")
	}
	if name == "/" || c.env.Secrets.Scrub(name) != name || written == "" && c.caller.SecretURL() {
		return "download" + ending.FindString(name)
	}
	return name
}

// Files gives a file with no version if HEAD fails in any way. The download then finds out why, if it fails too.
func (c *client) Files(ctx context.Context, source config.Source) ([]connectors.File, error) {
	if err := c.locate(source.Path.Value); err != nil {
		return nil, err
	}
	f := connectors.File{Name: c.name(source.Path.Value)}
	if head, err := c.caller.Open(ctx, rest.Call{Method: http.MethodHead, URL: c.address, Once: true}); err == nil {
		_ = head.Body.Close()
		f.Size, f.Version = max(head.ContentLength, 0), c.version(head.Header)
	}
	return []connectors.File{f}, ctx.Err()
}

// version is empty unless the headers are sure to change with the content. Last-Modified, and the
// ETags that are made from it, miss a second write within the same second.
func (c *client) version(header http.Header) string {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	if dated := err == nil && modified.Unix() > 0; dated && now.Sub(modified) < 2*time.Second || !dated && header.Get("ETag") == "" {
		return ""
	}
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintln(c.address, header.Get("ETag"), header.Get("Last-Modified"))))
}

func (c *client) Open(ctx context.Context, f connectors.File) (io.ReadCloser, error) {
	response, err := c.caller.Open(ctx, rest.Call{URL: c.address})
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNonAuthoritativeInfo {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server answers %d %s, which is not a whole file", response.StatusCode, http.StatusText(response.StatusCode))
	}
	// A body with no length may end with its connection, so that only HEAD's length can show a cut.
	if response.ContentLength < 0 && !response.Uncompressed && f.Version != "" && f.Version == c.version(response.Header) {
		return &measured{response.Body, f.Size}, nil
	}
	return response.Body, nil
}

type measured struct {
	io.ReadCloser
	left int64
}

func (m *measured) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if m.left -= int64(n); errors.Is(err, io.EOF) && m.left > 0 {
		err = fmt.Errorf("the answer was cut short by %d bytes", m.left)
	}
	return n, err
}
