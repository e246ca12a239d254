// Package web answers HTTP for a gateway: health, metrics, the API and the pages.
package web

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/access"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/appliance"
	"github.com/taglift/taglift/web/internal/changes"
	"github.com/taglift/taglift/web/internal/connections"
	"github.com/taglift/taglift/web/internal/data"
	"github.com/taglift/taglift/web/internal/definitions"
	"github.com/taglift/taglift/web/internal/feeds"
	"github.com/taglift/taglift/web/internal/grid"
	"github.com/taglift/taglift/web/internal/https"
	"github.com/taglift/taglift/web/internal/imports"
	"github.com/taglift/taglift/web/internal/mappings"
	"github.com/taglift/taglift/web/internal/query"
	"github.com/taglift/taglift/web/internal/sites"
	"github.com/taglift/taglift/web/internal/streams"
	"github.com/taglift/taglift/web/internal/system"
	"github.com/taglift/taglift/web/internal/workspace"
	"github.com/taglift/taglift/web/ui"
)

// Server is an http.Handler. It answers for its health even before it has a gateway.
type Server struct {
	mux  *http.ServeMux
	log  *slog.Logger
	logs system.Logs
	// console is for what the pages must not show.
	console      *slog.Logger
	guest        access.Guest
	certificates https.Certificates
	attached     atomic.Pointer[attached]
	listening    atomic.Pointer[listening]
	announced    sync.Once
}

type attached struct {
	gateway *pipeline.Gateway
	guard   *access.Guard
	routes  []api.Route
	api     http.Handler
}

type listening struct {
	config  *config.Config
	address string
}

// NewServer returns a server that has no gateway yet.
func NewServer(log *slog.Logger) *Server {
	s := &Server{mux: http.NewServeMux(), console: log}
	s.log = s.logs.Tee(log)
	s.certificates.Log = s.log
	status := func() (none pipeline.Status) {
		if a := s.attached.Load(); a != nil {
			return a.gateway.Status()
		}
		return none
	}
	handleHealth(s.mux, Metrics(status), func() []string { now := status(); return now.NotReady() })
	s.mux.Handle(api.Prefix+"/", s.private(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a := s.attached.Load(); a != nil {
			a.api.ServeHTTP(w, r)
		} else {
			api.Fail(w, api.Errorf(http.StatusServiceUnavailable, "the gateway is waiting for its disk"))
		}
	})))
	s.mux.Handle("/", s.private(ui.Handler()))
	return s
}

// Log returns the server's logger, whose latest lines the pages show.
func (s *Server) Log() *slog.Logger { return s.log }

// Invite returns a code that logs in as an admin of the given name, with no account
// and for as long as the server runs. The page #/enter/CODE sends it. Call it before
// Attach; the set-up link is then not printed.
func (s *Server) Invite(name string) (code string) {
	s.guest = access.Guest{Name: name, Code: rand.Text()}
	return s.guest.Code
}

// Attach gives the server its gateway, and the loader of that one's configuration.
func (s *Server) Attach(g *pipeline.Gateway, loader pipeline.Loader) {
	env := &api.Env{Gateway: g, Loader: loader, Workspace: workspace.Open(loader), Dir: dirOf(g.Plan().Config), Log: s.log}
	guard := access.NewGuard(env.Dir, s.log, s.guest)
	routes := api.Described(slices.Concat(
		guard.Routes(), system.Routes(env, &s.logs), changes.Routes(env, &s.logs), connections.Routes(env),
		grid.Routes(env), mappings.Routes(env), imports.Routes(env), streams.Routes(env), definitions.Routes(env),
		data.Routes(env), query.Routes(env), feeds.Routes(env), appliance.Routes(env), sites.Routes(env),
	))
	s.attached.Store(&attached{g, guard, routes, guard.Handler(routes)})
	s.announce()
}

// Listen opens the address that a configuration gives, for HTTPS and plain HTTP.
func (s *Server) Listen(c *config.Config) (net.Listener, error) {
	l, err := net.Listen("tcp", c.Web.Listen)
	if err != nil {
		return nil, err
	}
	s.listening.Store(&listening{c, l.Addr().String()})
	s.announce()
	return https.Listener(l, func() (*tls.Certificate, error) {
		if c := s.config(); c.Web.Secure() {
			return s.certificates.Get(c.Web, dirOf(c))
		}
		return nil, errors.New("HTTPS is off")
	}), nil
}

// config returns the configuration now in force, or nil if none is known yet.
func (s *Server) config() *config.Config {
	if a := s.attached.Load(); a != nil {
		return a.gateway.Plan().Config
	}
	if l := s.listening.Load(); l != nil {
		return l.config
	}
	return nil
}

// announce says how to get in, once there are both a gateway and a listener.
func (s *Server) announce() {
	a, l := s.attached.Load(), s.listening.Load()
	if a == nil || l == nil || s.guest.Code != "" {
		return
	}
	s.announced.Do(func() {
		e, err := entrance(l.config, l.address, a.guard.Accounts, &s.certificates)
		if err != nil {
			s.log.Error("logins are not in order; collection goes on", "error", err)
		}
		if e.Fingerprint != "" {
			s.log.Info("the web UI uses HTTPS", "certificate_sha256", e.Fingerprint)
		}
		for _, link := range e.Links {
			if e.Code != "" {
				s.console.Warn("there is no admin yet; open this link to create one", "link", link, "code", e.Code)
			} else {
				s.log.Info("the web UI is ready", "link", link)
			}
		}
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setHeaders(w.Header())
	if r.ContentLength != 0 {
		r = r.WithContext(r.Context()) // The server goes by the body of its own copy.
		r.Body = pace(w, r.Body, bodyPatience)
	}
	s.mux.ServeHTTP(w, r)
}
