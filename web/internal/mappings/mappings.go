// Package mappings serves assets, rules, equipment types, templates and previews.
package mappings

import "github.com/taglift/taglift/web/internal/api"

// Routes returns the package's part of the API.
func Routes(*api.Env) []api.Route { return nil }
