package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

const motorRules = `store: {commit_every: 1ms}
rules: [{match: "{signal}", set: {name: "m1/{signal}", asset: line1/m1, property: "{signal}", unit: V}}]
`

// runMotor stores volts at 1 to 9 s, with ten times that value, and amps of 2.
func runMotor(t *testing.T, g *Gateway) {
	for i := range int64(9) {
		check(t, g.now.Load().sources["feed"].Emit(context.Background(), southbound.Event{Readings: []tag.Reading{
			{Address: "volts", Value: tag.Int(10 + 10*i), Time: time.Unix(1+i, 0)}, {Address: "amps", Value: tag.Int(2), Time: time.Unix(1+i, 0)},
		}}))
	}
	check(t, g.store.Sync(context.Background()))
}

// firstAsRDF returns a stream's first message and its context, as N-Triples.
func firstAsRDF(t *testing.T, g *Gateway, stream string) string {
	results(t, g, stream, 1)
	var text []byte
	for m, err := range g.store.Log(stream).Messages(0) {
		check(t, err)
		described := message.Context(m.Readings[0].Series)
		for _, m := range []*message.Message{m, &described} {
			text, err = message.NewRenderer(message.NTriples).AppendDocument(text, m)
			check(t, err)
		}
		break
	}
	return strings.NewReplacer("https://plant.example/", "", "http://www.w3.org/ns/", "", "http://qudt.org/vocab/", "").Replace(string(text))
}

func TestResultsInRDF(t *testing.T) {
	p := newPlant(t, motorRules+`streams:
  calc: {calculate: {power: {expr: volts * amps, unit: W}}}
  group: {window: {size: 2s, lateness: 0s}, group_by: asset, aggregate: p95}
  states: {window: {size: 2s, lateness: 0s}, aggregate: time_in_state}
  rise: {pattern: {type: sequence, steps: [volts == 10, volts == 30], within: 1m}}
  own: {pattern: {type: held, when: volts > 20}, template: alarm.rq}
  checked: {checks: {max: 5}}
  again: {from: checked, where: check == "outOfRange", template: saref}
`)
	check(t, os.WriteFile(filepath.Join(filepath.Dir(p.loader.Path), "alarm.rq"), []byte("CONSTRUCT { ?observation <urn:on> ?feature ; <urn:because> ?cause }"), 0o600))
	g := p.start()
	runMotor(t, g)
	var volts []string
	for m := range g.store.Log("plant").Messages(0) {
		volts = append(volts, "<"+strings.TrimPrefix(m.Expand()[0].Subject.Value(), "https://plant.example/")+">")
	}
	for stream, parts := range map[string][]string{
		"calc":    {"<sensor/calc/line1/m1/power>", `"20"^^`, "<unit/W>", "<property/power>", "<urn:taglift:calculation>", "<asset/line1/m1>"},
		"group":   {"<sensor/group/line1/m1/V/p95> <prov#wasDerivedFrom> <asset/line1/m1>", "<urn:taglift:percentile:95>", "<unit/V>"},
		"states":  {"<sensor/states/m1/volts/time_in_state/10>", "<unit/SEC>", "<urn:taglift:timeInState>"},
		"rise":    {"<sensor/rise/line1/m1/match>", "<urn:taglift:sequence>", "<prov#wasDerivedFrom> " + volts[0], "<prov#wasDerivedFrom> " + volts[2]},
		"own":     {"<urn:on> <asset/line1/m1>", "<urn:because> " + volts[2]},
		"checked": {"<sensor/m1/volts>", "<urn:taglift:check> <urn:taglift:outOfRange>", "<urn:taglift:Bad>"},
		"again":   {"core/madeBy> <sensor/m1/volts>", "<urn:taglift:check> <urn:taglift:outOfRange>"},
	} {
		text := firstAsRDF(t, g, stream)
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%s lacks %s:\n%s", stream, part, text)
			}
		}
	}
}

func TestLateReadingsGoToASideStream(t *testing.T) {
	g := newPlant(t, minuteStream).start()
	emitAt(t, g, 1, 9000, 9001, 7)
	if got := results(t, g, "minute-late", 1); !slices.Equal(got, []string{"feed/t0 to 7 = 7"}) || g.Status().Streams["minute"].Late != 1 {
		t.Errorf("got %q, %+v", got, g.Status().Streams["minute"])
	}
}

func TestTryStreamAndProfiles(t *testing.T) {
	g := newPlant(t, motorRules).start()
	runMotor(t, g)
	try := func(trial Trial) string {
		tried, err := g.TryStream(t.Context(), trial)
		if err != nil {
			return err.Error()
		}
		text := fmt.Sprint(tried.Readings, " read, cut ", tried.Truncated)
		for _, name := range sortedKeys(tried.Messages) {
			text += "; " + name
			for _, m := range tried.Messages[name] {
				for _, r := range m.Readings {
					text += " " + r.Value.String()
				}
			}
		}
		return text
	}
	const sums = `{"select": {"tags": ["*/volts"]}, "window": {"size": "5s"}, "aggregate": ["sum"]}`
	for _, c := range []struct {
		trial Trial
		want  string
	}{
		{Trial{Definition: sums}, "18 read, cut false; trial 100 350"},
		{Trial{Definition: sums, MaxResults: 1}, "18 read, cut true; trial 100"},
		{Trial{Definition: sums, MaxReadings: 4}, "4 read, cut true"},
		{Trial{Definition: sums, From: time.Now()}, "0 read, cut false"},
		{Trial{Definition: sums, To: time.Now().Add(-time.Hour)}, "0 read, cut false"},
		{Trial{Definition: "pattern: {type: held, when: volts > 50}"}, "18 read, cut false; trial true"},
		{Trial{Name: "r", Definition: "where: value > 70\nroute: {to: top, where: value > 80}"}, "18 read, cut false; r 80; top 90"},
		{Trial{Definition: "where: good\nfrom: plnt"}, `definition:2: from.0: nothing writes a stream "plnt"; did you mean "plant"?`},
		{Trial{Definition: "where: ${HOME}"}, "definition:1: ${...} is not expanded in a trial"},
	} {
		if got := try(c.trial); got != c.want {
			t.Errorf("%+v:\ngot  %s\nwant %s", c.trial, got, c.want)
		}
	}
	tried, err := g.TryStream(t.Context(), Trial{Definition: "calculate: {power: volts * amps}"})
	check(t, err)
	if m1 := tried.Groups["line1/m1"]; fmt.Sprint(m1.Inputs, len(m1.Results)) != "map[m1/amps:plant m1/volts:plant] 1" {
		t.Errorf("got %+v", m1)
	}
	if streams := g.store.Streams(); slices.Contains(streams, "trial") || len(g.store.Cursors()) > 0 {
		t.Errorf("a trial left its mark on the store: %q", streams)
	}

	for range 2 { // Nothing is counted twice.
		if p, err := g.Profiles(t.Context(), "plant"); err != nil || len(p) != 2 || p[1].Readings != 9 || *p[1].Max != 90 || p[1].Unit != "V" {
			t.Errorf("got %+v, %v", p, err)
		}
	}
}

func TestMistakesInStreams(t *testing.T) {
	for streams, want := range map[string]string{
		"{a: {calculate: {p: {expr: x, unit: wats}}}}":              "streams.a.calculate.p.unit: ",
		"{a: {where: good, template: none.rq}}":                     "streams.a.template: cannot read",
		"{a: {route: {to: b}}, b: {where: good}}":                   "writes the stream b, and that name is already in use",
		"{a: {route: {to: c}}, b: {route: {to: c}}}":                "streams.b.route.0.to: writes the stream c",
		"{a: {route: {to: plant}}}":                                 "the gateway itself writes the stream plant",
		"{a: {route: {where: good}}}":                               "is required",
		"{a: {from: b, route: {to: b}}}":                            "would read its own results",
		"{a: {from: a-late, window: {size: 1m}, aggregate: avg}}":   "would read its own results",
		"{a: {calculate: {p: x}}, a-late: {where: good}, empty:  }": "streams.empty: says nothing",
	} {
		if _, err := newPlant(t, "streams: "+streams).loader.Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", streams, err)
		}
	}
}

// TestTheManualsStreamsAreAccepted loads each example, without its sinks.
func TestTheManualsStreamsAreAccepted(t *testing.T) {
	examples := 0
	for _, file := range []string{"docs/streams.md", "docs/windows.md", "docs/filters.md", "docs/patterns.md", "configs/streams.yaml"} {
		text, err := config.Overlay(nil).Read("../"+file, 1<<20)
		check(t, err)
		for _, example := range strings.Split(text, "\nstreams:\n")[1:] {
			example, _, _ = strings.Cut(example, "```")
			example, _, _ = strings.Cut(example, "sinks:")
			if _, err := newPlant(t, "streams:\n"+example).loader.Load(); err != nil {
				t.Errorf("%s: %v", file, err)
			}
			examples++
		}
	}
	if examples < 10 {
		t.Errorf("found only %d examples", examples)
	}
}
