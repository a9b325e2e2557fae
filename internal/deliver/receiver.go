package deliver

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"sluice/config"
	"sluice/internal/outbound"
)

// postTime is how long a receiver may take to answer.
const postTime = 30 * time.Second

// Receiver is the URL of a subscription.
type Receiver struct {
	settings config.Receiver
	keys     [][]byte
	secrets  *config.Secrets
}

// NewReceiver reads a subscription's options. Its error is a config.Errors.
func NewReceiver(name string, s config.Subscription) (*Receiver, error) {
	r, where := &Receiver{secrets: &config.Secrets{Variable: os.LookupEnv}}, fmt.Sprintf("subscription %q", name)
	refuse := func(cause string) (*Receiver, error) {
		return nil, config.Errors{config.Errorf(s.Line, "%s: %s", where, cause)}
	}
	if err := s.Options.Decode(&r.settings, config.Decoding{Where: where, Others: config.SubscriptionKeys, Secrets: r.secrets}); err != nil {
		return nil, err
	}
	u, err := url.Parse(r.settings.URL)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return refuse("url: write it as https://host/path")
	}
	if !strings.Contains(r.secrets.Scrub(r.settings.URL), u.Host) { // the host is secret too, and network errors name it
		r.secrets.Note(u.Host)
		r.secrets.Note(u.Hostname())
	}
	for name, value := range r.settings.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return refuse(fmt.Sprintf("headers: %.40q is not a valid header", name))
		}
	}
	// The scheme's libraries decode a secret from base64, with or without its prefix. One that is
	// plain text is taken as it is, and one that may be either signs in both ways.
	for _, secret := range r.settings.Secrets {
		encoded, prefixed := strings.CutPrefix(secret, "whsec_")
		if key, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(key) > 0 {
			r.keys = append(r.keys, key)
		} else if prefixed {
			return refuse("secret: what follows whsec_ must be base64")
		}
		if !prefixed {
			r.keys = append(r.keys, []byte(secret))
		}
	}
	return r, nil
}

// post sends one request, signed by the Standard Webhooks scheme. It follows no redirect.
func (r *Receiver) post(ctx context.Context, id string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, postTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.settings.URL, bytes.NewReader(body))
	if err != nil {
		return &Failure{Cause: "the URL is not valid"}
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/cloudevents+json")
	request.Header.Set("User-Agent", "sluice")
	for name, value := range r.settings.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", now)
	var signatures []string
	for _, key := range r.keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + now + "."))
		mac.Write(body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		request.Header.Set("Webhook-Signature", strings.Join(signatures, " "))
	}
	client := http.Client{Transport: outbound.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return &Failure{Cause: r.secrets.Scrub("post to the receiver: " + failed.Err.Error())} // without the URL, whose path may be a secret
	} else if err != nil {
		return err
	}
	defer answer.Body.Close()
	// The body is not shown: it may repeat rows or credentials.
	_, _ = io.Copy(io.Discard, io.LimitReader(answer.Body, 64<<10))
	if answer.StatusCode/100 == 2 {
		return nil
	}
	return &Failure{fmt.Sprintf("the receiver answered %d %s", answer.StatusCode, http.StatusText(answer.StatusCode)), retryAfter(answer.Header.Get("Retry-After"))}
}

// retryAfter reads seconds or a date.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32)
	return time.Duration(seconds) * time.Second
}
