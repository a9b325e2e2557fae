package sftp

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// hostKeys are the keys that a server may have.
type hostKeys struct {
	fingerprints []string
	// types has those of the keys that were given whole, or all if there is a bare fingerprint.
	types []string
}

var keyTypes = []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSA}

func parseHostKeys(texts []string) (keys hostKeys, _ error) {
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if line[0] == '@' {
			return keys, errors.New(`"host_key" takes the server's own keys, and no @cert-authority or @revoked line`)
		}
		if fingerprint := fingerprintIn(line); fingerprint != "" {
			keys.fingerprints, keys.types = append(keys.fingerprints, fingerprint), append(keys.types, keyTypes...)
			continue
		}
		// The hosts of a known_hosts line stand where authorized_keys has options.
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil || !slices.Contains(keyTypes, key.Type()) {
			return keys, errors.New(`"host_key" must be an Ed25519, ECDSA or RSA public key, such as "ssh-ed25519 AAAA…" from ssh-keyscan, or a fingerprint such as "SHA256:…"`)
		}
		keys.fingerprints, keys.types = append(keys.fingerprints, ssh.FingerprintSHA256(key)), append(keys.types, key.Type())
	}
	if keys.fingerprints == nil {
		return keys, errors.New(`"host_key" is empty; ssh-keyscan prints a server's keys`)
	}
	return keys, nil
}

// fingerprintIn takes a fingerprint alone, or as ssh-keygen -l prints it after the key's size.
func fingerprintIn(line string) string {
	fields := strings.Fields(line)
	for _, field := range fields[:min(2, len(fields))] {
		field = strings.TrimRight(field, "=")
		digits, found := strings.CutPrefix(field, "SHA256:")
		if sum, err := base64.RawStdEncoding.DecodeString(digits); found && err == nil && len(sum) == sha256.Size {
			return field
		}
	}
	return ""
}

// algorithms returns what to negotiate, less the types of the keys that were offered in vain.
func (k hostKeys) algorithms(offered []ssh.PublicKey) (names []string) {
	for _, kind := range keyTypes {
		if !slices.Contains(k.types, kind) || slices.ContainsFunc(offered, func(key ssh.PublicKey) bool { return key.Type() == kind }) {
			continue
		}
		if kind == ssh.KeyAlgoRSA {
			names = append(names, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		names = append(names, kind)
	}
	return names
}

// unknownKey ends a handshake before anything is said of the user.
type unknownKey struct{ ssh.PublicKey }

func (unknownKey) Error() string { return "the host key is unknown" }

func (k hostKeys) check(key ssh.PublicKey) error {
	if !slices.Contains(k.fingerprints, ssh.FingerprintSHA256(key)) {
		return unknownKey{key}
	}
	return nil
}

func mismatch(offered []ssh.PublicKey) error {
	var names []string
	for _, key := range offered {
		names = append(names, key.Type()+" "+ssh.FingerprintSHA256(key))
	}
	return fmt.Errorf("the server's host key is not in host_key: it offered %s; ask its owner whether that is right before you trust it", strings.Join(names, " and "))
}
