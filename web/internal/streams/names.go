package streams

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/web/internal/api"
)

// maxNames bounds each list of Names.
const maxNames = 50

// NameQuery asks for the names that contain a text, whatever its case.
type NameQuery struct {
	From []string `query:"from" json:"-"`
	Text string   `query:"q" json:"-"`
}

// Names are what a form may offer.
type Names struct {
	Tags       []string `json:"tags"`
	Assets     []string `json:"assets"`
	Properties []string `json:"properties"`
	// Inputs are the short names by which an expression may read a tag.
	Inputs []string `json:"inputs"`
}

// stored returns the tags that some streams have had lately. One that is only in
// the draft has none.
func (s *service) stored(ctx context.Context, from []string) (all []stream.Profile) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(from))) {
		profiles, _ := s.Gateway.Profiles(ctx, name)
		all = append(all, profiles...)
	}
	return all
}

func (s *service) names(r *api.Request, q NameQuery) (Names, error) {
	names, text := Names{[]string{}, []string{}, []string{}, []string{}}, strings.ToLower(q.Text)
	offer := func(list *[]string, name string) {
		if len(*list) < maxNames && name != "" && strings.Contains(strings.ToLower(name), text) && !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	for _, p := range s.stored(r.Context(), q.From) {
		offer(&names.Tags, p.Tag)
		offer(&names.Properties, p.Property)
		offer(&names.Inputs, path.Base(p.Tag))
		offer(&names.Inputs, p.Property)
		for i, c := range p.Asset + "/" {
			if c == '/' && (i == len(p.Asset) || !strings.Contains(p.Asset, ":")) { // An IRI has none above it.
				offer(&names.Assets, p.Asset[:i])
			}
		}
	}
	return names, nil
}

// unanswered warns of each name that fits none of some tags, if there are any.
func unanswered(uses []stream.Use, tags []stream.Profile) []api.Problem {
	warnings := []api.Problem{}
	for _, use := range uses {
		fits := func(p stream.Profile) bool { return use.Matches(&message.Tag{Name: p.Tag, PropertyLabel: p.Property}) }
		if len(tags) == 0 || slices.ContainsFunc(tags, fits) {
			continue
		}
		var known []string
		for _, p := range tags {
			if known = append(known, p.Tag); !strings.HasPrefix(use.Key, "select.") {
				known = append(known, path.Base(p.Tag), p.Property)
			}
		}
		text := fmt.Sprintf("no tag that was stored lately fits %q", use.Name)
		if best, ok := suggest.Closest(use.Name, known); ok && best != use.Name {
			text += fmt.Sprintf("; did you mean %q?", best)
		}
		warnings = append(warnings, api.Problem{Key: use.Key, Text: text})
	}
	return warnings
}
