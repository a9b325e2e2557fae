package webhook

import (
	"net/http"

	"sluice/config"
)

// handshake answers a verified POST that only tests the URL.
func (s *settings) handshake(header http.Header, c content) (Answer, bool) {
	switch {
	case s.Verify == config.VerifySlack && string(c.valueAt("type")) == "url_verification":
		return Answer{Status: http.StatusOK, Text: string(c.valueAt("challenge"))}, true
	case s.Verify == config.VerifyGitHub && first(header, "X-Github-Event") == "ping":
		return Answer{Status: http.StatusOK, Text: "pong\n"}, true
	}
	return Answer{}, false
}

// challenge answers the GET with which Meta tests a URL. It is not signed, but has the secret in it.
func (s *settings) challenge(c content) (_ Answer, found bool, _ error) {
	challenge, found := c.form.Get("hub.challenge")
	if token, _ := c.form.Get("hub.verify_token"); found && s.verifier != nil && !s.verifier.isSecret(token) {
		return Answer{}, true, unauthorized("hub.verify_token is not one of the webhook's secrets")
	}
	return Answer{Status: http.StatusOK, Text: challenge}, found, nil
}
