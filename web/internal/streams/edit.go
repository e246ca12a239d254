package streams

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Named is a derived stream in a route's path.
type Named struct {
	Name string `path:"name" json:"-"`
}

// Unsaved is a derived stream with settings that need not be in the draft.
type Unsaved struct {
	Named
	// Settings are its keys in gateway.yaml.
	Settings map[string]any `json:"settings"`
}

// Edit is a derived stream, and where it is sent.
type Edit struct {
	Unsaved
	// Sinks has all the streams that some sinks are to read. The others stay as they are.
	Sinks map[string][]string `json:"sinks,omitempty"`
}

var errNoSettings = errors.New("settings are required")

func missing(name string) error {
	return api.Errorf(http.StatusNotFound, "the draft has no derived stream %q", name)
}

func (s *service) add(r *api.Request, in Edit) (api.None, error) { return s.save(r, in, false) }

func (s *service) replace(r *api.Request, in Edit) (api.None, error) { return s.save(r, in, true) }

// save refuses settings that are wrong in themselves, or that break a sound draft.
func (s *service) save(r *api.Request, in Edit, exists bool) (api.None, error) {
	r.Detail = in.Name
	_, err := s.Change(r, func(d *workspace.Draft) error {
		switch _, has := entriesOf(d, streams)[in.Name]; {
		case in.Settings == nil:
			return errNoSettings
		case has && !exists:
			return api.Errorf(http.StatusConflict, "there is already a stream %q", in.Name)
		case exists && !has:
			return missing(in.Name)
		}
		_, before := d.Fork().Plan()
		if err := errors.Join(d.Set(in.Settings, streams, in.Name), setSinks(d, in.Sinks)); err != nil {
			return err
		}
		_, err := d.Plan()
		if own := api.ProblemsOf(err, streams, in.Name); len(own) > 0 || before != nil {
			return api.AsError(own)
		}
		return api.Causes(api.LinesOf(err))
	})
	return api.None{}, err
}

// setSinks refuses to leave a sink without a stream, as it would then get the raw readings.
func setSinks(d *workspace.Draft, wanted map[string][]string) error {
	present := readers(d, sinks)
	for _, sink := range slices.Sorted(maps.Keys(wanted)) {
		switch from := wanted[sink]; {
		case present[sink] == nil:
			return api.Errorf(http.StatusNotFound, "the draft has no sink %q", sink)
		case len(from) == 0:
			return api.Errorf(http.StatusConflict, "the sink %s would have no stream to send; give it another, or remove it first", sink)
		case !slices.Equal(from, present[sink]):
			if err := d.Set(from, sinks, sink, "from"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *service) remove(r *api.Request, in Named) (api.None, error) {
	r.Detail = in.Name
	_, err := s.Change(r, func(d *workspace.Draft) error {
		others := readers(d, streams)
		if others[in.Name] == nil {
			return missing(in.Name)
		}
		delete(others, in.Name)
		c, _ := s.configOf(d.Fork()) // A stream may be removed to mend the draft.
		isWritten := func(stream string) bool { return stream == in.Name || c.WriterOf(stream) == in.Name }
		for _, other := range slices.Sorted(maps.Keys(others)) {
			if slices.ContainsFunc(others[other], isWritten) {
				return api.Errorf(http.StatusConflict, "the stream %s reads it; change or remove that one first", other)
			}
		}
		kept := readers(d, sinks)
		for sink, from := range kept {
			kept[sink] = slices.DeleteFunc(from, isWritten)
		}
		if err := setSinks(d, kept); err != nil {
			return err
		}
		if len(others) == 0 {
			return d.Set(nil, streams)
		}
		return d.Set(nil, streams, in.Name)
	})
	return api.None{}, err
}

// Checked is what is wrong with some settings.
type Checked struct {
	Problems []api.Problem `json:"problems"`
	// Warnings are about names that fit no stored tag. They keep nothing from being saved.
	Warnings []api.Problem `json:"warnings"`
}

func (s *service) check(r *api.Request, in Unsaved) (Checked, error) {
	if in.Settings == nil {
		return Checked{}, errNoSettings
	}
	d := s.Workspace.Draft().Fork()
	if err := d.Set(in.Settings, streams, in.Name); err != nil {
		return Checked{}, fmt.Errorf("the settings cannot be put in the draft: %w", err)
	}
	plan, err := d.Plan()
	checked := Checked{api.ProblemsOf(err, streams, in.Name), []api.Problem{}}
	if err == nil {
		checked.Warnings = unanswered(plan.Stream(in.Name).Uses(), s.stored(r.Context(), plan.Config.Streams[in.Name].From))
	}
	return checked, nil
}
