package stream_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/tag"
)

var seeds = flag.Uint64("seeds", 240, "how many cases each property test draws")

const quarter = second / 4

// plantTraffic returns the messages of four tags of two assets. Readings are up to
// disorder old, some come twice, some are not Good, tags fall quiet, and both the
// devices' clocks and the gateway's are set. Status numbers the readings.
func plantTraffic(r *rand.Rand, disorder int64, skews []int64) (messages []message.Message, steps []stream.ClockStep) {
	series := []*message.Series{describe("a/x"), describe("a/y"), describe("b/x"), describe("b/y")}
	quietUntil, skews := make([]int64, len(series)), slices.Clone(skews)
	var wrongBy int64
	var serial uint32
	for now := today; len(messages) < 150; now += r.Int64N(5) * quarter {
		switch by := []int64{30, 3600, 1e9}[r.IntN(3)] * second; {
		case len(messages) == 0 || r.IntN(60) > 0:
		case wrongBy > 0 || wrongBy == 0 && r.IntN(2) == 0:
			wrongBy -= by
		default:
			steps = append(steps, stream.ClockStep{Before: now + wrongBy, By: by})
			wrongBy += by
		}
		m := message.Message{Received: now + wrongBy}
		for i := range series {
			if r.IntN(50) == 0 {
				quietUntil[i] = now + r.Int64N(30)*second
			}
			if r.IntN(300) == 0 {
				skews[i] += r.Int64N(60) * second
			}
			if now < quietUntil[i] && len(messages) > 0 {
				continue
			}
			qualities := [30]tag.Quality{tag.Bad, tag.Bad, tag.Uncertain}
			reading := message.Reading{
				Series: series[i], Time: now + skews[i] - r.Int64N(disorder/quarter+1)*quarter,
				Value: tag.Int(r.Int64N(16)), Quality: qualities[r.IntN(len(qualities))],
			}
			for range 1 + r.IntN(10)/9 {
				serial++
				reading.Status = serial
				m.Readings = append(m.Readings, reading)
			}
		}
		messages = append(messages, m)
	}
	return messages, steps
}

// shape is a window, for the model. Times are in nanoseconds.
type shape struct {
	kind, of, groupBy     string
	size, step, gap, fill int64
	start, end, lateness  int64
	timed                 bool // it has the functions that need order
}

func drawShape(r *rand.Rand, seed uint64) (s shape, definition string) {
	s = shape{
		kind: []string{"tumbling", "sliding", "session", "count", "landmark"}[seed%5], groupBy: []string{"tag", "tag", "asset", "property"}[r.IntN(4)],
		step: (1 + r.Int64N(4)) * second, lateness: r.Int64N(5) * second, timed: r.IntN(2) == 0, start: math.MinInt64, end: math.MaxInt64,
	}
	var keys string
	switch s.kind {
	case "tumbling":
		s.step *= 3
		s.size, keys = s.step, fmt.Sprintf("size: %dns", s.step)
	case "sliding":
		s.size = s.step + r.Int64N(12)*second
		keys = fmt.Sprintf("size: %dns, step: %dns", s.size, s.step)
	case "landmark":
		if s.size, keys = s.step*r.Int64N(6), fmt.Sprintf("step: %dns", s.step); s.size > 0 {
			keys += fmt.Sprintf(", size: %dns", s.size)
		}
	case "session":
		if s.gap, s.size, keys = s.step/2, r.Int64N(2)*9*second, fmt.Sprintf("gap: %dns", s.step/2); s.size > 0 {
			keys += ", size: 9s"
		}
	case "count":
		s.size, s.of = 1+r.Int64N(20), []string{"readings", "messages", "triples"}[r.IntN(3)]
		keys = fmt.Sprintf("size: %d, of: %s", s.size, s.of)
	}
	if (s.kind == "tumbling" || s.kind == "sliding") && r.IntN(3) == 0 {
		s.fill, keys = 10*second, keys+", fill: 10s"
	}
	if s.kind != "count" && r.IntN(4) == 0 {
		s.start, s.end, keys = today+7*second, today+53*second, keys+`, start: "2026-01-01 00:00:07", end: "2026-01-01T00:00:53Z"`
	}
	functions := "count, sum, avg, min, max, range, first, last, stddev, median, p90, rate, bad_share"
	if s.timed {
		functions += ", time_avg, increase, time_in_state"
	}
	return s, fmt.Sprintf("{window: {type: %s, %s}, lateness: %dns, group_by: %s, rollover: 16, aggregate: [%s]}", s.kind, keys, s.lateness, s.groupBy, functions)
}

func (s *shape) groupOf(r message.Reading) string {
	return map[string]string{"tag": r.Series.Name, "asset": r.Series.Asset, "property": r.Series.PropertyLabel}[s.groupBy]
}

// span is a window, with its readings as a part of its group's.
type span struct {
	start, end int64
	from, to   int
}

func floor(at, size int64) int64 { return at - (at%size+size)%size }

// spans lists the windows of a group's readings, which are in order of time.
func (s *shape) spans(all []message.Reading, weights map[uint32]int64) (spans []span) {
	between := func(start, end int64) span {
		start, end = max(start, s.start), min(end, s.end)
		find := func(at int64) int { return sort.Search(len(all), func(i int) bool { return all[i].Time >= at }) }
		return span{start, end, find(start), find(end)}
	}
	first, last := all[0].Time, all[len(all)-1].Time
	switch s.kind {
	case "tumbling", "sliding":
		for end := floor(first, s.step) + s.step; end <= last+2*s.size+s.fill && end-s.step < s.end; end += s.step {
			spans = append(spans, between(end-s.size, end))
		}
	case "landmark":
		for at := floor(first, s.step); at <= last; at += s.step {
			start := floor(first, s.step)
			if s.size > 0 {
				start = floor(at, s.size)
			} else if s.start != math.MinInt64 {
				start = s.start
			}
			if step := between(at, at+s.step); step.to > step.from {
				spans = append(spans, between(start, at+s.step))
			}
		}
	case "session":
		for i, r := range all {
			if len(spans) == 0 || r.Time >= spans[len(spans)-1].end {
				spans = append(spans, span{start: r.Time, from: i})
			}
			open := &spans[len(spans)-1]
			open.end, open.to = min(r.Time+s.gap, s.end, open.start+cmp.Or(s.size, 1e15)), i+1
		}
	case "count":
		from, filled := 0, int64(0)
		for i, r := range all {
			if filled += weights[r.Status]; filled >= s.size {
				spans, from, filled = append(spans, span{all[from].Time, r.Time + 1, from, i + 1}), i+1, 0
			}
		}
	}
	return spans
}

func (s *shape) weights(messages []message.Message) map[uint32]int64 {
	weights := map[uint32]int64{}
	for _, m := range messages {
		groups := map[string][]message.Reading{}
		for _, r := range m.Readings {
			if groups[s.groupOf(r)] = append(groups[s.groupOf(r)], r); s.of == "readings" {
				weights[r.Status] = 1
			}
		}
		for _, readings := range groups {
			slices.SortStableFunc(readings, func(a, b message.Reading) int { return cmp.Compare(a.Time, b.Time) })
			weights[readings[len(readings)-1].Status] = map[string]int64{"readings": 1, "messages": 1, "triples": 2 * int64(len(readings))}[s.of]
		}
	}
	return weights
}

type resultKey struct {
	group, function string
	start, end      int64
	nth             int
}

type outcome struct {
	value   float64
	quality tag.Quality
}

type outcomes map[resultKey]outcome

func (o outcomes) add(key resultKey, value float64, quality tag.Quality) {
	for _, taken := o[key]; taken; _, taken = o[key] {
		key.nth++ // Count windows may have the same bounds.
	}
	o[key] = outcome{value, quality}
}

// model keeps every reading, and works out each window by itself at the end.
func (s *shape) model(messages []message.Message, late []message.Reading) outcomes {
	groups, weights, all := map[string][]message.Reading{}, s.weights(messages), outcomes{}
	for _, m := range messages {
		for _, r := range m.Readings {
			if r.Time >= s.start && r.Time < s.end && !slices.ContainsFunc(late, func(l message.Reading) bool { return l.Status == r.Status }) {
				groups[s.groupOf(r)] = append(groups[s.groupOf(r)], r)
			}
		}
	}
	for name, readings := range groups {
		slices.SortStableFunc(readings, func(a, b message.Reading) int { return cmp.Compare(a.Time, b.Time) })
		for _, w := range s.spans(readings, weights) {
			s.summarise(readings, w, func(function string, value float64, quality tag.Quality) {
				all.add(resultKey{name, function, w.start, w.end, 0}, value, quality)
			})
		}
	}
	return all
}

func TestEveryWindowAndFunctionAgreesWithABruteForceModel(t *testing.T) {
	results, late := 0, 0
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 1))
		s, definition := drawShape(r, seed)
		disorder, skews := s.lateness+r.Int64N(2)*4*second, []int64{0, -today - 20*second, yearOf(2099) - today, 0}
		if s.groupBy != "tag" {
			skews = []int64{0, -20 * second, 3 * second, 0}
		}
		messages, steps := plantTraffic(r, disorder, skews)
		d := define("%s", definition)
		w := play(t, d, messages, steps, nil)
		if disturbed := play(t, d, messages, steps, r.Int64N); disturbed.String() != w.String() {
			t.Fatalf("seed %d, %s: ticks and snapshots changed the results", seed, definition)
		}
		if disorder <= s.lateness && s.groupBy == "tag" && len(w.late) > 0 {
			t.Fatalf("seed %d, %s: %d readings within the lateness are late", seed, definition, len(w.late))
		}
		got, wanted := outcomes{}, s.model(messages, w.late)
		for _, r := range w.results {
			value, _ := r.Value.Float()
			// The model goes by quarters of a second, so it cannot see a count window's last nanosecond.
			if isTimed := r.Function == "time_avg" || r.Detail != ""; !isTimed || s.kind != "count" {
				got.add(resultKey{r.Of.Name, cmp.Or(r.Detail, r.Function), r.End - r.Span, r.End, 0}, value, r.Quality)
			}
		}
		for key, o := range wanted {
			if g, found := got[key]; !found || g.quality != o.quality || math.Abs(g.value-o.value) > 1e-9*max(1, o.value) {
				t.Fatalf("seed %d, %s: %+v is %v (%t), want %v", seed, definition, key, g, found, o)
			}
			delete(got, key)
		}
		for key, o := range got {
			t.Fatalf("seed %d, %s: the model has no %+v = %v", seed, definition, key, o)
		}
		results, late = results+len(wanted), late+len(w.late)
	}
	if t.Log(results, "results,", late, "late readings"); results < 500*int(*seeds) || late < 10*int(*seeds) {
		t.Error("the cases are too thin")
	}
}
