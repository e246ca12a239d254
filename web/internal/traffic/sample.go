package traffic

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/tag"
)

// The bounds of a sample.
const (
	tailBytes      = 256 << 10
	tailMessages   = 5000
	sampleMessages = 200
	sampleReadings = 4000
	mostIntervals  = 16
)

// Sampler knows the rates at which a plan's sources would deliver.
type Sampler struct {
	Gateway *pipeline.Gateway
	Plan    *pipeline.Plan
	// Every has the default interval of each source that reads the tags of the table.
	Every map[string]time.Duration
}

type basis int

const (
	unknown basis = iota
	measured
	polled
)

// flow is messages like those of the sample, at a steady rate.
type flow struct {
	name      string
	basis     basis
	perSecond float64
	sample    []*message.Message
}

func (s Sampler) flows(stream string) (flows []flow) {
	latest := s.latest(stream)
	if _, derived := s.Plan.Config.Streams[stream]; derived {
		return []flow{cmp.Or(latest[stream], &flow{name: stream}).rated()}
	}
	effects := s.Gateway.Effects(s.Plan)
	for _, name := range slices.Sorted(maps.Keys(s.Plan.Config.Sources)) {
		if s.Plan.Config.Sources[name].To != stream {
			continue
		}
		f := cmp.Or(latest[name], &flow{name: name}).rated()
		unchanged := slices.Contains(effects, pipeline.Effect{Kind: "source", Name: name, Action: "unchanged"})
		if _, polls := s.Every[name]; polls && (f.basis == unknown || !unchanged) {
			if some := s.polls(name); some != nil {
				flows = append(flows, some...)
				continue
			}
		}
		s.remap(f)
		flows = append(flows, f)
	}
	return flows
}

// latest returns the last messages of a stream since the gateway started, by source.
func (s Sampler) latest(stream string) map[string]*flow {
	flows := map[string]*flow{}
	log, err := s.Gateway.Log(stream)
	if err != nil {
		return flows
	}
	end, _ := log.End()
	started := s.Gateway.Status().Started.UnixNano()
	for m, err := range log.Messages(max(log.Tail(tailBytes), end-min(end, tailMessages))) {
		if err == nil && m.ID.Offset >= end {
			break
		}
		if err == nil && m.Received >= started && len(m.Readings) > 0 {
			if flows[m.Source] == nil {
				flows[m.Source] = &flow{name: m.Source}
			}
			own := *m
			own.Readings = slices.Clone(m.Readings)
			flows[m.Source].sample = append(flows[m.Source].sample, &own)
		}
	}
	return flows
}

// rated measures the rate of a sample, and cuts that to size.
func (f *flow) rated() flow {
	if len(f.sample) < 3 {
		return flow{name: f.name}
	}
	// The first burst only starts the clock: it may be every tag's first value.
	first, last := f.sample[0].Received, f.sample[len(f.sample)-1].Received
	if time.Duration(last-first) < time.Second/2 {
		return flow{name: f.name}
	}
	sample := slices.DeleteFunc(f.sample, func(m *message.Message) bool { return m.Received == first })
	rate := float64(len(sample)) / time.Duration(last-first).Seconds()
	from, readings := len(sample), 0
	for from > 0 && len(sample)-from < sampleMessages && readings < sampleReadings {
		from--
		readings += len(sample[from].Readings)
	}
	return flow{f.name, measured, rate, sample[from:]}
}

// lifter returns a function that gives a tag its series in the plan's mapping.
func (s Sampler) lifter(source string) func(address, member string, v tag.Value) []message.Reading {
	names := mapping.NewNames(map[string][]byte{}, func(string, []byte) {})
	l := mapping.NewLifter(source, s.Plan.Mapping, names, func(string, error) {})
	return func(address, member string, v tag.Value) []message.Reading {
		lifted, _ := l.Lift(nil, []tag.Reading{{Address: address, Member: member, Value: v}}, &mapping.Arrival{Received: time.Now().UnixNano()})
		return lifted
	}
}

// remap gives stored readings the names and templates that the plan would.
func (s Sampler) remap(f flow) {
	lift, known := s.lifter(f.name), map[*message.Series][]message.Reading{}
	for _, m := range f.sample {
		for i, r := range m.Readings {
			anew, ok := known[r.Series]
			if !ok {
				anew = lift(r.Series.Address, r.Series.Member, r.Value)
				known[r.Series] = anew
			}
			if len(anew) > 0 {
				m.Readings[i].Series, m.Readings[i].Extra = anew[0].Series, anew[0].Extra
			}
		}
	}
}

// polls makes up the messages of a source that delivers every tag at its interval.
func (s Sampler) polls(source string) (flows []flow) {
	groups := map[time.Duration][]mapping.Request{}
	for _, r := range s.Plan.Mapping.Requests(source) {
		every := cmp.Or(r.Every, s.Every[source])
		groups[every] = append(groups[every], r)
	}
	lift, random := s.lifter(source), rand.New(rand.NewPCG(1, 1))
	value := func() tag.Value { return tag.Float64(math.Round(2000+random.Float64()*500) / 10) }
	budget := sampleReadings / max(min(len(groups), mostIntervals), 1)
	for _, every := range slices.Sorted(maps.Keys(groups)) {
		var poll []message.Reading
		for _, r := range groups[every][:min(len(groups[every]), message.MaxReadings)] {
			poll = append(poll, lift(r.Address, r.Member, value())...)
		}
		if len(poll) == 0 {
			continue
		}
		f := flow{source, polled, float64(len(groups[every])) / float64(len(poll)) / every.Seconds(), nil}
		for n := range min(sampleMessages, max(budget/len(poll), 1)) {
			id := message.ID{Site: s.Plan.Config.Site.ID, Stream: s.Plan.Config.Sources[source].To, Epoch: math.MaxUint64, Offset: uint64(n)}
			m := &message.Message{ID: id, Source: source, Received: poll[0].Time + int64(n)*int64(every) + random.Int64N(1e6), Readings: slices.Clone(poll)}
			for i := range m.Readings {
				m.Readings[i].Time, m.Readings[i].Value = m.Received, value()
			}
			f.sample = append(f.sample, m)
		}
		flows = append(flows, f)
	}
	return flows
}
