package stream_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

func percentile(sorted []float64, p float64) float64 {
	rank := p / 100 * float64(len(sorted)-1)
	below, above := sorted[int(math.Floor(rank))], sorted[int(math.Ceil(rank))]
	return below + (above-below)*(rank-math.Floor(rank))
}

// course is what the model finds by looking at each tag every quarter of a second.
type course struct {
	states         map[string]float64
	area, covered  float64
	increase       float64
	filled         bool
	doubt, carried tag.Quality // from a filled value, and from one before the window
}

func (s *shape) follow(all []message.Reading, w span) (c course) {
	c.states = map[string]float64{}
	byTag, inside := map[string][]message.Reading{}, map[string]bool{}
	counters := map[string]int64{}
	for i, r := range all[:w.to] {
		name := r.Series.Name
		byTag[name], inside[name] = append(byTag[name], r), i >= w.from
		if r.Quality == tag.Bad {
			continue
		}
		if last, known := counters[name]; known && i >= w.from {
			switch now := r.Value.Int(); {
			case now >= last:
				c.increase += float64(now - last)
			case last-now > 8:
				c.increase += float64(now + 16 - last)
			default:
				c.increase += float64(now)
			}
		}
		counters[name] = r.Value.Int()
	}
	pane := s.size
	for b := s.step; b != 0; {
		pane, b = b, pane%b
	}
	for name, readings := range byTag {
		before := func(at int64) *message.Reading {
			if i := sort.Search(len(readings), func(i int) bool { return readings[i].Time >= at }); i > 0 {
				return &readings[i-1]
			}
			return nil
		}
		for at := w.start; s.fill > 0 && at < w.end; at = floor(at, pane) + pane {
			if r := before(at); r != nil && r.Quality != tag.Bad && at <= r.Time+s.fill {
				inside[name], c.filled, c.doubt = true, true, max(c.doubt, r.Quality)
			}
		}
		for at := w.start; inside[name] && at < w.end; at += quarter {
			r := before(at + 1)
			if r != nil && r.Quality != tag.Good {
				c.carried = tag.Uncertain
			}
			if r != nil && r.Quality != tag.Bad {
				c.states[r.Value.String()] += 0.25
				c.area, c.covered = c.area+float64(r.Value.Int()), c.covered+1
			}
		}
	}
	return c
}

// summarise says each function's result for a window, by its definition in the manual.
func (s *shape) summarise(all []message.Reading, w span, say func(function string, value float64, quality tag.Quality)) {
	readings, c := all[w.from:w.to], course{}
	if s.timed || s.fill > 0 {
		c = s.follow(all, w)
	}
	if len(readings) == 0 && !c.filled {
		return
	}
	var values []float64
	sum, quality := 0.0, c.doubt
	for _, r := range readings {
		if f, _ := r.Value.Float(); r.Quality != tag.Bad {
			values, sum = append(values, f), sum+f
		}
		quality = max(quality, min(r.Quality, tag.Uncertain))
	}
	n, seen := float64(len(values)), float64(len(readings))
	say("count", n, quality)
	say("rate", seen*1e9/float64(w.end-w.start), quality)
	if seen > 0 {
		say("bad_share", (seen-n)/seen, tag.Good)
	}
	if s.timed && seen > 0 && n == 0 {
		say("increase", 0, tag.Bad)
	} else if s.timed {
		say("increase", c.increase, quality)
	}
	if s.timed && s.kind != "count" {
		for state, seconds := range c.states {
			say(state, seconds, max(quality, c.carried))
		}
		if c.covered > 0 {
			say("time_avg", c.area/c.covered, max(quality, c.carried))
		} else {
			say("time_avg", 0, tag.Bad)
		}
	}
	if n == 0 {
		for _, function := range []string{"sum", "avg", "min", "max", "range", "first", "last", "stddev", "median", "p90"} {
			if seen > 0 {
				say(function, 0, tag.Bad)
			}
		}
		return
	}
	sorted, squares := slices.Sorted(slices.Values(values)), 0.0
	for function, value := range map[string]float64{
		"sum": sum, "avg": sum / n, "min": sorted[0], "max": sorted[len(sorted)-1], "range": sorted[len(sorted)-1] - sorted[0],
		"first": values[0], "last": values[len(values)-1], "median": percentile(sorted, 50), "p90": percentile(sorted, 90),
	} {
		say(function, value, quality)
	}
	for _, v := range values {
		squares += (v - sum/n) * (v - sum/n)
	}
	if n > 1 {
		say("stddev", math.Sqrt(squares/(n-1)), quality)
	}
}

// The sliding window merges its sketch from many, and the tumbling one does not.
func TestPercentilesKeepToTheirStatedError(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		readings int
		draw     func() float64
		error    float64
	}{
		{1024, r.NormFloat64, 1e-12},
		{20_000, func() float64 { return float64(r.IntN(1024)) / 10 }, 1e-12},
		{20_000, func() float64 { return 130 + 120*r.Float64() }, 0.001},
		{20_000, func() float64 { return -130 - 120*r.Float64() }, 0.001},
		{20_000, func() float64 { return math.Pow(1000, r.Float64()) }, 0.01},
	} {
		m, series := message.Message{Received: today}, describe("a")
		var values []float64
		for i := range c.readings {
			values = append(values, c.draw())
			m.Readings = append(m.Readings, message.Reading{Series: series, Time: today + int64(i)*60*second/int64(c.readings), Value: tag.Float64(values[i])})
		}
		slices.Sort(values)
		var seen []string
		for _, window := range []string{"size: 1m", "type: sliding, size: 1m, step: 5s"} {
			for _, result := range play(t, define("{window: {%s}, aggregate: [p0, p1, median, p99.9, p100]}", window), []message.Message{m}, nil, nil).results {
				if result.End != today+60*second {
					continue
				}
				got, _ := result.Value.Float()
				exact := percentile(values, []float64{0, 1, 50, 99.9, 100}[len(seen)%5])
				if seen = append(seen, fmt.Sprint(got)); math.Abs(got-exact) > c.error*math.Abs(exact) {
					t.Errorf("%s of %d readings is %v, want %v", result.Function, c.readings, got, exact)
				}
			}
		}
		if len(seen) != 10 || !slices.Equal(seen[:5], seen[5:]) {
			t.Errorf("the two windows gave %v", seen)
		}
	}
}
