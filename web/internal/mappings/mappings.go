// Package mappings serves assets, rules, equipment types, templates and previews.
package mappings

import (
	"fmt"
	"iter"
	"strings"
	"sync"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Units lists the units that the gateway knows.
type Units struct {
	Units []mapping.Unit `json:"units"`
}

type service struct {
	*api.Env
	verdicts *verdicts
}

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := service{env, newVerdicts()}
	units := sync.OnceValue(mapping.Units)
	return []api.Route{
		api.JSON("GET /units", api.Viewer, "The units that the gateway knows", func(*api.Request, api.None) (Units, error) {
			return Units{units()}, nil
		}),
		api.JSON("GET /assets", api.Viewer, "The draft's assets, and the properties and units in use", s.assets),
		api.JSON("POST /assets/move", api.Admin, "Rename or move an asset, with all below it", s.moveAsset),
		api.JSON("GET /rules", api.Viewer, "The draft's rules, and how many tags each takes", s.rules),
		api.JSON("POST /rules/try", api.Viewer, "The tags that a rule would match", s.tryRule).Looking(),
		api.JSON("GET /equipment", api.Viewer, "The draft's equipment types", s.equipment),
		api.JSON("POST /equipment/try", api.Viewer, "The tags that an equipment type would give", s.tryEquipment).Looking(),
		api.JSON("PUT /equipment/{name}", api.Admin, "Add, change or rename an equipment type", s.putEquipment),
		api.JSON("DELETE /equipment/{name}", api.Admin, "Remove an equipment type that no row names", s.deleteEquipment),
		api.JSON("POST /equipment/{name}/instances", api.Admin, "Add an instance to the tag table", s.addInstance),
		api.JSON("GET /offers", api.Viewer, "Equipment types that could stand for repeated rows", s.offers),
		api.JSON("POST /offers/{offer}/accept", api.Admin, "Turn repeated rows into an equipment type", s.acceptOffer),
		api.JSON("GET /template", api.Viewer, "The site's template, the built-in ones, and the words that one may use", s.template),
		api.JSON("PUT /template", api.Admin, "Choose a built-in template for the site, or save one of your own", s.putTemplate),
		api.JSON("GET /faults", api.Viewer, "How samples of the draft's tags fail the shapes in force", s.faults),
		api.JSON("POST /preview", api.Viewer, "A tag's value under the draft, as a sentence, a graph and RDF", s.preview).Looking(),
	}
}

// mapping returns the draft's. While the draft has errors, it returns the running
// one and says why.
func (s service) mapping(d *workspace.Draft) (m *mapping.Mapping, problem string) {
	plan, problem := s.plan(d)
	return plan.Mapping, problem
}

// plan is like mapping.
func (s service) plan(d *workspace.Draft) (_ *pipeline.Plan, problem string) {
	plan, err := d.Plan()
	if err != nil {
		lines := strings.SplitN(err.Error(), "\n", maxProblems+1)
		return s.Gateway.Plan(), strings.Join(lines[:min(len(lines), maxProblems)], "\n")
	}
	return plan, ""
}

// maxProblems bounds the draft's errors that an answer quotes.
const maxProblems = 5

// tags yields the tags that there would be under a mapping: those that are heard,
// unless it takes them out of the table, and then the rest of its table.
func (s service) tags(m *mapping.Mapping) iter.Seq[mapping.Tag] {
	return func(yield func(mapping.Tag) bool) {
		running, heard := s.Gateway.Plan().Mapping, map[[3]string]bool{}
		for t := range s.Gateway.Heard() {
			place := mapping.Tag{Source: t.Source, Address: t.Address, Member: t.Member}
			if m != running && !m.Define(place).InTable() && running.Define(place).InTable() {
				continue
			}
			if heard[[3]string{t.Source, t.Address, t.Member}] = true; !yield(t) {
				return
			}
		}
		for t := range m.Listed() {
			if !heard[[3]string{t.Source, t.Address, t.Member}] && !yield(t) {
				return
			}
		}
	}
}

// refusal makes an error of the first of some problems.
func refusal(problems []mapping.Problem) error {
	switch {
	case len(problems) == 0:
		return nil
	case problems[0].Line > 0:
		return fmt.Errorf("line %d: %s", problems[0].Line, problems[0].Message)
	}
	return fmt.Errorf("%s: %s", strings.TrimPrefix(problems[0].Key, "signals."), problems[0].Message)
}
