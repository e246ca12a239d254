// Package system tells how the gateway is doing.
package system

import (
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
)

// Routes returns the package's part of the API.
func Routes(env *api.Env, logs *Logs) []api.Route {
	return []api.Route{
		api.JSON("GET /status", api.Viewer, "How sources, the store, streams and sinks are doing", func(*api.Request, api.None) (pipeline.Status, error) {
			return env.Gateway.Status(), nil
		}),
		api.JSON("GET /logs", api.Viewer, "The latest lines of the log", func(*api.Request, api.None) (any, error) { return logs.all(), nil }),
	}
}
