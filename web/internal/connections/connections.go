// Package connections adds, tests and browses sources and sinks.
package connections

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/taglift/taglift/web/internal/api"
)

// The two sides of a gateway, which are also their keys in the configuration.
const (
	sources = "sources"
	sinks   = "sinks"
)

// maxProbes bounds the connections that are open for tests and browsing. A PLC
// has few to spare.
const maxProbes = 8

type service struct {
	*api.Env
	probes chan struct{}
}

// Named is a source or sink in a route's path.
type Named struct {
	Name string `path:"name" json:"-"`
}

// Unsaved is a source or sink, perhaps with settings that are not in the draft.
type Unsaved struct {
	Named
	// Settings are its keys in gateway.yaml. Without them, the draft's are used.
	Settings map[string]any `json:"settings,omitempty"`
}

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := &service{env, make(chan struct{}, maxProbes)}
	const source = "/connections/sources/{name}"
	return slices.Concat([]api.Route{
		api.JSON("GET /connections", api.Viewer, "The draft's sources and sinks", s.list),
		api.JSON("GET /connections/types", api.Viewer, "The types of source and sink, with their options", s.types),
	}, s.side(sources, "source").routes(), s.side(sinks, "sink").routes(), []api.Route{
		api.JSON("POST "+source+"/certificates", api.Admin, "The gateway's own certificate, and those of a source's servers", s.certificates).Looking(),
		api.JSON("POST "+source+"/trust", api.Admin, "Approve a server's certificate or withdraw that, at once", s.trust),
		api.JSON("POST "+source+"/browse", api.Admin, "What a source's server has in a folder", s.browse).Looking(),
		api.Events("POST "+source+"/listen", api.Admin, "The topics and values that a source hears", s.listen).Looking(),
		api.JSON("POST "+source+"/match", api.Admin, "The registers that fit what a device's display shows", s.match).Looking(),
		api.JSON("POST "+source+"/read", api.Admin, "The present value of a tag that is not in the table", s.read).Looking(),
		api.JSON("POST "+source+"/tags", api.Admin, "Add rows for a source to the draft's tag table", s.addTags),
	})
}

// side is the routes that sources and sinks both have.
type side struct {
	*service
	key, noun string
}

func (s *service) side(key, noun string) side { return side{s, key, noun} }

func (s side) routes() []api.Route {
	one := "/connections/" + s.key + "/{name}"
	return []api.Route{
		api.JSON("POST "+one, api.Admin, "Add a "+s.noun+" to the draft", s.add),
		api.JSON("PUT "+one, api.Admin, "Replace the settings of a "+s.noun+" in the draft", s.replace),
		api.JSON("DELETE "+one, api.Admin, "Remove a "+s.noun+" from the draft, with any tags and rules of its own", s.remove),
		api.JSON("POST "+one+"/check", api.Admin, "What is wrong with the settings of a "+s.noun+", by key", s.check).Looking(),
		api.JSON("POST "+one+"/test", api.Admin, "Try the connection of a "+s.noun+", step by step", s.test).Looking(),
	}
}

// begin takes one of the probes for at most a given time, until end is called.
func (s *service) begin(r *api.Request, limit time.Duration) (ctx context.Context, end func(), err error) {
	select {
	case s.probes <- struct{}{}:
	default:
		return nil, nil, api.Errorf(http.StatusTooManyRequests, "%d tests or searches are already running; wait for one to end", maxProbes)
	}
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	return ctx, func() { cancel(); <-s.probes }, nil
}
