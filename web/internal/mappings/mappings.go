// Package mappings serves assets, rules, equipment types, templates and previews.
package mappings

import (
	"sync"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/web/internal/api"
)

// Units lists the units that the gateway knows.
type Units struct {
	Units []mapping.Unit `json:"units"`
}

type service struct{ *api.Env }

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := &service{env}
	units := sync.OnceValue(mapping.Units)
	return []api.Route{
		api.JSON("GET /units", api.Viewer, "The units that the gateway knows", func(*api.Request, api.None) (Units, error) {
			return Units{units()}, nil
		}),
		api.JSON("GET /assets", api.Viewer, "The draft's assets, and the properties and units in use", s.assets),
	}
}
