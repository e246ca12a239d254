package access

import (
	"math"
	"net"
	"net/http"
	"strconv"

	"github.com/taglift/taglift/web/internal/api"
)

// Session says who is calling. Without a login it has no name.
type Session struct {
	Name string   `json:"name,omitempty"`
	Role api.Role `json:"role,omitempty"`
	// HasPassword is false for a token, and for the demo's guest.
	HasPassword bool `json:"has_password"`
	// NeedsSetup is true while there is no admin.
	NeedsSetup bool `json:"needs_setup"`
}

// Login is a name and a password, or the code of the demo's link.
type Login struct {
	Name     string `json:"name"`
	Password string `json:"password"`
	Code     string `json:"code"`
}

// PasswordChange replaces the caller's own password.
type PasswordChange struct {
	Current string `json:"current"`
	New     string `json:"new"`
}

func (g *Guard) loginRoutes() []api.Route {
	return []api.Route{
		api.JSON("GET /session", api.Anyone, "Who is logged in, and whether the gateway needs setting up", g.whoIs),
		api.JSON("POST /session", api.Anyone, "Log in", g.logIn),
		api.JSON("DELETE /session", api.Viewer, "Log out", func(r *api.Request, _ api.None) (api.None, error) {
			g.setSession(r, "")
			return api.None{}, nil
		}),
		api.JSON("POST /setup", api.Anyone, "Create the first admin", g.setUp),
		api.JSON("PUT /password", api.Viewer, "Change your own password", g.changePassword),
	}
}

func (g *Guard) whoIs(r *api.Request, _ api.None) (Session, error) {
	b, err := g.Accounts.file.read()
	if err != nil {
		return Session{}, err
	}
	return Session{r.User, r.Role, b.user(r.User) >= 0, !b.hasAdmin()}, nil
}

func (g *Guard) logIn(r *api.Request, in Login) (Session, error) {
	r.User = ""
	if in.Code != "" {
		err := g.attempt(r, "", func() error {
			if !same(in.Code, g.guest.Code) {
				return api.Errorf(http.StatusUnauthorized, "this link is no longer valid; use the one that the demo printed last")
			}
			return nil
		})
		if err != nil {
			return Session{}, err
		}
		return g.enter(r, caller{name: g.guest.Name, role: api.Admin})
	}
	u, err := g.checkPassword(r, in.Name, in.Password, api.Errorf(http.StatusUnauthorized, "the name or the password is wrong"))
	if err != nil {
		return Session{}, err
	}
	return g.enter(r, u.caller())
}

// checkPassword returns wrong if there is no such user, or that is not the password.
func (g *Guard) checkPassword(r *api.Request, name, password string, wrong error) (u storedUser, err error) {
	b, err := g.Accounts.file.read()
	if err != nil {
		return u, err
	}
	if i := b.user(name); i >= 0 {
		u = b.Users[i]
		r.User = u.Name // Any other name stays out of the audit log: it may be a password.
	}
	return u, g.attempt(r, fold(name), func() error {
		ok, err := g.Accounts.hasher.matches(r.Context(), password, u.Password)
		if err == nil && !ok {
			return wrong
		}
		return err
	})
}

// attempt checks a secret, unless too many wrong ones have come from this address
// or for this name. Where a user last logged in, failures elsewhere do not count.
func (g *Guard) attempt(r *api.Request, name string, check func() error) error {
	address, key := addressOf(r.Request), digest(name)
	allowances := []allowance{perAddress(address), perPair(address, key)}
	if last, _ := g.lastAddress.Load(name); name != "" && last != address {
		allowances = append(allowances, perName(key))
	}
	if wait := g.limits.take(allowances...); wait > 0 {
		seconds := int(math.Ceil(wait.Seconds()))
		r.Reply.Header().Set("Retry-After", strconv.Itoa(seconds))
		return api.Errorf(http.StatusTooManyRequests, "too many failed attempts; try again in %d s", seconds)
	}
	err := check()
	if err == nil {
		g.limits.giveBack(allowances...)
	}
	return err
}

func (g *Guard) setUp(r *api.Request, in Login) (Session, error) {
	allow := func(b *book) error { return g.Accounts.checkSetupCode(b, in.Code) }
	b, err := g.Accounts.file.read()
	if err == nil {
		err = g.attempt(r, "", func() error { return allow(b) })
	}
	if err != nil {
		return Session{}, err
	}
	u, err := g.Accounts.addUser(r.Context(), in.Name, api.Admin, in.Password, allow)
	if err != nil {
		return Session{}, err
	}
	g.Accounts.unsavedCode.Store(nil)
	return g.enter(r, u.caller())
}

func (g *Guard) changePassword(r *api.Request, in PasswordChange) (Session, error) {
	u, err := g.checkPassword(r, r.User, in.Current, api.Errorf(http.StatusForbidden, "the current password is wrong"))
	if err == nil {
		u, err = g.Accounts.changeUser(r.Context(), u.Name, api.Anyone, &in.New)
	}
	if err != nil {
		return Session{}, err
	}
	return g.enter(r, u.caller())
}

// enter begins a session.
func (g *Guard) enter(r *api.Request, c caller) (Session, error) {
	r.User, r.Role = c.name, c.role
	g.lastAddress.Store(c.name, addressOf(r.Request))
	g.setSession(r, g.sessions.begin(c))
	return g.whoIs(r, api.None{})
}

// setSession ends the request's session, and puts another in its place unless
// secret is "". The cookie names no path, and so gets that of the API, also
// behind a proxy that adds to it.
func (g *Guard) setSession(r *api.Request, secret string) {
	g.sessions.end(sessionOf(r.Request))
	cookie := cookieFor(r.Request)
	if cookie.Value = secret; secret == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(r.Reply, cookie)
}

// cookieFor names the cookie after the port and the scheme. Browsers share cookies
// between those, so tunnels to several gateways would log each other out.
func cookieFor(r *http.Request) *http.Cookie {
	_, port, _ := net.SplitHostPort(r.Host)
	cookie := &http.Cookie{Name: "taglift" + port, HttpOnly: true, SameSite: http.SameSiteStrictMode}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		cookie.Name, cookie.Secure = "__Secure-"+cookie.Name, true
	}
	return cookie
}

func sessionOf(r *http.Request) string {
	if cookie, err := r.Cookie(cookieFor(r).Name); err == nil {
		return cookie.Value
	}
	return ""
}
