// Package web answers HTTP for a gateway: health, metrics, the API and the pages.
package web

import (
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/access"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/appliance"
	"github.com/taglift/taglift/web/internal/changes"
	"github.com/taglift/taglift/web/internal/connections"
	"github.com/taglift/taglift/web/internal/data"
	"github.com/taglift/taglift/web/internal/grid"
	"github.com/taglift/taglift/web/internal/imports"
	"github.com/taglift/taglift/web/internal/mappings"
	"github.com/taglift/taglift/web/internal/system"
	"github.com/taglift/taglift/web/internal/workspace"
	"github.com/taglift/taglift/web/ui"
)

// Server is an http.Handler. It answers for its health even before it has a gateway.
type Server struct {
	mux      *http.ServeMux
	log      *slog.Logger
	logs     system.Logs
	attached atomic.Pointer[attached]
}

type attached struct {
	gateway *pipeline.Gateway
	api     http.Handler
}

// NewServer returns a server that has no gateway yet.
func NewServer(log *slog.Logger) *Server {
	s := &Server{mux: http.NewServeMux()}
	s.log = s.logs.Tee(log)
	handleHealth(s.mux, func() (none pipeline.Status) {
		if a := s.attached.Load(); a != nil {
			return a.gateway.Status()
		}
		return none
	})
	s.mux.HandleFunc(api.Prefix+"/", func(w http.ResponseWriter, r *http.Request) {
		if a := s.attached.Load(); a != nil {
			a.api.ServeHTTP(w, r)
		} else {
			api.Fail(w, api.Errorf(http.StatusServiceUnavailable, "the gateway is waiting for its disk"))
		}
	})
	s.mux.Handle("/", ui.Handler())
	return s
}

// Log returns the server's logger, whose latest lines the pages show.
func (s *Server) Log() *slog.Logger { return s.log }

// Attach gives the server its gateway, and the loader of that one's configuration.
func (s *Server) Attach(g *pipeline.Gateway, loader pipeline.Loader) {
	env := &api.Env{
		Gateway: g, Loader: loader, Workspace: workspace.Open(loader),
		Dir: filepath.Join(g.Plan().Config.Store.Dir, "web"), Log: s.log,
	}
	mux := http.NewServeMux()
	for _, route := range s.routes(env) {
		mux.HandleFunc(route.Method+" "+api.Prefix+route.Path, func(w http.ResponseWriter, r *http.Request) {
			if err := route.Serve(&api.Request{Request: r, Reply: w, User: "admin", Role: api.Admin}); err != nil {
				api.Fail(w, err)
			}
		})
	}
	s.attached.Store(&attached{g, mux})
}

func (s *Server) routes(env *api.Env) []api.Route {
	return slices.Concat(
		access.Routes(env), system.Routes(env, &s.logs), changes.Routes(env), connections.Routes(env),
		grid.Routes(env), mappings.Routes(env), imports.Routes(env), data.Routes(env), appliance.Routes(env),
	)
}

// Listen opens the address that a configuration gives.
func (s *Server) Listen(c *config.Config) (net.Listener, error) {
	return net.Listen("tcp", c.Web.Listen)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }
