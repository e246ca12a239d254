package mappings

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/turtle"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	maxChoices = 30   // names that a preview offers
	maxJudged  = 2000 // tags among which it looks for a telling one
)

// Previewing says what to show.
type Previewing struct {
	// Tag is a name or a part of one. If it is empty, the gateway chooses.
	Tag string `json:"tag,omitempty"`
	// Template is the text of one to use in place of the tag's.
	Template *string `json:"template,omitempty"`
}

// Preview is one value under the draft. With Problems, it has nothing else.
type Preview struct {
	Problems []mapping.Problem `json:"problems,omitempty"`
	Tag      string            `json:"tag"`
	// Choices are other names that fit what was asked for.
	Choices []string `json:"choices,omitempty"`
	// Sample says why the value is made up. It is empty for a real one.
	Sample  string    `json:"sample,omitempty"`
	Quality string    `json:"quality"`
	Time    time.Time `json:"time"`
	// Missing has those of asset, property and unit that the tag lacks.
	Missing []string `json:"missing,omitempty"`
	// Faults are the ways in which it fails the shapes in force.
	Faults   []pipeline.Fault `json:"faults,omitempty"`
	Sentence string           `json:"sentence"`
	Graph    []Node           `json:"graph,omitempty"`
	// Turtle and JSONLD have the reading and then the tag's context. JSONLD is
	// empty if that syntax cannot hold them.
	Turtle string `json:"turtle"`
	JSONLD string `json:"jsonld"`
}

func (s service) preview(r *api.Request, in Previewing) (out Preview, err error) {
	plan, _ := s.plan(s.Workspace.Draft())
	m := plan.Mapping
	var template *mapping.Trial
	if in.Template != nil {
		if template, out.Problems = m.TryTemplate(*in.Template); template == nil {
			return out, nil
		}
	}
	t, choices := s.choose(m, in.Tag)
	if out.Choices = choices; t.Source == "" && in.Tag != "" {
		return out, api.Errorf(http.StatusNotFound, "no tag has %q in its name", in.Tag)
	}
	value, known := m.Rescale(t, s.Gateway.Plan().Mapping)
	isNone := t.Source == ""
	switch {
	case isNone:
		t, out.Sample = madeUp(), "There is no tag yet, so this one is made up."
	case !t.Heard || t.Value == tag.Value{}:
		out.Sample = "The tag has had no value yet, so this one is made up."
	case !known:
		out.Sample = "The draft changes how the tag is read or scaled, so this value is made up until you apply it."
	}
	if t.Value = value; out.Sample != "" {
		t.Value, t.Time, t.Received = tag.Value{}, time.Now().Truncate(time.Second).UnixNano(), 0
	}
	reading, faults, err := plan.Sample(r.Context(), t, template)
	if err != nil {
		return out, err
	}
	out.Faults = faults
	err = out.render(reading, cmp.Or(t.Received, t.Time))
	if isNone {
		out.Faults, out.Missing = nil, nil
	}
	return out, err
}

// choose returns the tag with a name, or else the most telling of those whose names contain it.
func (s service) choose(m *mapping.Mapping, name string) (best mapping.Tag, choices []string) {
	part, bestScore, judged := strings.ToLower(name), -1, 0
	for t := range s.tags(m) {
		d := m.Define(t)
		if !strings.Contains(strings.ToLower(d.Name), part) {
			continue
		}
		if len(choices) < maxChoices {
			choices = append(choices, d.Name)
		}
		score := 0
		for _, column := range []string{"asset", "property", "unit"} {
			if c := d.Cell(column); c.Text != "" && !c.Suggested {
				score++
			}
		}
		if t.Value != (tag.Value{}) {
			score += 2
		}
		if d.Name == name {
			return t, choices
		} else if score > bestScore {
			best, bestScore = t, score
		}
		if judged++; name == "" && judged == maxJudged {
			break
		}
	}
	return best, choices
}

// madeUp is the tag that a site without any is shown.
func madeUp() mapping.Tag {
	return mapping.Tag{Source: "example", Address: "pump3#/pressure", Meta: &tag.Meta{Name: "pump3/pressure", Label: "Pump 3 discharge pressure", Asset: "Line 1/Pump 3", Unit: "bar"}}
}

func (p *Preview) render(r message.Reading, received int64) error {
	series := r.Series
	prefixes, _, _ := series.Template().Definition()
	p.Tag, p.Quality, p.Time, p.Sentence = series.Name, r.Quality.String(), time.Unix(0, r.Time).UTC(), sentence(series.Tag, r.Value)
	for _, column := range [][2]string{{"asset", series.Feature}, {"property", series.Property}, {"unit", series.Unit}} {
		if column[1] == "" {
			p.Missing = append(p.Missing, column[0])
		}
	}
	reading, context := (&message.Message{Received: received, Readings: []message.Reading{r}}).Expand(), message.Context(series).Quads
	quads := slices.Concat(reading, context)
	prefixes = usedPrefixes(prefixes, quads)
	p.Graph, p.JSONLD = graph(series, reading, context), jsonLD(quads)
	var text strings.Builder
	err := turtle.NewWriter(&text, rdf.Options{Prefixes: prefixes}).WriteMessage(quads)
	p.Turtle = text.String()
	return err
}

// sentence says a value as people would: "Pump 3 discharge pressure is 4.2 bar".
func sentence(t message.Tag, value tag.Value) string {
	subject := t.Label
	if t.Feature != "" && t.Property != "" {
		subject = lastPart(cmp.Or(t.Asset, t.Feature)) + " " + words(cmp.Or(t.PropertyLabel, lastPart(t.Property)))
	}
	if first, size := utf8.DecodeRuneInString(subject); subject != t.Name {
		subject = string(unicode.ToUpper(first)) + subject[size:]
	}
	unit := cmp.Or(t.Symbol, lastPart(t.Unit))
	if unit == "1" {
		unit = ""
	}
	return strings.TrimSpace(subject + " is " + value.String() + " " + unit)
}

func lastPart(iri string) string { return iri[strings.LastIndexAny(iri, "/#:")+1:] }

// words spaces out a name such as hasSimpleResult or discharge_pressure. It leaves pH and CO2 alone.
func words(name string) string {
	var out []rune
	runes := []rune(strings.ReplaceAll(name, "_", " "))
	for i, r := range runes {
		if unicode.IsUpper(r) && i+1 < len(runes) && unicode.IsLower(runes[i+1]) {
			if r = unicode.ToLower(r); i > 0 && runes[i-1] != ' ' {
				out = append(out, ' ')
			}
		}
		out = append(out, r)
	}
	return string(out)
}
