package changes

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

const maxNote = 500

// Approval goes with a draft that is applied.
type Approval struct {
	// Note says why, for the history.
	Note string `json:"note,omitempty"`
}

// Applied is the result of applying a draft.
type Applied struct {
	// Restart names the settings that are saved, and wait for a restart.
	Restart []string `json:"restart,omitempty"`
}

func (s *service) apply(r *api.Request, in Approval) (out Applied, err error) {
	revision := strings.Trim(r.Header.Get("If-Match"), `"`)
	if revision == "" {
		return out, api.Errorf(http.StatusPreconditionRequired, "send the revision that was reviewed in If-Match, or * to apply whatever the draft holds")
	}
	if len(in.Note) > maxNote {
		return out, fmt.Errorf("the note is longer than the limit of %d bytes", maxNote)
	}
	r.Detail = strings.Join(s.Workspace.Draft().ChangedNames(), ", ")
	d, err := s.Workspace.Apply(revision, func(saved *workspace.Draft) (err error) {
		loader := s.Loader
		if out.Restart = s.fixed.changedIn(saved); out.Restart != nil {
			if loader.Overlay, err = s.fixed.overlay(loader.Path); err != nil {
				return err
			}
		}
		s.credit(author{r.User, saved.Scrubber()(in.Note)})
		defer s.credit(author{})
		return s.Gateway.Reload(loader)
	})
	if errors.Is(err, workspace.ErrConflict) {
		return out, api.Errorf(http.StatusPreconditionFailed, "the draft or its files have changed since they were reviewed; look again")
	} else if err != nil {
		return out, err
	}
	r.Reply.Header().Set(api.RevisionHeader, d.Revision())
	return out, nil
}

// fixed has the settings that only a restart changes, as they were at the start.
type fixed []fixedSetting

type fixedSetting struct {
	path          []string
	value, masked any
}

func fixedIn(d *workspace.Draft, file string) (f fixed) {
	text, _ := config.Overlay(nil).Read(file, workspace.MaxFileSize) // The gateway has just read it.
	for _, path := range [][]string{{"site", "id"}, {"store", "dir"}, {"web"}} {
		value, _ := config.Get(text, path...)
		masked, _ := d.Get(path...)
		f = append(f, fixedSetting{path, value, masked})
	}
	return f
}

func (f fixed) changedIn(d *workspace.Draft) (keys []string) {
	for _, setting := range f {
		if now, err := d.Get(setting.path...); err == nil && !reflect.DeepEqual(now, setting.masked) {
			keys = append(keys, strings.Join(setting.path, "."))
		}
	}
	return keys
}

// overlay returns the configuration with those settings as they are running, so
// that all the rest can take effect at once.
func (f fixed) overlay(file string) (config.Overlay, error) {
	text, err := config.Overlay(nil).Read(file, workspace.MaxFileSize)
	for _, setting := range f {
		if err == nil {
			text, err = config.Set(text, setting.value, setting.path...)
		}
	}
	return config.Overlay{filepath.Clean(file): text}, err
}
