package pipeline

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

// The bounds of a Trial, and its defaults.
const (
	MaxTrialReadings = 20_000_000
	MaxTrialResults  = 50_000
)

// Trial asks what a derived stream would have yielded.
type Trial struct {
	// Name is the stream's, "trial" by default. It may be that of a running one.
	Name string
	// Definition is what would stand under that name in the file, as YAML or JSON.
	Definition string
	// Files are texts that it may name, besides those of the running streams.
	Files map[string]string
	// From and To bound the time of receipt. Zero is no bound.
	From, To time.Time
	// MaxReadings and MaxResults are lower bounds than the usual ones.
	MaxReadings, MaxResults int
}

// Tried is the outcome of a Trial.
type Tried struct {
	// Messages are the results, by the stream that they would be stored in. They
	// have no IDs.
	Messages map[string][]message.Message
	// Groups are the tags or groups that were selected, by name.
	Groups   map[string]*TriedGroup
	Readings int
	// Since and Until are the times of receipt of the first and the last message
	// that was read. Truncated says that a bound on readings or results ended it there.
	Since, Until time.Time
	Truncated    bool
	// IsGraph says that it has a query, shapes or a graph pattern.
	IsGraph bool
	stream.Counts
}

// TriedGroup says which tags were read for some results.
type TriedGroup struct {
	// Inputs are the tags that were read, each with a stream that it was read from.
	Inputs map[string]string
	// Results are the series that were yielded.
	Results map[*message.Series]bool
}

// TryStream runs a definition over stored messages, and stores nothing. It starts
// with nothing open, and at the end closes the windows as silence would. A pattern
// is left waiting for the last `lateness`, as a running one is. An error in
// the definition reads "definition:LINE: cause". Its template is not used.
func (g *Gateway) TryStream(ctx context.Context, t Trial) (*Tried, error) {
	running := g.now.Load().plan
	plan, err := running.planTrial(cmp.Or(t.Name, "trial"), t.Definition, t.Files)
	if err != nil {
		return nil, err
	}
	ends := map[string]uint64{}
	inputs := newMerger(g.store, plan.From, func(l *store.Log) (from uint64) {
		ends[l.Name()], _ = l.End()
		if !t.From.IsZero() && err == nil {
			from, err = l.OffsetAt(t.From)
		}
		return from
	})
	defer inputs.close()
	if err != nil {
		return nil, err
	}

	tried, results := &Tried{Messages: map[string][]message.Message{}, Groups: map[string]*TriedGroup{}}, 0
	lifts, parcels := newPacker(plan), map[string][]parcel{}
	engine := stream.New(plan.definition, func(r *stream.Result) {
		if results += max(len(r.Quads), 1); results > bound(t.MaxResults, MaxTrialResults) {
			tried.Truncated = true
			return
		}
		name := lifts.destination(r)
		if n := len(parcels[name]); n == 0 || !parcels[name][n-1].takes(r) {
			parcels[name] = append(parcels[name], parcel{})
		}
		last := &parcels[name][len(parcels[name])-1]
		if lifts.add(last, r); r.Of != nil && name != plan.Late {
			tried.group(r.Of.Name).Results[last.Readings[len(last.Readings)-1].Series] = true
		}
	})
	streamOf := map[*message.Series]string{}
	now, steps := g.steps.now()
	engine.SetClockSteps(steps)
	engine.SetOutside(stream.Outside{Context: ctx, Service: running.services})
	for !tried.Truncated {
		m, err := inputs.next(ends)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if m == nil || !t.To.IsZero() && !time.Unix(0, m.Received).Before(t.To) {
			break
		}
		if tried.Truncated = tried.Readings >= bound(t.MaxReadings, MaxTrialReadings); !tried.Truncated {
			tried.Readings, tried.Until = tried.Readings+len(m.Readings), time.Unix(0, m.Received)
			tried.Since = cmp.Or(tried.Since, tried.Until)
			for i := range m.Readings {
				streamOf[m.Readings[i].Series] = m.ID.Stream
			}
			engine.Add(m)
		}
	}
	// Silence after the range is not known, so no pattern or check may see it.
	if !t.To.IsZero() && t.To.Before(now) {
		now = t.To
	}
	switch {
	case tried.Truncated:
	case plan.definition.HasWindows() || plan.Options.Has("calculate"):
		engine.Finish()
	default:
		engine.Tick(now.UnixNano())
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for name, all := range parcels {
		for i := range all {
			tried.Messages[name] = append(tried.Messages[name], all[i].Message)
		}
	}
	tried.Counts, tried.IsGraph = engine.Counts(), plan.material != nil
	tried.noteInputs(engine.Members(), streamOf)
	return tried, nil
}

func (t *Tried) group(name string) *TriedGroup {
	if t.Groups[name] == nil {
		t.Groups[name] = &TriedGroup{map[string]string{}, map[*message.Series]bool{}}
	}
	return t.Groups[name]
}

func (t *Tried) noteInputs(members map[string][]string, streamOf map[*message.Series]string) {
	byTag := map[string]string{}
	for series, stream := range streamOf {
		byTag[series.Name] = max(byTag[series.Name], stream) // Any will do, but always the same.
	}
	for name, tags := range members {
		for _, tag := range tags {
			t.group(name).Inputs[tag] = byTag[tag]
		}
	}
}

func bound(asked, most int) int {
	if asked <= 0 {
		asked = math.MaxInt
	}
	return min(asked, most)
}

func (p *Plan) planTrial(name, definition string, files map[string]string) (*streamPlan, error) {
	var report config.Report
	s, ok := p.Config.TrialStream(name, definition, &report)
	if !ok {
		return nil, report.Err()
	}
	s.Template = "" // A trial reads no file.
	plan := p.planStream(name, s, p.trialFiles(files), &report)
	return plan, report.Err()
}
