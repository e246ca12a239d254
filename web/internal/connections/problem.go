package connections

import (
	"errors"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// planOf returns a plan of a copy of the draft, whose sources may be run.
func planOf(d *workspace.Draft) (*pipeline.Plan, error) {
	plan, err := d.Probe()
	return plan, api.Causes(api.LinesOf(err))
}

// explain returns a source's error with its remedy and without secrets, for a
// route that has no steps to show.
func (s *service) explain(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if fault, ok := errors.AsType[*southbound.Fault](err); ok && fault.Remedy != "" {
		text = fault.Err.Error() + "; " + fault.Remedy
	}
	return errors.New(s.Workspace.Draft().Scrubber()(text))
}
