package webhook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"sluice/config"
)

// tolerance is how far a signed time may be from ours, either way.
const tolerance = 5 * time.Minute

var algorithms = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// verifier checks that a request comes from someone who has one of the secrets.
type verifier struct {
	sender
	// signs is false if the header has the secret itself.
	signs   bool
	secrets [][sha256.Size]byte // hashed, so that comparing them does not tell their length
	signers sync.Pool
}

// signer has an HMAC for each secret, and room for their work.
type signer struct {
	macs             []hash.Hash
	text, sum, given []byte
}

func newVerifier(w *config.Webhook) (*verifier, error) {
	algorithm := cmp.Or(w.Algorithm, "sha256")
	v := &verifier{sender: senders[w.Verify], signs: w.Verify != config.VerifyHeader}
	if w.Header != "" {
		v.sender = generalSender(w, algorithm)
	}
	var keys [][]byte
	secrets := config.Secrets{Variable: os.LookupEnv}
	for _, written := range w.Secrets {
		if written == config.Kept {
			return nil, fmt.Errorf("secret: %s must appear once for each secret that was written out before, or not at all; give the secrets again", config.Kept)
		}
		secret, err := secrets.Fill(written)
		if err != nil {
			return nil, fmt.Errorf("secret: %w", err)
		}
		key := []byte(secret)
		if w.Verify == config.VerifyStandard {
			if key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "=")); err != nil || len(key) == 0 {
				return nil, errors.New("secret: a Standard Webhooks secret is base64, usually after whsec_; copy it whole from the sender")
			}
		}
		keys, v.secrets = append(keys, key), append(v.secrets, sha256.Sum256([]byte(secret)))
	}
	v.signers.New = func() any {
		s := new(signer)
		for _, key := range keys {
			s.macs = append(s.macs, hmac.New(algorithms[algorithm], key))
		}
		return s
	}
	return v, nil
}

func unauthorized(format string, args ...any) error {
	return &Rejection{http.StatusUnauthorized, fmt.Sprintf(format, args...)}
}

// isSecret reports whether text is one of the secrets.
func (v *verifier) isSecret(text string) bool {
	given, matches := sha256.Sum256([]byte(text)), 0
	for _, secret := range v.secrets {
		matches |= subtle.ConstantTimeCompare(given[:], secret[:])
	}
	return matches == 1
}

// admit does the checks that need no body, and returns what is left to prove.
func (v *verifier) admit(header http.Header, now time.Time) (claim, error) {
	value := first(header, v.headers...)
	if value == "" {
		return claim{}, unauthorized("the request has no %s header", v.headers[0])
	}
	if !v.signs {
		scheme, token, _ := strings.Cut(value, " ")
		if v.isSecret(value) || strings.EqualFold(scheme, "Bearer") && v.isSecret(token) {
			return claim{}, nil
		}
		return claim{}, unauthorized("the %s header does not have the secret", v.headers[0])
	}
	c := v.claim(value, header)
	if c.timed {
		seconds, err := strconv.ParseInt(c.time, 10, 64)
		if err != nil || seconds < now.Add(-tolerance).Unix() || seconds > now.Add(tolerance).Unix() {
			return c, unauthorized("the signature's timestamp is missing, or more than %s from the server's clock", config.Duration(tolerance))
		}
	}
	return c, nil
}

var errSignature = unauthorized("the signature does not match; check that the sender has the same secret, and that nothing alters the body on the way")

// proves reports whether any of the claim's signatures is that of body under any secret.
func (v *verifier) proves(c claim, body []byte) bool {
	if !v.signs {
		return true
	}
	s := v.signers.Get().(*signer)
	defer v.signers.Put(s)
	for _, mac := range s.macs {
		mac.Reset()
		s.text = append(s.text[:0], c.before...)
		mac.Write(s.text)
		mac.Write(body)
		s.sum = mac.Sum(s.sum[:0])
		for rest := c.signatures; rest != ""; {
			var item string
			item, rest, _ = strings.Cut(rest, c.separator)
			if text, ok := strings.CutPrefix(strings.TrimSpace(item), c.tag); ok && s.decode(text, v.encoding) && hmac.Equal(s.given, s.sum) {
				return true
			}
		}
	}
	return false
}

// decode reads a signature into given. With no encoding, the length tells hex from base64.
func (s *signer) decode(text, encoding string) bool {
	var err error
	s.text = append(s.text[:0], strings.TrimRight(text, "=")...)
	switch {
	case encoding == "hex", encoding == "" && len(text) == 2*len(s.sum):
		s.given, err = hex.AppendDecode(s.given[:0], s.text)
	case strings.ContainsAny(text, "-_"):
		s.given, err = base64.RawURLEncoding.AppendDecode(s.given[:0], s.text)
	default:
		s.given, err = base64.RawStdEncoding.AppendDecode(s.given[:0], s.text)
	}
	return err == nil
}
