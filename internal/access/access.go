// Package access says what a token may do.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Role is how much a token may do. Each role may do all that those before it may.
type Role string

// The roles. The zero value is that of a caller with no token.
const (
	Viewer Role = "viewer"
	Editor Role = "editor"
	Admin  Role = "admin"
)

// Roles ascend.
var Roles = []Role{Viewer, Editor, Admin}

// Includes reports whether a role may do all that another may.
func (r Role) Includes(other Role) bool { return slices.Index(Roles, r) >= slices.Index(Roles, other) }

// Grant is who calls, and what they may do.
type Grant struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Tables, unless it is empty, has the only names that they may use. A * stands for any text.
	Tables []string `json:"tables,omitempty"`
}

// Root is the grant of the server's own token, and of the server itself.
var Root = Grant{Name: "admin", Role: Admin}

// Limited reports whether there are tables that the grant does not reach.
func (g Grant) Limited() bool { return len(g.Tables) > 0 }

// Reaches reports whether the grant is for a table.
func (g Grant) Reaches(table string) bool {
	return !g.Limited() || table != "" && slices.ContainsFunc(g.Tables, func(pattern string) bool {
		matches, _ := path.Match(pattern, table)
		return matches
	})
}

// Reached returns those of the tables that the grant is for.
func (g Grant) Reached(tables []string) []string {
	return slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return !g.Reaches(table) })
}

// Denied says that a token is valid, and too weak.
type Denied string

func (d Denied) Error() string { return string(d) }

// NeedRole refuses a grant whose role is too weak for something.
func (g Grant) NeedRole(role Role, what string) error {
	if g.Role.Includes(role) {
		return nil
	}
	return Denied(fmt.Sprintf("%s needs the role %s, and the token %s has %s", what, role, g.Name, g.Role))
}

// NeedTables refuses a grant that is not for all of the tables.
func (g Grant) NeedTables(tables ...string) error {
	for _, table := range tables {
		if !g.Reaches(table) {
			return Denied(fmt.Sprintf("the token %s is not for the table %.64q, only for %s", g.Name, table, strings.Join(g.Tables, ", ")))
		}
	}
	return nil
}

// NeedAll refuses a grant that is limited to some tables.
func (g Grant) NeedAll(what string) error {
	if !g.Limited() {
		return nil
	}
	return Denied(fmt.Sprintf("%s needs a token for all tables, and %s is only for %s", what, g.Name, strings.Join(g.Tables, ", ")))
}

type grantKey struct{}

// With returns a context for what someone has asked for.
func With(ctx context.Context, g Grant) context.Context { return context.WithValue(ctx, grantKey{}, g) }

// Of returns who has asked, or Root for the server's own work.
func Of(ctx context.Context) Grant {
	if g, ok := ctx.Value(grantKey{}).(Grant); ok {
		return g
	}
	return Root
}

// NewToken returns 130 random bits, after a prefix that scanners for leaked secrets can look for.
func NewToken() string { return "sluice_" + strings.ToLower(rand.Text()) }

// Hash is what is kept of a token. It needs no salt or stretching, since a token cannot be guessed.
func Hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
