// Package sites tells how the sites of the gateway's fleet are doing.
package sites

import (
	"errors"
	"sync"
	"time"

	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
)

// fresh is how long an answer is used again, so that many pages cost the link no
// more than one.
const fresh = 5 * time.Second

// Survey is what the fleet's server has heard.
type Survey struct {
	// Sites is empty for a gateway that is in no fleet.
	Sites []fleet.Site `json:"sites"`
	// Error says why the server could not be asked.
	Error string `json:"error,omitempty"`
}

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	var mu sync.Mutex
	var last Survey
	var asked time.Time
	return []api.Route{
		api.JSON("GET /fleet", api.Viewer, "How each site of the gateway's fleet is doing", func(r *api.Request, _ api.None) (Survey, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(asked) < fresh {
				return last, nil
			}
			sites, err := fleet.Box{Config: env.Loader.Path, Site: env.Gateway.Plan().Config.Site.ID}.Status(r.Context())
			survey := Survey{Sites: append([]fleet.Site{}, sites...)}
			if errors.Is(err, pipeline.ErrNoFleet) {
				return survey, nil
			} else if err != nil {
				survey.Error = err.Error()
			}
			if r.Context().Err() == nil {
				last, asked = survey, time.Now()
			}
			return survey, nil
		}),
	}
}
