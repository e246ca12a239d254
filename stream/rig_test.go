package stream_test

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/tag"
)

func define(format string, args ...any) *stream.Definition {
	var report config.Report
	text := fmt.Sprintf(format, args...)
	options := config.Parse("gateway.yaml", text, &report)
	if options == nil {
		panic(report.Err())
	}
	d := stream.Define(options)
	if err := report.Err(); err != nil {
		panic(fmt.Sprint(text, ": ", err))
	}
	return d
}

// rig is an engine that appends its results to a list, and keeps the late
// readings apart.
type rig struct {
	*stream.Engine
	results []stream.Result
	late    []message.Reading
}

func newRig(d *stream.Definition) *rig {
	w := new(rig)
	w.Engine = stream.New(d, func(r *stream.Result) {
		kept := *r
		if r.Copy != nil {
			if kept.Copy = new(*r.Copy); r.Copy.Reading != nil {
				kept.Copy.Reading = new(*r.Copy.Reading)
			}
		}
		if r.Copy != nil && r.Copy.Late {
			w.late = append(w.late, *r.Copy.Reading)
		} else {
			w.results = append(w.results, kept)
		}
	})
	return w
}

func (w *rig) Add(results []stream.Result, m *message.Message) []stream.Result {
	w.results = results
	w.Engine.Add(m)
	return w.results
}

func (w *rig) Tick(results []stream.Result, now int64) []stream.Result {
	w.results = results
	w.Engine.Tick(now)
	return w.results
}

func (w *rig) Late() uint64 { return w.Counts().Late }

// play gives an engine some messages, and lets it finish. With a source of chance
// it also ticks, and now and then goes on from a snapshot in a new engine.
func play(t *testing.T, d *stream.Definition, messages []message.Message, steps []stream.ClockStep, chance func(n int64) int64) *rig {
	t.Helper()
	w := newRig(d)
	w.SetClockSteps(steps)
	for i := range messages {
		if chance != nil && i > 0 && chance(2) == 0 {
			if gap := messages[i].Received - messages[i-1].Received; gap > 0 && gap < 30*second { // A longer one may be a step.
				w.Engine.Tick(messages[i].Received - chance(gap))
			}
		}
		if chance != nil && chance(60) == 0 {
			snapshot, err := w.Snapshot()
			next := newRig(d)
			if err = cmp.Or(err, next.Restore(snapshot)); err != nil {
				t.Fatal(err)
			}
			next.SetClockSteps(steps)
			next.results, next.late, w = w.results, w.late, next
		}
		w.Engine.Add(&messages[i])
	}
	w.Finish()
	return w
}

// script reads messages, one to a line: the second of receipt, and then readings
// as name=value. A reading may go on with @second for a time of its own or @ for
// none, and with !bad, !uncertain, !stale or !old. "gap" is a gap of the source.
// A tag's asset is the folder of its name, and its property the rest.
func script(text string) (messages []message.Message) {
	seconds := func(text string) int64 {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			panic(err)
		}
		return today + int64(math.Round(f*1000))*1e6
	}
	series := map[string]*message.Series{}
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == ';' }) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		m := message.Message{Source: "plc", Received: seconds(words[0])}
		for _, word := range words[1:] {
			if word == "gap" {
				m.Quads = []rdf.Quad{{Object: rdf.IRI(message.Namespace + "Gap")}}
				continue
			}
			word, mark, _ := strings.Cut(word, "!")
			word, at, hasTime := strings.Cut(word, "@")
			name, value, _ := strings.Cut(word, "=")
			if series[name] == nil {
				series[name] = describe(name)
			}
			r := message.Reading{Series: series[name], Value: parseValue(value), Time: m.Received}
			if r.Quality = map[string]tag.Quality{"bad": tag.Bad, "uncertain": tag.Uncertain, "stale": tag.Stale}[mark]; mark == "old" {
				r.Flags = message.Historical
			}
			if at != "" {
				r.Time = seconds(at)
			} else if hasTime {
				r.Flags = message.OnReceipt
			}
			m.Readings = append(m.Readings, r)
		}
		messages = append(messages, m)
	}
	return messages
}

// describe returns a series whose readings have two triples, or one without a value.
func describe(name string) *message.Series {
	observation, p := rdf.Variable("observation"), rdf.IRI("urn:p")
	template, _ := message.NewTemplate(nil, []rdf.Triple{
		{Subject: observation, Predicate: p, Object: rdf.Variable("time")}, {Subject: observation, Predicate: p, Object: rdf.Variable("value")},
	}, nil)
	asset, property := path.Split(name)
	return message.NewSeries(template, message.Tag{
		Site: "site", Source: "plc", Name: name, Asset: strings.TrimSuffix(asset, "/"), Property: "urn:" + property, PropertyLabel: property,
	})
}

func parseValue(text string) tag.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return tag.Int(n)
	} else if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return tag.Uint(n)
	} else if f, err := strconv.ParseFloat(text, 64); err == nil {
		return tag.Float64(f)
	} else if text == "true" || text == "false" {
		return tag.Bool(text == "true")
	} else if text == "" {
		return tag.Value{}
	}
	return tag.String(text)
}

// String lists the results, with their times in seconds from today.
func (w *rig) String() string {
	seconds := func(at int64) string { return strconv.FormatFloat(math.Round(float64(at-today)/1e6)/1e3, 'f', -1, 64) }
	quality := func(q tag.Quality) string { return strings.TrimPrefix("!"+strings.ToLower(q.String()), "!good") }
	var texts []string
	for _, r := range w.results {
		switch c := r.Copy; {
		case c != nil && c.Reading == nil:
			texts = append(texts, strings.TrimSpace("gap "+c.Route))
		case c != nil:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("%s=%s@%s%s %s", r.Of.Name, c.Reading.Value, seconds(c.Reading.Time), quality(c.Reading.Quality), c.Check+c.Route)))
		case r.Span == 0:
			texts = append(texts, fmt.Sprintf("%s %s=%s%s %s", r.Of.Name, cmp.Or(r.Detail, r.Function), r.Value, quality(r.Quality), seconds(r.End)))
		default:
			texts = append(texts, fmt.Sprintf("%s %s=%s%s %s-%s", r.Of.Name, cmp.Or(r.Detail, r.Function), r.Value, quality(r.Quality), seconds(r.End-r.Span), seconds(r.End)))
		}
	}
	if len(w.late) > 0 {
		texts = append(texts, fmt.Sprint(len(w.late), " late"))
	}
	return strings.Join(texts, "; ")
}

// example is a definition, a script, and what the rig then says.
type example struct{ name, definition, script, want string }

// runExamples also restarts the engine from a snapshot after each message.
func runExamples(t *testing.T, steps []stream.ClockStep, examples []example) {
	for _, x := range examples {
		t.Run(x.name, func(t *testing.T) {
			d, messages := define("{%s}", x.definition), script(x.script)
			wanted := strings.Join(strings.Fields(x.want), " ")
			want(t, play(t, d, messages, steps, nil).String(), wanted)
			want(t, play(t, d, messages, steps, func(int64) int64 { return 0 }).String(), wanted)
		})
	}
}
