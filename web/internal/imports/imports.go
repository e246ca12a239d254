// Package imports imports tag lists into the draft.
package imports

import "github.com/taglift/taglift/web/internal/api"

// Routes returns the package's part of the API.
func Routes(*api.Env) []api.Route { return nil }
