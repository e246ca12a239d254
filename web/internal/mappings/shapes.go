package mappings

import (
	"weak"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
)

// Faults is the outcome of validating a sample of each tag in the table.
type Faults struct {
	Tags   int              `json:"tags"`
	Faults []pipeline.Fault `json:"faults,omitempty"`
	// Problem has the draft's first errors. The rest is then of the running gateway.
	Problem string `json:"problem,omitempty"`
}

// verdicts keeps the last outcome, and lets one be worked out at a time.
type verdicts struct {
	turn   chan struct{}
	of     weak.Pointer[pipeline.Plan]
	faults []pipeline.Fault
}

func newVerdicts() *verdicts { return &verdicts{turn: make(chan struct{}, 1)} }

func (s service) faults(r *api.Request, _ api.None) (out Faults, err error) {
	plan, problem := s.plan(s.Workspace.Draft())
	v := s.verdicts
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-r.Context().Done():
		return out, r.Context().Err()
	}
	if v.of.Value() != plan {
		faults, err := plan.Validate(r.Context())
		if err != nil {
			return out, err
		}
		v.of, v.faults = weak.Make(plan), faults
	}
	rows, _ := plan.Mapping.Size()
	return Faults{rows, v.faults, problem}, nil
}
