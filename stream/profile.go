package stream

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream/internal/aggregate"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// Profile is how a tag has behaved.
type Profile struct {
	Tag      string `json:"tag"`
	Asset    string `json:"asset,omitempty"`
	Property string `json:"property,omitempty"`
	Unit     string `json:"unit,omitempty"`
	// From and To are when its first and its last reading were received.
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Readings int64     `json:"readings"`
	// Rate is in readings a second.
	Rate float64 `json:"rate"`
	// BadShare is the part of the readings that were not usable, from 0 to 1.
	BadShare float64 `json:"bad_share"`
	// These are nil for a tag that has had no usable number.
	Min  *float64 `json:"min,omitempty"`
	Max  *float64 `json:"max,omitempty"`
	Mean *float64 `json:"mean,omitempty"`
}

// Profiler keeps a running profile of each tag. Its zero value is ready.
type Profiler struct {
	tags      map[string]*profiled
	clock     timeline.Clock
	functions aggregate.Functions
}

type profiled struct {
	tag         *message.Tag
	summary     aggregate.Summary
	first, last int64 // steady times
}

// Add takes the next message. steps are as for Engine.SetClockSteps.
func (p *Profiler) Add(m *message.Message, steps []ClockStep) {
	if p.tags == nil {
		p.tags = map[string]*profiled{}
	}
	p.clock.Read(m.Received, steps)
	for i := range m.Readings {
		r := &m.Readings[i]
		t := p.tags[r.Series.Name]
		if r.Quality == tag.Stale || t == nil && len(p.tags) >= maxTags {
			continue
		}
		if t == nil || t.tag.Unit != r.Series.Unit {
			t = &profiled{first: p.clock.Now}
			p.tags[r.Series.Name] = t
		}
		t.tag, t.last = &r.Series.Tag, p.clock.Now
		t.summary.Add(&timeline.Event{Value: timeline.Value{Value: r.Value}, Quality: r.Quality}, &p.functions)
	}
}

// Profiles returns those of all tags, by name.
func (p *Profiler) Profiles() (all []Profile) {
	for _, name := range slices.Sorted(maps.Keys(p.tags)) {
		t := p.tags[name]
		s := &t.summary
		profile := Profile{
			Tag: name, Asset: assetOf(t.tag), Property: propertyOf(t.tag), Unit: t.tag.Symbol,
			From: time.Unix(0, p.clock.Shown(t.first)).UTC(), To: time.Unix(0, p.clock.Shown(t.last)).UTC(),
			Readings: s.Seen, BadShare: float64(s.Seen-s.Count) / float64(s.Seen),
		}
		if t.last > t.first {
			profile.Rate = float64(s.Seen-1) * 1e9 / float64(t.last-t.first)
		}
		if s.Numbers > 0 {
			least, _ := s.Min.Number()
			greatest, _ := s.Max.Number()
			if profile.Min, profile.Max = &least, &greatest; s.Mean >= least && s.Mean <= greatest { // It may have overflowed.
				profile.Mean = new(s.Mean)
			}
			if s.Min.Kind() == tag.KindFloat32 && s.Max.Kind() == tag.KindFloat32 {
				shorten(profile.Min, profile.Max, profile.Mean)
			}
		}
		all = append(all, profile)
	}
	return all
}

// shorten gives numbers the digits of single precision, so that 0.1 stays 0.1.
func shorten(numbers ...*float64) {
	for _, n := range numbers {
		if n != nil {
			*n, _ = strconv.ParseFloat(strconv.FormatFloat(*n, 'g', -1, 32), 64)
		}
	}
}
