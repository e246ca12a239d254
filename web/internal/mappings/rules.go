package mappings

import (
	"cmp"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// maxSamples bounds the tags that show what a rule or a type does.
const maxSamples = 8

// CountedRule is a rule of the draft.
type CountedRule struct {
	Rule mapping.Rule `json:"rule"`
	// Tags counts those for which it is the first to match. It is null while the draft has errors.
	Tags *int `json:"tags"`
}

// Rules are the draft's, in their order.
type Rules struct {
	Rules []CountedRule `json:"rules"`
}

func (s service) rules(*api.Request, api.None) (Rules, error) {
	d := s.Workspace.Draft()
	rules, err := workspace.Setting[[]mapping.Rule](d, "rules")
	out, counts := Rules{[]CountedRule{}}, map[int]int{}
	m, problem := s.mapping(d)
	if len(rules) > 0 && problem == "" {
		for t := range s.tags(m) {
			counts[m.Define(t).Rule]++
		}
	}
	for i, rule := range rules {
		if out.Rules = append(out.Rules, CountedRule{Rule: rule}); problem == "" {
			out.Rules[i].Tags = new(counts[i+1])
		}
	}
	return out, err
}

// RuleTrial is a rule, and its place in the list from 1.
type RuleTrial struct {
	Rule   mapping.Rule `json:"rule"`
	Number int          `json:"number"`
}

// Sample is a tag, and the cells that it is given.
type Sample struct {
	Source  string            `json:"source"`
	Address string            `json:"address"`
	Cells   map[string]string `json:"cells,omitempty"`
}

// Matches is what a rule would do.
type Matches struct {
	Problems []mapping.Problem `json:"problems,omitempty"`
	// Tags counts those that it takes, and Earlier those that it loses to an earlier rule.
	Tags    int `json:"tags"`
	Earlier int `json:"earlier"`
	// Samples are of the tags that it takes. If it takes none, they are of those that there are.
	Samples []Sample `json:"samples"`
}

func (s service) tryRule(_ *api.Request, in RuleTrial) (Matches, error) {
	m, _ := s.mapping(s.Workspace.Draft())
	matches, problems := m.TryRule(in.Rule, in.Number, s.tags(m))
	out := Matches{Problems: problems, Samples: []Sample{}}
	for match := range matches {
		if match.Earlier > 0 {
			out.Earlier++
		} else if out.Tags++; out.Tags <= maxSamples {
			out.Samples = append(out.Samples, Sample{match.Source, match.Address, match.Set()})
		}
	}
	for t := range s.tags(m) {
		if out.Tags > 0 || len(out.Samples) == maxSamples {
			break
		}
		if t.Source == cmp.Or(in.Rule.Source, t.Source) {
			out.Samples = append(out.Samples, Sample{Source: t.Source, Address: t.Address})
		}
	}
	return out, nil
}
