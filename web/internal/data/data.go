// Package data serves stored messages and dead letters.
package data

import "github.com/taglift/taglift/web/internal/api"

// Routes returns the package's part of the API.
func Routes(*api.Env) []api.Route { return nil }
