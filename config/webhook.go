package config

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// The ways in which a webhook's sender proves who it is.
const (
	VerifyHeader   = "header"
	VerifyGitHub   = "github"
	VerifyStripe   = "stripe"
	VerifyShopify  = "shopify"
	VerifySlack    = "slack"
	VerifyStandard = "standard"
	VerifyHMAC     = "hmac"
)

// IDInHeader starts an id that is looked for only in a header.
const IDInHeader = "header:"

// Webhook gives a dataset a URL to post to. Its JSON is what users write.
type Webhook struct {
	Verify  string        `json:"verify,omitempty"` // empty for none
	Secrets SenderSecrets `json:"secret,omitempty"`
	Header  string        `json:"header,omitempty"` // has the secret or the signature
	// These three are for VerifyHMAC.
	Algorithm string `json:"algorithm,omitempty"`
	Encoding  string `json:"encoding,omitempty"`
	Prefix    string `json:"prefix,omitempty"`

	Headers     []string `json:"headers,omitempty"` // kept as columns
	Records     string   `json:"records,omitempty"`
	ID          string   `json:"id,omitempty"`
	Flatten     *int     `json:"flatten,omitempty"` // nil for any depth
	Origins     []string `json:"origins,omitempty"`
	BatchWindow Duration `json:"batch_window,omitzero"` // zero for the default; see Window
	RateLimit   int64    `json:"rate_limit,omitempty"`  // requests a second, in each process; zero for the default

	// Replaces says that the dataset takes each request in place of all its rows.
	Replaces bool `json:"-"`
}

// Window is how long requests share a batch.
func (w Webhook) Window() time.Duration {
	if w.BatchWindow == 0 {
		return time.Minute
	}
	return time.Duration(w.BatchWindow)
}

var (
	headerName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	// secretHeader lets through the likes of Idempotency-Key and X-Author.
	secretHeader = regexp.MustCompile(`(?i)authoriz|authentic|cookie|credential|passw|secret|signature|hmac|token|(api|access|private)[-_]?key|(^|[-_])(auth|sig|jwt)($|[-_])`)
	webOrigin    = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://(\*\.)?([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?$`)
)

func (r reader) webhook(n *yaml.Node) *Webhook {
	if !isNull(n) && n.Kind != yaml.MappingNode {
		r.expected(n, "a mapping ({} for the defaults)")
		return nil
	}
	s := r.settings(n, "verify", "secret", "header", "algorithm", "encoding", "prefix", "headers", "records", "id", "flatten", "origins", "batch_window", "rate_limit")
	w := &Webhook{
		Records:     r.in("records").dottedPath(s.get("records")),
		ID:          r.in("id").deliveryID(s.get("id")),
		Origins:     r.in("origins").origins(s.get("origins")),
		BatchWindow: r.in("batch_window").duration(s.get("batch_window")),
	}
	r.fillVerify(w, s, n.Line)
	w.Headers = r.in("headers").keptHeaders(s.get("headers"), w.Header)
	if n := s.get("flatten"); !isNull(n) {
		w.Flatten = new(int(r.in("flatten").count(n, 0)))
	}
	if n := s.get("rate_limit"); !isNull(n) {
		w.RateLimit = r.in("rate_limit").count(n, 1)
	}
	return w
}

func (r reader) fillVerify(w *Webhook, s settings, line int) {
	signers := []string{VerifyHeader, VerifyGitHub, VerifyStripe, VerifyShopify, VerifySlack, VerifyStandard, VerifyHMAC}
	if w.Verify = r.in("verify").choice(s.get("verify"), append([]string{"none"}, signers...)...); w.Verify == "none" {
		w.Verify = ""
	}
	if slices.Contains(s.blamed, "verify") || w.Verify != "" && !slices.Contains(signers, w.Verify) {
		return // it is reported, and the rest depends on what it meant
	}
	onlyWith := func(key string, verify ...string) *yaml.Node {
		n := s.get(key)
		if n != nil && !slices.Contains(verify, w.Verify) {
			r.errorf(n.Line, "%q goes only with verify: %s", key, strings.Join(verify, ", "))
			return nil
		}
		return n
	}
	if onlyWith("secret", signers...); w.Verify != "" {
		w.Secrets = r.in("secret").senderSecrets(r.require(s, line, "secret", `what the sender was given, such as "${secret:NAME}"`))
	}
	if onlyWith("header", VerifyHeader, VerifyHMAC); w.Verify == VerifyHeader || w.Verify == VerifyHMAC {
		w.Header = r.in("header").headerName(r.require(s, line, "header", "the name of the header to check"))
	}
	w.Algorithm = r.in("algorithm").choice(onlyWith("algorithm", VerifyHMAC), "sha256", "sha1", "sha384", "sha512")
	w.Encoding = r.in("encoding").choice(onlyWith("encoding", VerifyHMAC), "hex", "base64")
	w.Prefix = r.in("prefix").optional(onlyWith("prefix", VerifyHMAC), "the text before the signature").Value
}

func (r reader) headerName(n *yaml.Node) string {
	name, ok := r.text(n, "a header's name")
	if ok && !headerName.MatchString(name.Value) {
		r.expected(n, "a header's name")
	}
	return name.Value
}

func (r reader) keptHeaders(n *yaml.Node, checked string) (names []string) {
	for _, item := range r.oneOrMore(n) {
		name := r.headerName(item)
		switch {
		case name == "":
		case secretHeader.MatchString(name) || strings.EqualFold(name, checked):
			r.errorf(item.Line, "%q carries a credential or a signature, which must not be stored", clip(name))
		case slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }):
			r.errorf(item.Line, "%q is named twice", clip(name))
		}
		names = append(names, name)
	}
	return names
}

func (r reader) dottedPath(n *yaml.Node) string {
	const what = "a dotted path such as data.items"
	path := r.optional(n, what).Value
	if path != "" && (slices.Contains(strings.Split(path, "."), "") || strings.HasPrefix(path, "$.")) {
		r.expected(n, what)
	}
	return path
}

func (r reader) deliveryID(n *yaml.Node) string {
	id := r.dottedPath(n)
	if name, ok := strings.CutPrefix(id, IDInHeader); ok && !headerName.MatchString(name) {
		r.expected(n, "a header's name straight after "+IDInHeader)
	}
	return id
}

// origins are spelled as browsers send them.
func (r reader) origins(n *yaml.Node) (origins []string) {
	const what = `an origin such as https://shop.example, or "*"`
	for _, item := range r.oneOrMore(n) {
		text, ok := r.text(item, what)
		origin := strings.TrimSuffix(strings.ToLower(text.Value), "/")
		if ok && origin != "*" && !webOrigin.MatchString(origin) {
			r.expected(item, what)
		}
		if strings.HasPrefix(origin, "https:") {
			origin = strings.TrimSuffix(origin, ":443")
		} else if strings.HasPrefix(origin, "http:") {
			origin = strings.TrimSuffix(origin, ":80")
		}
		origins = append(origins, origin)
	}
	return origins
}
