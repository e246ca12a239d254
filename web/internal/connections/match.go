package connections

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	matchTimeout  = 2 * time.Minute
	maxRanges     = 8
	maxCandidates = 50
	maxDrift      = 25 // percent
)

// Search asks which registers hold a number.
type Search struct {
	Named
	// Shown is the number as the device's display shows it.
	Shown string `json:"shown"`
	// Drift is how many percent the value may have moved since it was read off.
	Drift float64 `json:"drift"`
	// Ranges are such as "hr:0-199".
	Ranges []string `json:"ranges"`
	// Among, if given, are the only ways that count: those that fitted an earlier number.
	Among []Way `json:"among,omitempty"`
}

// Way is how to read a number, in the columns of the tag table.
type Way struct {
	Address   string `json:"address"`
	Datatype  string `json:"datatype"`
	ByteOrder string `json:"byte_order"`
	Scale     string `json:"scale"`
}

// Candidate is a way that gives the number, or nearly.
type Candidate struct {
	Way
	Value string `json:"value"`
	// Exact says that the value rounds to what was shown.
	Exact bool `json:"exact"`
	// Signed is the signed type that reads the same, for as long as the value is positive.
	Signed  string `json:"signed,omitempty"`
	InTable bool   `json:"in_table,omitempty"`

	doubt float64
}

// Matches are the likeliest candidates, the best first.
type Matches struct {
	Candidates []Candidate `json:"candidates"`
	// Total counts all that fit, and Registers those that the device answered for.
	Total     int `json:"total"`
	Registers int `json:"registers"`
	// Unread says why a range could not be searched.
	Unread []string `json:"unread,omitempty"`
}

func (s *service) match(r *api.Request, in Search) (Matches, error) {
	shown, err := parseDisplay(in.Shown, in.Drift)
	switch {
	case err != nil:
		return Matches{}, err
	case len(in.Ranges) == 0 || len(in.Ranges) > maxRanges:
		return Matches{}, fmt.Errorf("give 1 to %d ranges of registers, such as hr:0-199", maxRanges)
	case len(in.Among) > maxCandidates:
		return Matches{}, fmt.Errorf("narrow down at most %d candidates", maxCandidates)
	}
	source, err := sourceAs[southbound.Interpreter](s, Unsaved{Named: in.Named}, "search registers")
	if err != nil {
		return Matches{}, err
	}
	ctx, end, err := s.begin(r, matchTimeout)
	if err != nil {
		return Matches{}, err
	}
	defer end()

	var result Matches
	tabled, answered, fits := s.tabled(in.Name), map[string]bool{}, map[Way]Candidate{}
	for _, from := range in.Ranges {
		err := source.Interpret(ctx, from, func(t southbound.Tag, raw tag.Value) {
			answered[t.Address] = true
			for _, c := range shown.candidates(t, raw) {
				if c.InTable = tabled[place{t.Address, ""}]; in.Among == nil || c.among(in.Among) {
					fits[c.Way] = c
				}
			}
		})
		if ctx.Err() != nil {
			return Matches{}, fmt.Errorf("the search took more than %v; give fewer registers", matchTimeout)
		} else if err != nil {
			result.Unread = append(result.Unread, s.explain(err).Error())
		}
	}
	if result.Unread = slices.Compact(result.Unread); len(answered) == 0 && len(result.Unread) > 0 {
		return Matches{}, errors.New(result.Unread[0])
	}
	ranked := rank(fits)
	result.Candidates, result.Total, result.Registers = ranked[:min(len(ranked), maxCandidates)], len(ranked), len(answered)
	return result, nil
}

// among counts a value that has turned negative as the unsigned way that it was.
func (c Candidate) among(ways []Way) bool {
	unsigned := c.Way
	unsigned.Datatype = "u" + c.Datatype
	return slices.Contains(ways, c.Way) || slices.Contains(ways, unsigned) ||
		slices.Contains(ways, Way{c.Address, c.Signed, c.ByteOrder, c.Scale})
}

func rank(fits map[Way]Candidate) []Candidate {
	ranked := []Candidate{}
	for _, c := range fits {
		ranked = append(ranked, c)
	}
	slices.SortFunc(ranked, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.doubt, b.doubt), len(a.Address)-len(b.Address),
			cmp.Compare(a.Address+a.Datatype+a.ByteOrder+a.Scale, b.Address+b.Datatype+b.ByteOrder+b.Scale))
	})
	return ranked
}
