// Package connections adds, tests and browses sources and sinks.
package connections

import "github.com/taglift/taglift/web/internal/api"

// Routes returns the package's part of the API.
func Routes(*api.Env) []api.Route { return nil }
