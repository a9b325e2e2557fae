package sftp

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// Connection is the settings that reach a server.
type Connection struct {
	URL        string        `key:"url" secret:"url" doc:"the server, as sftp://user:password@host:port/folder; /~/folder is within the user's home"`
	Host       string        `key:"host" doc:"the server's name or address, in place of url"`
	Port       int           `key:"port" doc:"the server's port, if it is not 22"`
	Username   string        `key:"username" doc:"the user to log in as"`
	Folder     string        `key:"folder" doc:"the folder that paths start from, and cannot leave"`
	Password   string        `key:"password" secret:"true" doc:"the user's password"`
	PrivateKey string        `key:"private_key" secret:"true" doc:"the text of the user's key, in OpenSSH or PEM form"`
	Passphrase string        `key:"passphrase" secret:"true" doc:"what unlocks private_key"`
	HostKey    []string      `key:"host_key" required:"true" doc:"the server's public key, as ssh-keyscan prints it, or its SHA256 fingerprint; or several"`
	Timeout    time.Duration `key:"timeout" default:"1m" doc:"how long the server may send nothing"`
}

// Check is config.Checker's.
func (c *Connection) Check() error {
	if c.Timeout == 0 {
		return errors.New(`"timeout" must be more than 0`)
	}
	whole, err := c.resolved()
	if err == nil {
		_, err = parseHostKeys(c.HostKey)
	}
	if err == nil {
		_, err = whole.logins()
	}
	return err
}

// resolved returns the settings with what the URL says in their places.
func (c *Connection) resolved() (Connection, error) {
	r := *c
	if c.URL != "" {
		u, err := url.Parse(c.URL)
		if err != nil || u.Scheme != "sftp" || u.Hostname() == "" || strings.ContainsAny(c.URL, "?#") {
			return r, errors.New(`write "url" as sftp://user:password@host:port/folder, with any of @ : / ? # % in the password percent-encoded`)
		}
		if c.Host != "" {
			return r, errors.New(`give "url" or "host", not both`)
		}
		port, _ := strconv.Atoi(u.Port())
		password, _ := u.User.Password()
		folder := strings.TrimSuffix(u.Path, "/")
		if folder == "/~" || strings.HasPrefix(folder, "/~/") {
			folder = "." + folder[2:]
		}
		r.Host, r.Port, r.Folder = u.Hostname(), cmp.Or(c.Port, port), cmp.Or(c.Folder, folder)
		r.Username, r.Password = cmp.Or(c.Username, u.User.Username()), cmp.Or(c.Password, password)
	}
	switch r.Port = cmp.Or(r.Port, 22); {
	case r.Host == "":
		return r, errors.New(`give "url" or "host"`)
	case r.Port > 65535:
		return r, errors.New("the port must be at most 65535")
	case r.Username == "":
		return r, errors.New(`"username" is missing: the user to log in as`)
	}
	return r, nil
}

func (c *Connection) address() string { return net.JoinHostPort(c.Host, strconv.Itoa(c.Port)) }

func (c *Connection) logins() (methods []ssh.AuthMethod, _ error) {
	if c.PrivateKey != "" {
		signer, err := ssh.ParsePrivateKey([]byte(c.PrivateKey))
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
			if c.Passphrase == "" {
				return nil, errors.New(`"private_key" is locked; give its "passphrase"`)
			}
			signer, err = ssh.ParsePrivateKeyWithPassphrase([]byte(c.PrivateKey), []byte(c.Passphrase))
		}
		if err != nil {
			return nil, fmt.Errorf(`read "private_key", which is the key's text with its line breaks: %w`, err)
		}
		methods = append(methods, ssh.PublicKeys(signer))
	}
	if c.Password != "" {
		methods = append(methods, ssh.Password(c.Password), ssh.KeyboardInteractive(c.answer))
	}
	if methods == nil {
		return nil, errors.New(`give "password" or "private_key"`)
	}
	return methods, nil
}

// answer is for the servers that ask for the password as a question.
func (c *Connection) answer(_, _ string, questions []string, shown []bool) ([]string, error) {
	switch {
	case len(questions) == 0:
		return nil, nil
	case len(questions) > 1 || shown[0]:
		return nil, errors.New("the server asks for more than a password")
	}
	return []string{c.Password}, nil
}
