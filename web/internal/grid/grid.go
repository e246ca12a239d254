// Package grid serves the tag table with live values.
package grid

import "github.com/taglift/taglift/web/internal/api"

// Routes returns the package's part of the API.
func Routes(*api.Env) []api.Route { return nil }
