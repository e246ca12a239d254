package access

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	// maxOpenBody bounds the body of a route that needs no login.
	maxOpenBody = 8 << 10
	// recheckEvery is how soon a stream notices that its caller has lost the right to it.
	recheckEvery = time.Second
)

// Guest is an admin without an account, who logs in with a code.
type Guest struct{ Name, Code string }

// Guard stands before every route.
type Guard struct {
	Accounts *Accounts
	guest    Guest
	audit    Audit
	origins  http.CrossOriginProtection
	sessions sessions
	limits   limiter
	// lastAddress has, by user, the address of the last login.
	lastAddress sync.Map
	// lastUsed has, by digest, the time of a token's last call.
	lastUsed sync.Map
}

// NewGuard keeps its files in dir. The zero guest is nobody.
func NewGuard(dir string, log *slog.Logger, guest Guest) *Guard {
	start := time.Now()
	now := func() time.Duration { return time.Since(start) }
	return &Guard{
		Accounts: OpenAccounts(dir), guest: guest, audit: Audit{dir, log},
		sessions: sessions{now: now, byDigest: map[string]*session{}},
		limits:   limiter{now: now, whole: map[string]time.Duration{}},
	}
}

// Handler serves routes, under api.Prefix, to those who may call them.
func (g *Guard) Handler(routes []api.Route) http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.Handle(route.Method+" "+api.Prefix+route.Path, g.handle(route))
	}
	mux.Handle("/", g.handle(api.Route{Role: api.Viewer, Summary: "An unknown route", Looks: true, Serve: func(r *api.Request) error {
		return api.Errorf(http.StatusNotFound, "there is no route %s %s; see %s/openapi.json", r.Method, r.URL.Path, api.Prefix)
	}}))
	return mux
}

func (g *Guard) handle(route api.Route) http.HandlerFunc {
	return func(w http.ResponseWriter, plain *http.Request) {
		reply := &reply{ResponseWriter: w}
		r := &api.Request{Request: plain, Reply: reply}
		err := g.admit(route, r)
		if err != nil {
			// A page whose session has ended goes on asking, which is no news.
			if api.Status(err) == http.StatusForbidden {
				g.record(route.Summary, r, err, true)
			} else if _, sent := tokenOf(plain); sent && api.Status(err) == http.StatusUnauthorized {
				g.record("Call with a token that is not valid", r, err, true)
			}
		} else if err = g.serve(route, r); !route.Looks && (route.Method != http.MethodGet || r.Detail != "") {
			g.record(route.Summary, r, err, err != nil && (route.Role == api.Anyone || api.Status(err) == http.StatusForbidden))
		}
		if err == nil {
			return
		}
		if reply.begun {
			panic(http.ErrAbortHandler) // Half of a download must not look whole.
		}
		if api.Status(err) == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		api.Fail(w, err)
	}
}

// admit says who is calling, and returns an error if they may not.
func (g *Guard) admit(route api.Route, r *api.Request) error {
	c, err := g.identify(r.Request)
	r.User, r.Role = c.name, c.role
	switch {
	case err != nil:
		return err
	case g.origins.Check(r.Request) != nil:
		return api.Errorf(http.StatusForbidden, "a page of another site may not make this call")
	case c.role >= route.Role:
		return nil
	case c.role == api.Anyone:
		return api.Errorf(http.StatusUnauthorized, "log in, or send a valid token as Authorization: Bearer TOKEN")
	}
	return api.Errorf(http.StatusForbidden, "only an admin may do this")
}

// identify returns the zero caller for a stranger. It fails only if the users
// cannot be read.
func (g *Guard) identify(r *http.Request) (caller, error) {
	b, err := g.Accounts.file.read()
	if err != nil {
		return caller{}, err
	}
	if secret, sent := tokenOf(r); sent {
		sum := digest(secret)
		for _, t := range b.Tokens {
			if same(sum, t.SHA256) {
				g.lastUsed.Store(sum, stampTime())
				return caller{name: "token:" + t.Name, role: t.Role}, nil
			}
		}
		return caller{}, nil
	}
	c := g.sessions.use(sessionOf(r))
	if c.stamp == "" && c.name == g.guest.Name {
		return c, nil
	}
	if i := b.user(c.name); i < 0 || b.Users[i].caller() != c {
		return caller{}, nil
	}
	return c, nil
}

// caller takes in the password's hash, so that a change by hand ends sessions too.
func (u storedUser) caller() caller { return caller{u.Name, u.Role, u.Stamp + u.Password} }

func (g *Guard) serve(route api.Route, r *api.Request) error {
	if route.Role == api.Anyone {
		r.Body = http.MaxBytesReader(r.Reply, r.Body, maxOpenBody)
	} else if route.Gives == api.EventStream {
		ctx, cancel := context.WithCancel(r.Context())
		var watcher sync.WaitGroup
		defer watcher.Wait()
		defer cancel()
		sent := r.Clone(ctx)
		watcher.Go(func() {
			for backoff.Sleep(ctx, recheckEvery) == nil {
				if c, _ := g.identify(sent); c.role < route.Role {
					cancel()
				}
			}
		})
		r.Request = r.WithContext(ctx)
	}
	return route.Serve(r)
}

// record leaves out a client's refusals once they come in a flood.
func (g *Guard) record(action string, r *api.Request, err error, refused bool) {
	address := addressOf(r.Request)
	if refused && g.limits.take(allowance{"audit " + address, 100, 5 * time.Second}) > 0 {
		return
	}
	g.audit.Record(Entry{
		User: r.User, Address: address, Action: action, Request: r.Method + " " + strings.TrimPrefix(r.URL.Path, api.Prefix),
		Detail: r.Detail, Status: api.Status(err), Refused: refused,
	})
}

// tokenOf also takes a token as the password of HTTP Basic, which is all that some
// clients can send. The gateway never asks for Basic, so no browser offers it.
func tokenOf(r *http.Request) (secret string, sent bool) {
	if user, secret, ok := r.BasicAuth(); ok && user == "token" {
		return secret, true
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(secret), strings.EqualFold(scheme, "Bearer")
}

func addressOf(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// reply notes whether an answer has begun.
type reply struct {
	http.ResponseWriter
	begun bool
}

func (r *reply) Write(p []byte) (int, error) {
	r.begun = true
	return r.ResponseWriter.Write(p)
}

// Unwrap serves http.ResponseController.
func (r *reply) Unwrap() http.ResponseWriter { return r.ResponseWriter }
