package access

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/taglift/taglift/web/internal/api"
)

// Named is a user or a token in a path.
type Named struct {
	Name string `path:"name" json:"-"`
}

// NewUser is a user to add.
type NewUser struct {
	Name     string   `json:"name"`
	Role     api.Role `json:"role"`
	Password string   `json:"password"`
}

// UserChange leaves as it is what it does not give.
type UserChange struct {
	Named
	Role     api.Role `json:"role,omitempty"`
	Password *string  `json:"password,omitempty"`
}

// NewToken is a token to make.
type NewToken struct {
	Name string   `json:"name"`
	Role api.Role `json:"role"`
}

// Secret is a new token's text, which is not kept.
type Secret struct {
	Token string `json:"token"`
}

// TokenUse is a token, and its last call since the gateway started.
type TokenUse struct {
	Token
	LastUsed time.Time `json:"last_used,omitzero"`
}

// AuditQuery selects entries of the audit log.
type AuditQuery struct {
	Text    string `query:"q"`
	Refused bool   `query:"refused"`
	Limit   int    `query:"limit"`
}

const defaultEntries, maxEntries = 200, 10_000

// Routes returns the package's part of the API.
func (g *Guard) Routes() []api.Route {
	a := g.Accounts
	return append(g.loginRoutes(),
		api.JSON("GET /users", api.Admin, "The users", func(*api.Request, api.None) ([]User, error) { return a.Users() }),
		api.JSON("POST /users", api.Admin, "Add a user", func(r *api.Request, in NewUser) (api.None, error) {
			r.Detail = fmt.Sprintf("%s, as %s", in.Name, in.Role)
			return api.None{}, a.AddUser(r.Context(), in.Name, in.Role, in.Password)
		}),
		api.JSON("PATCH /users/{name}", api.Admin, "Change a user's role or password", func(r *api.Request, in UserChange) (api.None, error) {
			if r.Detail = in.Name; in.Role != api.Anyone {
				r.Detail += ", as " + in.Role.String()
			}
			if in.Password != nil {
				r.Detail += ", with a new password"
			}
			_, err := a.changeUser(r.Context(), in.Name, in.Role, in.Password)
			return api.None{}, err
		}),
		api.JSON("DELETE /users/{name}", api.Admin, "Remove a user", func(r *api.Request, in Named) (api.None, error) {
			r.Detail = in.Name
			return api.None{}, a.removeUser(in.Name)
		}),
		api.JSON("GET /tokens", api.Admin, "The API tokens", g.tokens),
		api.JSON("POST /tokens", api.Admin, "Create an API token", func(r *api.Request, in NewToken) (Secret, error) {
			r.Detail = fmt.Sprintf("%s, as %s", in.Name, in.Role)
			secret, err := a.addToken(in.Name, in.Role, r.User)
			return Secret{secret}, err
		}),
		api.JSON("DELETE /tokens/{name}", api.Admin, "Revoke an API token", func(r *api.Request, in Named) (api.None, error) {
			r.Detail = in.Name
			return api.None{}, a.removeToken(in.Name)
		}),
		api.JSON("GET /audit", api.Admin, "The audit log, newest first", g.entries),
	)
}

func (g *Guard) tokens(*api.Request, api.None) ([]TokenUse, error) {
	b, err := g.Accounts.file.read()
	if err != nil {
		return nil, err
	}
	tokens := make([]TokenUse, len(b.Tokens))
	for i, t := range b.Tokens {
		used, _ := g.lastUsed.Load(t.SHA256)
		tokens[i].Token = t.Token
		tokens[i].LastUsed, _ = used.(time.Time)
	}
	return tokens, nil
}

func (g *Guard) entries(_ *api.Request, in AuditQuery) ([]Entry, error) {
	if in.Limit < 0 || in.Limit > maxEntries {
		return nil, fmt.Errorf("limit must be from 1 to %d", maxEntries)
	}
	text := strings.ToLower(in.Text)
	return g.audit.latest(cmp.Or(in.Limit, defaultEntries), func(e Entry) bool {
		all := strings.Join([]string{e.User, e.Address, e.Action, e.Request, e.Detail}, "\n")
		return (e.Refused || !in.Refused) && strings.Contains(strings.ToLower(all), text)
	})
}
