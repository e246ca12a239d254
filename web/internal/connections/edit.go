package connections

import (
	"errors"
	"net/http"
	"slices"

	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Checked is what is wrong with some settings.
type Checked struct {
	Problems []api.Problem `json:"problems"`
}

func (s side) missing(name string) error {
	return api.Errorf(http.StatusNotFound, "the draft has no %s %q", s.noun, name)
}

func (s side) has(d *workspace.Draft, name string) bool {
	_, exists := entriesOf(d, s.key)[name]
	return exists
}

// fork returns a copy of the draft that has the given settings.
func (s side) fork(in Unsaved) (*workspace.Draft, error) {
	d := s.Workspace.Draft().Fork()
	if in.Settings != nil {
		return d, d.Set(in.Settings, s.key, in.Name)
	}
	if !s.has(d, in.Name) {
		return nil, s.missing(in.Name)
	}
	return d, nil
}

func (s side) check(_ *api.Request, in Unsaved) (Checked, error) {
	d, err := s.fork(in)
	if err == nil {
		_, err = d.Plan()
	} else if len(api.ProblemsOf(err, s.key, in.Name)) == 0 {
		return Checked{}, err
	}
	return Checked{api.ProblemsOf(err, s.key, in.Name)}, nil
}

func (s side) add(r *api.Request, in Unsaved) (api.None, error) { return s.save(r, in, false) }

func (s side) replace(r *api.Request, in Unsaved) (api.None, error) { return s.save(r, in, true) }

// save refuses settings that are wrong in themselves. What they break elsewhere
// is left for the user to mend in the draft.
func (s side) save(r *api.Request, in Unsaved, exists bool) (api.None, error) {
	r.Detail = in.Name
	_, err := s.Change(r, func(d *workspace.Draft) error {
		switch has := s.has(d, in.Name); {
		case in.Settings == nil:
			return errors.New("settings are required")
		case has && !exists:
			return api.Errorf(http.StatusConflict, "there is already a %s %q", s.noun, in.Name)
		case exists && !has:
			return s.missing(in.Name)
		}
		if err := d.Set(in.Settings, s.key, in.Name); err != nil {
			return err
		}
		_, err := d.Plan()
		return api.AsError(api.ProblemsOf(err, s.key, in.Name))
	})
	return api.None{}, err
}

func (s side) remove(r *api.Request, in Named) (api.None, error) {
	r.Detail = in.Name
	_, err := s.Change(r, func(d *workspace.Draft) error {
		if !s.has(d, in.Name) {
			return s.missing(in.Name)
		}
		if s.key == sources {
			if err := dropTags(d, func(source string) bool { return source == in.Name }); err != nil {
				return err
			}
		}
		if len(entriesOf(d, s.key)) == 1 {
			return d.Set(map[string]any{}, s.key)
		}
		return d.Set(nil, s.key, in.Name)
	})
	return api.None{}, err
}

// dropTags removes the rows and the rules of some sources.
func dropTags(d *workspace.Draft, gone func(source string) bool) error {
	table, err := d.Table()
	if err != nil {
		return err
	}
	rows := len(table.Rows)
	table.Remove(func(row int) bool { return gone(table.Get(row, "source")) })
	if len(table.Rows) < rows {
		if err := d.SetTable(table); err != nil {
			return err
		}
	}
	rules := rulesOf(d)
	switch kept := slices.DeleteFunc(slices.Clone(rules), func(rule any) bool { return sourceOf(rule) != "" && gone(sourceOf(rule)) }); len(kept) {
	case len(rules):
		return nil
	case 0:
		return d.Set(nil, "rules")
	default:
		return d.Set(kept, "rules")
	}
}

// alone returns a copy of the draft with one source or sink and nothing else, so
// that it can be tried whatever is wrong with the rest.
func (s side) alone(in Unsaved, withTags bool) (*workspace.Draft, error) {
	d, err := s.fork(in)
	if err != nil {
		return nil, err
	}
	own := map[string]any{in.Name: entriesOf(d, s.key)[in.Name]}
	err = errors.Join(d.Set(own, s.key), d.Set(nil, "streams"))
	if s.key == sources {
		err = errors.Join(err, d.Set(nil, sinks))
	} else {
		err = errors.Join(err, d.Set(map[string]any{}, sources))
	}
	if withTags {
		return d, errors.Join(err, dropTags(d, func(source string) bool { return source != in.Name }))
	}
	return d, errors.Join(err, d.Set(nil, "tags"), d.Set(nil, "rules"), d.Set(nil, "template"))
}
