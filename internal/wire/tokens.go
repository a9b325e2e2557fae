package wire

import "time"

// NewToken is the body of POST /v1/tokens.
type NewToken struct {
	Name      string   `json:"name"`
	Role      string   `json:"role"`                 // viewer, editor or admin
	Tables    []string `json:"tables,omitempty"`     // names, or patterns with *; all if left out
	ExpiresIn string   `json:"expires_in,omitempty"` // such as 90d; never if left out
}

// Token describes one. The secret is there only when it has just been made.
type Token struct {
	Name    string     `json:"name"`
	Role    string     `json:"role"`
	Tables  []string   `json:"tables"`
	Created time.Time  `json:"created"`
	Expires *time.Time `json:"expires"`
	Token   string     `json:"token,omitempty"`
}

// Tokens answers GET /v1/tokens, by name.
type Tokens struct {
	Tokens []Token `json:"tokens"`
}

// Status answers a call that has nothing to tell but that it went well.
type Status struct {
	Status string `json:"status"`
}

// Accepted answers a webhook request.
type Accepted struct {
	Receipt string `json:"receipt"`
}
