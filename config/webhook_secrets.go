package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// SenderSecrets are those that a webhook accepts: more than one while they are being rotated.
type SenderSecrets []string

// MarshalJSON writes a single secret without a list around it.
func (s SenderSecrets) MarshalJSON() ([]byte, error) {
	if len(s) == 1 {
		return marshal(s[0])
	}
	return marshal([]string(s))
}

func (r reader) senderSecrets(n *yaml.Node) (secrets SenderSecrets) {
	items := r.oneOrMore(n)
	if n != nil && len(items) == 0 {
		r.errorf(n.Line, "expected a secret or a list of them, found nothing")
	}
	for _, item := range items {
		secret, _ := r.text(item, `a secret; in YAML, quote "${secret:NAME}"`)
		secrets = append(secrets, secret.Value)
	}
	return secrets
}

// AddsSecret reports whether the webhook refers to a secret that an old one did not. Either may be nil.
func (w *Webhook) AddsSecret(old *Webhook) bool {
	return w != nil && slices.ContainsFunc(w.Secrets, func(secret string) bool {
		return strings.Contains(secret, secretMark) && (old == nil || !slices.Contains(old.Secrets, secret))
	})
}

// Masked returns the webhook, which may be nil, with Kept in place of each secret that is written out.
func (w *Webhook) Masked() *Webhook {
	if w == nil {
		return nil
	}
	masked := *w
	masked.Secrets = nil
	for _, secret := range w.Secrets {
		masked.Secrets = append(masked.Secrets, Mask(secret))
	}
	return &masked
}

// Keeping returns the webhook with old's written-out secrets, in order, where it has Kept. If their
// numbers differ, Kept stays, and so is refused: a guess might keep the secret that was to be retired.
func (w *Webhook) Keeping(old *Webhook) *Webhook {
	if w == nil || old == nil {
		return w
	}
	hidden := slices.DeleteFunc(slices.Clone(old.Secrets), func(secret string) bool { return Mask(secret) != Kept })
	kept := *w
	kept.Secrets = slices.Clone(w.Secrets)
	for i, secret := range kept.Secrets {
		if secret == Kept && len(hidden) > 0 {
			kept.Secrets[i], hidden = hidden[0], hidden[1:]
		}
	}
	if len(hidden) > 0 {
		return w
	}
	return &kept
}
