package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

const secretMark = "${secret:"

// Kept is shown in place of a secret that was written into a definition. Applied, it keeps that secret.
const Kept = "${kept}"

var (
	secretReference = regexp.MustCompile(`\$\{secret:([^}]*)(\}?)`)
	secretName      = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	credentialName  = regexp.MustCompile(`(?i)(auth\w*|key|token|secret|pass\w*|pwd|sig\w*|cookie|credential)\W*$`)
)

// isCredential judges a header or parameter by the end of its name.
func isCredential(name string) bool { return credentialName.MatchString(name) }

// Secrets fills in references to secrets, and remembers every secret that it has met so that it
// can take them out of messages.
type Secrets struct {
	// Variable reads the server's environment.
	Variable func(name string) (string, bool)

	mu   sync.Mutex
	seen []string
}

// Fill replaces each ${secret:NAME}.
func (s *Secrets) Fill(text string) (_ string, err error) {
	if text == Kept {
		return "", fmt.Errorf("%s stands for a secret that was applied before, and there is none; write ${secret:NAME}", Kept)
	}
	return secretReference.ReplaceAllStringFunc(text, func(reference string) string {
		parts := secretReference.FindStringSubmatch(reference)
		if !secretName.MatchString(parts[1]) || parts[2] == "" {
			err = fmt.Errorf("write a secret as ${secret:NAME}, with letters, digits, _ and -; in YAML, quote it")
			return ""
		}
		name := "SLUICE_SECRET_" + strings.ToUpper(strings.ReplaceAll(parts[1], "-", "_"))
		value, _ := s.Variable(name)
		if value == "" {
			err = fmt.Errorf("the server has no variable %s, or it is empty; set it, and start the server again", name)
		}
		s.Note(value)
		return value
	}), err
}

// Note adds a secret, in the spellings that a message might have.
func (s *Secrets) Note(secret string) {
	const shortest = 4 // a shorter one would be found in any text
	if secret = strings.TrimSpace(secret); len(secret) < shortest {
		return
	}
	if scheme, token, found := strings.Cut(secret, " "); found && slices.Contains([]string{"bearer", "basic", "token"}, fold(scheme)) {
		s.Note(token)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	quoted := fmt.Sprintf("%q", secret)
	s.seen = append(s.seen, secret, url.QueryEscape(secret), url.PathEscape(secret), quoted[1:len(quoted)-1])
	slices.SortFunc(s.seen, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.seen = slices.Compact(s.seen)
}

func (s *Secrets) noteURL(text string) {
	for _, secret := range secretsInURL(text) {
		s.Note(secret)
	}
}

// urlPassword also finds the password of a URL that does not parse.
var urlPassword = regexp.MustCompile(`^[^/]*//[^:/]*:(.+)@`)

// secretsInURL returns the whole text if it is no URL, such as a list of key=value.
func secretsInURL(text string) (secrets []string) {
	if match := urlPassword.FindStringSubmatch(text); match != nil {
		secrets = append(secrets, match[1])
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return append(secrets, text)
	}
	if password, has := u.User.Password(); has {
		secrets = append(secrets, password)
	} else if u.User != nil && u.Scheme == "nats" {
		secrets = append(secrets, u.User.Username()) // a token
	}
	for name, values := range u.Query() {
		if isCredential(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// Scrub takes the secrets out of a message.
func (s *Secrets) Scrub(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range s.seen {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}

// Mask returns Kept in place of a secret that is written out.
func Mask(secret string) string {
	if secret == "" || strings.Contains(secret, secretMark) {
		return secret
	}
	return Kept
}

// Masked returns the options with Kept in place of each secret that is written out.
func (o Options) Masked(declared []Setting) Options {
	return o.rewritten(func(path []string, text string) string {
		s := Setting{Settings: declared}
		for _, name := range path {
			if at := slices.IndexFunc(s.Settings, func(s Setting) bool { return s.Name == name }); at >= 0 {
				s = s.Settings[at]
			}
		}
		if !s.Secret || s.url && secretsInURL(text) == nil || s.Type == "mapping" && !isCredential(path[len(path)-1]) {
			return text
		}
		return Mask(text)
	})
}

// Keeping returns the options with what old has in each place where they have Kept.
func (o Options) Keeping(old Options) Options {
	values := map[string]string{}
	old.rewritten(func(path []string, text string) string {
		values[fmt.Sprintf("%q", path)] = text
		return text
	})
	return o.rewritten(func(path []string, text string) string {
		if text == Kept {
			return cmp.Or(values[fmt.Sprintf("%q", path)], text)
		}
		return text
	})
}

func (o Options) rewritten(rewrite func(path []string, text string) string) Options {
	var visit func(path []string, n *yaml.Node) *yaml.Node
	visit = func(path []string, n *yaml.Node) *yaml.Node {
		out := *n
		if out.Content = slices.Clone(n.Content); n.Kind == yaml.ScalarNode {
			if out.Value = rewrite(path, n.Value); out.Value != n.Value {
				out.Tag = "!!str"
			}
		}
		for i, child := range n.Content {
			if n.Kind == yaml.SequenceNode {
				out.Content[i] = visit(append(slices.Clip(path), fmt.Sprint(i)), child)
			} else if i%2 == 1 {
				out.Content[i] = visit(append(slices.Clip(path), n.Content[i-1].Value), child)
			}
		}
		return &out
	}
	o.entries = slices.Clone(o.entries)
	for i, e := range o.entries {
		o.entries[i].value = visit([]string{e.key.Value}, e.value)
	}
	return o
}
