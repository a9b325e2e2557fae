package config

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	nameWord       = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	credentialWord = regexp.MustCompile(`auth($|[^o]|ori[sz])|pass($|[cpkw])|pwd|secret|credential|cookie|signature|apikey|(key|token|sig|jwt)s?v?$|^(sign|bearer|hmac)$`)
	// aboutWords end the names that only tell about a credential, as token_type does.
	aboutWords = []string{"type", "name", "mode", "method", "format", "field", "column", "source", "mechanism"}
)

// isCredential judges a header, parameter or member by the words of its name.
func isCredential(name string) bool {
	words := nameWord.FindAllString(name, -1)
	if len(words) == 0 || slices.Contains(aboutWords, fold(words[len(words)-1])) {
		return false
	}
	words = append(words, strings.Join(words, "")) // PassWord and APIKey are cut in odd places
	return slices.ContainsFunc(words, func(word string) bool { return credentialWord.MatchString(fold(word)) })
}

// elsewhere takes the place of what a definition only refers to.
const elsewhere = "\x00"

var (
	anyReference = regexp.MustCompile(`\$\{(secret:[^}]*|watermark|cursor|offset|page)\}`)
	// framing is what stands around a reference and tells nothing: a scheme such as Bearer, or name=.
	framing  = regexp.MustCompile(`^[A-Za-z-]+ |[\w-]+="?\x00`)
	longWord = regexp.MustCompile(`[^\x00]{4}`)
)

func withoutReferences(text string) string { return anyReference.ReplaceAllString(text, elsewhere) }

// isWrittenOut reports whether a secret without its references still gives something away.
func isWrittenOut(secret string) bool {
	if !strings.Contains(secret, elsewhere) {
		return secret != ""
	}
	return longWord.MatchString(framing.ReplaceAllString(secret, elsewhere))
}

// secretsIn returns the secrets that are written out in the text at a path within a setting.
func (s Setting) secretsIn(path []string, text string) (secrets []string) {
	switch text = withoutReferences(text); {
	case s.query:
		rewriteQuery(text, func(name, value string) string {
			if isCredential(name) {
				secrets = append(secrets, value, unescapeQuery(value))
			}
			return value
		})
	case s.url:
		secrets = secretsInURL(text)
	case !s.Secret:
	case s.Type != "mapping" && s.Type != "json", isCredential(strings.Join(path, " ")):
		secrets = []string{text}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return !isWrittenOut(secret) })
}

// These also serve for a URL that does not parse, as one with references may not.
var (
	urlPassword = regexp.MustCompile(`^[^/]*//[^:/]*:(.+)@`)
	dsnPassword = regexp.MustCompile(`^[^:/]*:(.+)@`)
	// urlToken is a user with no password, where that is how a token is given.
	urlToken = regexp.MustCompile(`(?i)(?:^|,)\s*(?:nats|tls|wss?|https?)://([^:/?@]+):?@`)
	urlPair  = regexp.MustCompile(`([^\s=?&;/]+)\s*=\s*('[^']*'|[^\s&;]*)`)
)

// secretsInURL includes the whole text if it is no URL, such as a list of key=value, and has no references.
func secretsInURL(text string) (secrets []string) {
	password := urlPassword
	if !strings.Contains(text, "://") {
		password = dsnPassword
	}
	for _, match := range slices.Concat(password.FindAllStringSubmatch(text, 1), urlToken.FindAllStringSubmatch(text, -1)) {
		secrets = append(secrets, match[1])
	}
	for _, match := range urlPair.FindAllStringSubmatch(text, -1) {
		if value := strings.Trim(match[2], "'"); isCredential(unescapeQuery(match[1])) {
			secrets = append(secrets, value, unescapeQuery(value))
		}
	}
	if strings.Contains(text, elsewhere) {
		return secrets
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return append(secrets, text)
	}
	if password, has := u.User.Password(); has {
		secrets = append(secrets, password)
	}
	for name, values := range u.Query() {
		if isCredential(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

func unescapeQuery(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// rewriteQuery changes the values in a path's query, as they are spelled, and nothing else.
func rewriteQuery(text string, rewrite func(name, value string) string) string {
	path, query, found := strings.Cut(text, "?")
	if !found {
		return text
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, found := strings.Cut(pair, "="); found {
			pairs[i] = name + "=" + rewrite(unescapeQuery(name), value)
		}
	}
	return path + "?" + strings.Join(pairs, "&")
}
