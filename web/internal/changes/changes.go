// Package changes edits the draft, applies it, and keeps what was applied.
package changes

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/history"
	"github.com/taglift/taglift/web/internal/system"
	"github.com/taglift/taglift/web/internal/workspace"
)

const maxEdits = 100

// service is what the routes share.
type service struct {
	*api.Env
	history *history.History
	disk    *workspace.Draft // without changes
	fixed   fixed
	logs    *system.Logs

	mu         sync.Mutex
	recorded   *pipeline.Plan // the last that the history has seen
	unrecorded bool           // the history could not take it
	author     author         // of the reload that is under way
	known      struct {       // the last State, and what it holds for
		State
		plan *pipeline.Plan
	}
}

// State is what every page needs to know of the draft.
type State struct {
	Revision string `json:"revision"`
	Changed  bool   `json:"changed"`
	// Files names the changed files, and Conflicts those also edited on disk.
	Files     []string `json:"files,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
	// Unloaded says that the draft has no changes, and that the files on disk
	// have some which the gateway has not loaded.
	Unloaded bool `json:"unloaded,omitempty"`
	// Restart names the saved settings that wait for a restart.
	Restart []string `json:"restart,omitempty"`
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

// Edit is a new value for a part of the configuration.
type Edit struct {
	Place
	Setting
}

// Edits are new values by their paths, which are keys joined by "/".
type Edits struct {
	Values map[string]any `json:"values"`
}

// Text is the configuration file, with its secrets masked.
type Text struct {
	Text string `json:"text"`
}

// Resolution settles a file that was changed both in the draft and on disk.
type Resolution struct {
	File string `json:"file"`
	Keep string `json:"keep"` // "draft", "disk" or "both"
}

// Routes returns the package's part of the API.
func Routes(env *api.Env, logs *system.Logs) []api.Route {
	s := &service{Env: env, logs: logs}
	s.start()
	return slices.Concat([]api.Route{
		api.JSON("GET /draft", api.Viewer, "The draft's revision, and whether it has changes", func(*api.Request, api.None) (State, error) {
			return s.state(), nil
		}),
		api.JSON("DELETE /draft", api.Admin, "Discard the draft's changes", func(r *api.Request, _ api.None) (api.None, error) {
			return s.change(r, func(d *workspace.Draft) error { d.Discard(); return nil })
		}),
		api.JSON("GET /draft/config/{path...}", api.Viewer, "A part of the configuration", func(_ *api.Request, at Place) (Setting, error) {
			value, err := env.Workspace.Draft().Get(at.keys()...)
			return Setting{value}, err
		}),
		api.JSON("PUT /draft/config/{path...}", api.Admin, "Change a part of the configuration; null removes it", func(r *api.Request, in Edit) (api.None, error) {
			return s.change(r, func(d *workspace.Draft) error { return d.Set(in.Value, in.keys()...) })
		}),
		api.JSON("PATCH /draft", api.Admin, "Change several parts of the configuration, all or none", s.patch),
		api.JSON("GET /draft/text", api.Viewer, "The configuration file as text", func(*api.Request, api.None) (Text, error) {
			d := env.Workspace.Draft()
			text, err := d.Read(d.Main())
			return Text{text}, err
		}),
		api.JSON("PUT /draft/text", api.Admin, "Replace the configuration file's text", func(r *api.Request, in Text) (api.None, error) {
			return s.change(r, func(d *workspace.Draft) error { return d.Write(d.Main(), in.Text) })
		}),
		api.JSON("POST /draft/resolve", api.Admin, "Settle a file that was also edited on disk", func(r *api.Request, in Resolution) (api.None, error) {
			r.Detail = in.File + ": keep " + in.Keep
			return s.change(r, func(d *workspace.Draft) error { return d.Resolve(in.File, in.Keep) })
		}),
		api.JSON("GET /draft/review", api.Viewer, "What applying the draft would do", s.review),
		api.JSON("POST /draft/apply", api.Admin, "Save the draft and put it to work; If-Match is the revision that was reviewed", s.apply),
		uploadRoute(env),
	}, s.historyRoutes(), s.backupRoutes())
}

func (s *service) change(r *api.Request, edit func(*workspace.Draft) error) (api.None, error) {
	_, err := s.Change(r, edit)
	return api.None{}, err
}

func (s *service) patch(r *api.Request, in Edits) (api.None, error) {
	paths := slices.Sorted(maps.Keys(in.Values))
	if len(paths) > maxEdits {
		return api.None{}, fmt.Errorf("at most %d parts can be changed at once", maxEdits)
	}
	r.Detail = strings.Join(paths, ", ")
	return s.change(r, func(d *workspace.Draft) error {
		for _, path := range paths {
			if err := d.Set(in.Values[path], Place{path}.keys()...); err != nil {
				return err
			}
		}
		return nil
	})
}

// state is asked for every few seconds by every page, and so is remembered.
func (s *service) state() State {
	d, plan := s.Workspace.Draft(), s.observe()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known.Revision != d.Revision() || s.known.plan != plan {
		s.known.plan, s.known.State = plan, State{
			Revision: d.Revision(), Changed: len(d.Changed()) > 0, Files: d.ChangedNames(), Conflicts: d.Conflicts(),
			Unloaded: len(d.Changed()) == 0 && s.unloaded(), Restart: s.fixed.changedIn(s.disk),
		}
	}
	return s.known.State
}
