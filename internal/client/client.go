// Package client calls Sluice's HTTP API.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"sluice/internal/wire"
)

// Client calls one server. An error that the server answered wraps a *wire.Problem.
type Client struct {
	base  *url.URL
	token string
	http  *http.Client
}

// New returns a client of the server at address, such as http://127.0.0.1:8470.
func New(address, token string) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, errors.New("the server's address is not a URL; set SLUICE_URL or --url to one like http://127.0.0.1:8470")
	}
	return &Client{base: base, token: token, http: &http.Client{
		// Only connecting has a time limit: uploads, waits and event streams take as long as they take.
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout:   10 * time.Second,
			ExpectContinueTimeout: 2 * time.Second,
			IdleConnTimeout:       30 * time.Second,
		},
		// Following a redirect would turn a POST into a GET that seems to succeed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Trust has an https server checked against the authorities in a PEM file. It must come before any call.
func (c *Client) Trust(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("read --ca: %w", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return fmt.Errorf("--ca %s has no certificate in PEM", file)
	}
	c.http.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: authorities}
	return nil
}

// request builds a call of /v1 followed by the parts of path, which it escapes.
func (c *Client) request(ctx context.Context, method string, query url.Values, path ...string) *http.Request {
	target := c.base.JoinPath("/v1")
	target.Path = "/" + strings.TrimPrefix(target.Path, "/")
	target.RawPath = target.EscapedPath()
	for _, part := range path {
		target.Path += "/" + part
		escaped := url.PathEscape(part)
		if part == "." || part == ".." {
			escaped = strings.Repeat("%2E", len(part))
		}
		target.RawPath += "/" + escaped
	}
	target.RawQuery = query.Encode()
	header := http.Header{"Authorization": {"Bearer " + c.token}, "User-Agent": {"sluice"}}
	// Without the version, the transport would not wait for 100 Continue.
	req := http.Request{Method: method, URL: target, Header: header, ProtoMajor: 1, ProtoMinor: 1}
	return req.WithContext(ctx)
}

// setBody leaves body for the caller to close. A size of -1 is unknown.
func setBody(req *http.Request, body io.Reader, size int64) {
	if size != 0 {
		req.Body, req.ContentLength = io.NopCloser(body), size
	}
}

// stream sends req and passes the body of a 2xx answer to read.
func (c *Client) stream(req *http.Request, read func(io.Reader) error) error {
	return c.exchange(req, func(resp *http.Response) error { return read(resp.Body) })
}

func (c *Client) exchange(req *http.Request, read func(*http.Response) error) error {
	resp, err := c.http.Do(req)
	if err != nil {
		return c.explain(req.Context(), err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 != 2 {
		return c.problem(resp)
	}
	return read(resp)
}

// copy sends req and streams its answer, which is some things, to w.
func (c *Client) copy(w io.Writer, req *http.Request, things string) error {
	return c.stream(req, func(body io.Reader) error {
		if _, err := io.Copy(w, body); err != nil {
			return fmt.Errorf("%s are incomplete: %w", things, err)
		}
		return nil
	})
}

// answer sends req and decodes its JSON answer.
func answer[T any](c *Client, req *http.Request) (T, error) {
	var value T
	err := c.stream(req, func(body io.Reader) error {
		if err := json.NewDecoder(body).Decode(&value); err != nil {
			return fmt.Errorf("read the answer of %s: %w", c.base.Redacted(), err)
		}
		return nil
	})
	return value, err
}

// exchange is answer for a request whose body is JSON.
func exchange[T any](c *Client, req *http.Request, content any) (T, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return *new(T), fmt.Errorf("encode the request: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	setBody(req, bytes.NewReader(body), int64(len(body)))
	return answer[T](c, req)
}

func (c *Client) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("no server answers at %s (%w); start one with `sluice serve`, or set SLUICE_URL",
			c.base.Redacted(), failed.Err)
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("call %s: %w; set SLUICE_CA or --ca to the authority's certificate", c.base.Redacted(), err)
	}
	return fmt.Errorf("call %s: %w", c.base.Redacted(), err)
}

func (c *Client) problem(resp *http.Response) *wire.Problem {
	var p wire.Problem
	if err := json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&p); err != nil || p.Detail == "" {
		p.Detail = fmt.Sprintf("%s answered %s; check that SLUICE_URL is a Sluice server's address, with https:// if it has TLS",
			c.base.Redacted(), resp.Status)
	}
	p.Status = resp.StatusCode
	if p.Status == http.StatusUnauthorized {
		p.Detail = fmt.Sprintf("%s refused the token; set SLUICE_TOKEN to one that is in force, "+
			"or unset it and set SLUICE_DATA to the server's --data folder", c.base.Redacted())
	}
	return &p
}
