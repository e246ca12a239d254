package changes

import (
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/history"
	"github.com/taglift/taglift/web/internal/workspace"
)

type author struct{ user, note string }

func (s *service) start() {
	s.history, s.disk = history.Open(filepath.Join(s.Dir, "history")), s.Workspace.Draft().OnDisk()
	s.fixed = fixedIn(s.disk, s.Loader.Path)
	s.Gateway.OnReload(func() { s.observe() })
	s.observe()
}

func (s *service) credit(a author) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.author = a
}

// observe records the files if the gateway has loaded them since the last call,
// and returns the running plan.
func (s *service) observe() *pipeline.Plan {
	s.mu.Lock()
	defer s.mu.Unlock()
	if plan := s.Gateway.Plan(); s.recorded != nil && plan.Mapping == s.recorded.Mapping {
		s.recorded = plan // No file was loaded; a temporary stream may have come or gone.
	} else {
		s.recorded = plan
		texts, err := s.disk.Texts()
		if err == nil {
			err = s.history.Record(texts, s.author.user, s.author.note)
		}
		if s.unrecorded = err != nil; s.unrecorded {
			s.Log.Warn("this configuration is missing from the history", "error", err)
		}
	}
	return s.recorded
}

// unloaded reports whether the files on disk are not those that run. It needs s.mu.
func (s *service) unloaded() bool {
	texts, err := s.disk.Texts()
	return !s.unrecorded && (err != nil || !s.history.IsLatest(texts))
}

// Versions are the sets of files that the gateway has run with, the latest first.
type Versions struct {
	Versions []history.Version `json:"versions"`
}

// VersionNumber names one of them.
type VersionNumber struct {
	Number int `path:"number" json:"-"`
}

// Comparison asks for a diff of a version.
type Comparison struct {
	VersionNumber
	// From is the version to compare it with; by default the one before.
	From int `query:"from" json:"-"`
}

// Diffs are the files that differ.
type Diffs struct {
	Files []FileDiff `json:"files"`
}

func (s *service) historyRoutes() []api.Route {
	return []api.Route{
		api.JSON("GET /history", api.Viewer, "The versions of the configuration", func(*api.Request, api.None) (out Versions, err error) {
			out.Versions, err = s.history.Versions()
			return out, err
		}),
		api.JSON("GET /history/{number}", api.Viewer, "What a version changed", func(_ *api.Request, in Comparison) (out Diffs, err error) {
			after, err := s.version(in.Number)
			if err != nil {
				return out, err
			}
			before, err := s.history.Texts(in.Number - 1)
			if in.From != 0 {
				before, err = s.version(in.From)
			}
			return Diffs{diffAll(s.disk.Main(), before, after)}, err
		}),
		api.JSON("POST /history/{number}/rollback", api.Admin, "Replace the draft with a version, to review and apply", func(r *api.Request, in VersionNumber) (api.None, error) {
			texts, err := s.version(in.Number)
			if err != nil {
				return api.None{}, err
			}
			r.Detail = fmt.Sprint("version ", in.Number)
			return s.change(r, func(d *workspace.Draft) error { return d.Revert(texts) })
		}),
	}
}

func (s *service) version(number int) (map[string]string, error) {
	texts, err := s.history.Texts(number)
	if texts == nil && err == nil {
		return nil, api.Errorf(http.StatusNotFound, "the history has no version %d", number)
	}
	return texts, err
}
