// Package changes edits the draft, applies it, and keeps what was applied.
package changes

import (
	"strings"

	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// State is what every page needs to know of the draft.
type State struct {
	Revision string `json:"revision"`
	Changed  bool   `json:"changed"`
}

// Place is a part of the configuration, as keys joined by "/".
type Place struct {
	Path string `path:"path" json:"-"`
}

func (p Place) keys() []string {
	return strings.FieldsFunc(p.Path, func(r rune) bool { return r == '/' })
}

// Setting is the value of a part of the configuration, or null if it has none.
type Setting struct {
	Value any `json:"value"`
}

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	type edit struct {
		Place
		Setting
	}
	return []api.Route{
		api.JSON("GET /draft", api.Viewer, "The draft's revision, and whether it has changes", func(*api.Request, api.None) (State, error) {
			d := env.Workspace.Draft()
			return State{d.Revision(), len(d.Changed()) > 0}, nil
		}),
		api.JSON("GET /draft/config/{path...}", api.Viewer, "A part of the configuration", func(_ *api.Request, at Place) (Setting, error) {
			value, err := env.Workspace.Draft().Get(at.keys()...)
			return Setting{value}, err
		}),
		api.JSON("PUT /draft/config/{path...}", api.Admin, "Change a part of the configuration; null removes it", func(r *api.Request, in edit) (api.None, error) {
			_, err := env.Change(r, func(d *workspace.Draft) error { return d.Set(in.Value, in.keys()...) })
			return api.None{}, err
		}),
		api.JSON("POST /draft/apply", api.Admin, "Save the draft and put it to work", func(*api.Request, api.None) (none api.None, err error) {
			_, err = env.Workspace.Apply("*", func(*workspace.Draft) error { return env.Gateway.Reload(env.Loader) })
			return none, err
		}),
		uploadRoute(env),
	}
}
