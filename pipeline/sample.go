package pipeline

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/shacl"
	"github.com/taglift/taglift/tag"
)

const (
	// sampleTime is that of a made-up reading, so that a check always says the same.
	sampleTime = 1767225600e9
	// samplesAtOnce is how many tags are validated as one graph.
	samplesAtOnce = 200
	// tagsPerFault is how many tags are listed for one way of failing.
	tagsPerFault = 5
)

// Fault is a way in which a tag's sample fails the shapes, or a BIND has no result.
type Fault struct {
	Tag string `json:"tag"`
	// Line is the tag's in the table, or 0.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Warning is true for what is less than a violation, or may be the sample's own doing.
	Warning bool `json:"warning,omitempty"`
	// Others counts further tags that fail in this way, and are not listed.
	Others int `json:"others,omitempty"`

	kind faultKind
}

// faultKind is the same for the tags that fail in one way.
type faultKind struct {
	shape rdf.Term
	rule  string
}

// Sample lifts and validates one reading of a tag: with the tag's value, or a made-up
// one if it has none. trial is nil for the tag's own template.
func (p *Plan) Sample(ctx context.Context, t mapping.Tag, trial *mapping.Trial) (message.Reading, []Fault, error) {
	s := p.newSampled(t, trial)
	if s == nil {
		return message.Reading{}, nil, errors.New("the tag's template has errors")
	}
	shapes, err := p.shapes(s.Template)
	if err == nil {
		err = new(sampleJudge).judge(ctx, shapes, []*sampled{s})
	}
	if err != nil || trial != nil {
		return s.best, s.bestFaults, err
	}
	more, err := p.validateByStreams(ctx, []mapping.Tag{t})
	return s.best, append(s.bestFaults, more...), err
}

// validateByStreams tries tags on the shapes of the derived streams that read their
// sources. Its faults are warnings, as such a stream is there to catch some data.
func (p *Plan) validateByStreams(ctx context.Context, tags []mapping.Tag) (faults []Fault, err error) {
	for _, name := range sortedKeys(p.streams) {
		stream := p.streams[name]
		var samples []*sampled
		var shapes *shacl.Shapes
		var judge sampleJudge
		for _, t := range tags {
			if !stream.definition.NeedsMaterial() || !slices.Contains(stream.From, p.Config.Sources[t.Source].To) {
				continue
			}
			if s := p.newSampled(t, nil); s != nil {
				if own, data := stream.definition.ShapesFor(&s.Series.Tag); own != nil {
					samples, shapes, judge.data = append(samples, s), own, data
				}
			}
		}
		if err := judge.judge(ctx, shapes, samples); err != nil {
			return nil, err
		}
		for _, s := range samples {
			for _, f := range s.bestFaults {
				if f.kind.shape.Kind() != rdf.KindVariable { // A BIND's fault has been told.
					f.Message, f.Warning, f.kind.rule = "in the stream "+name+", "+f.Message, true, name+" "+f.kind.rule
					faults = append(faults, f)
				}
			}
		}
	}
	return faults, nil
}

func (p *Plan) newSampled(t mapping.Tag, trial *mapping.Trial) *sampled {
	sample := p.Mapping.Sample(t, trial)
	if sample == nil {
		return nil
	}
	s := &sampled{Sample: sample, prefixes: p.Mapping.Namespaces(), values: sample.Values, madeUp: true}
	s.reading.Time = cmp.Or(t.Time, sampleTime)
	if s.received = cmp.Or(t.Received, s.reading.Time); t.Value != (tag.Value{}) {
		s.values, s.madeUp, s.reading.Quality, s.reading.Status = []tag.Value{t.Value}, false, t.Quality, t.Status
	}
	return s
}

// Validate checks a sample of each tag in the table against the shapes in force.
// It returns the first few tags for each way of failing, by line.
func (p *Plan) Validate(ctx context.Context) ([]Fault, error) {
	var (
		workers sync.WaitGroup
		mu      sync.Mutex
		found   = faultTally{}
		failure error
	)
	idle := make(chan *sampleJudge, runtime.GOMAXPROCS(0))
	for range cap(idle) {
		idle <- new(sampleJudge)
	}
	start := func(tags []mapping.Tag) {
		judge := <-idle
		workers.Go(func() {
			faults, err := p.validateTags(ctx, judge, tags)
			mu.Lock()
			defer mu.Unlock()
			found.add(faults)
			failure = cmp.Or(failure, err)
			idle <- judge
		})
	}
	var some []mapping.Tag
	for t := range p.Mapping.Listed() {
		if some = append(some, t); len(some) == samplesAtOnce {
			start(some)
			some = make([]mapping.Tag, 0, samplesAtOnce)
		}
	}
	start(some)
	workers.Wait()
	return found.list(), failure
}

func (p *Plan) validateTags(ctx context.Context, j *sampleJudge, tags []mapping.Tag) (faults []Fault, err error) {
	groups := map[*shacl.Shapes][]*sampled{}
	for _, t := range tags {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s := p.newSampled(t, nil); s != nil {
			shapes, err := p.shapes(s.Template)
			if err != nil {
				return nil, err
			}
			groups[shapes] = append(groups[shapes], s)
		}
	}
	for shapes, samples := range groups {
		if shapes != nil && len(p.Config.Shapes) == 0 {
			if samples, err = j.withoutLikes(ctx, shapes, samples); err != nil {
				return nil, err
			}
		}
		if err := j.judge(ctx, shapes, samples); err != nil {
			return nil, err
		}
		for _, s := range samples {
			faults = append(faults, s.bestFaults...)
		}
	}
	more, err := p.validateByStreams(ctx, tags)
	return append(faults, more...), err
}

// withoutLikes leaves out the samples that pass a built-in template's own shapes
// because one like them does. Those shapes only ask which terms are there, and
// which are the same.
func (j *sampleJudge) withoutLikes(ctx context.Context, shapes *shacl.Shapes, samples []*sampled) ([]*sampled, error) {
	passes := map[[6]bool]bool{}
	var failure error
	samples = slices.DeleteFunc(samples, func(s *sampled) bool {
		t := &s.Series.Tag
		like := [...]bool{t.Feature == "", t.Property == "", t.Unit == "", t.Feature == t.Property, t.Property == t.Unit, t.Unit == t.Feature}
		if _, known := passes[like]; !known {
			first := *s
			failure = cmp.Or(failure, j.judge(ctx, shapes, []*sampled{&first}))
			passes[like] = first.bestFaults == nil
		}
		return passes[like]
	})
	return samples, failure
}

// faultTally keeps the first faults of each kind, and counts the rest in the last one's Others.
type faultTally map[faultKind][]Fault

func byLine(a, b Fault) int {
	return cmp.Or(a.Line-b.Line, cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.Message, b.Message))
}

// add takes each tag's faults together.
func (t faultTally) add(faults []Fault) {
	lastTag := map[faultKind]string{}
	for _, f := range faults {
		if lastTag[f.kind] == f.Tag {
			continue
		}
		lastTag[f.kind] = f.Tag
		kept, others := t[f.kind], 0
		kept = append(kept, f)
		for i := range kept {
			others, kept[i].Others = others+kept[i].Others, 0
		}
		if slices.SortFunc(kept, byLine); len(kept) > tagsPerFault {
			kept, others = kept[:tagsPerFault], others+1
		}
		kept[len(kept)-1].Others, t[f.kind] = others, kept
	}
}

func (t faultTally) list() (all []Fault) {
	for _, kept := range t {
		all = append(all, kept...)
	}
	slices.SortFunc(all, byLine)
	return all
}
