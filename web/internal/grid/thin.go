package grid

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

const (
	// buckets is into how many parts a range is cut: about one for each pixel.
	buckets = 720
	maxGaps = 500
)

// Bucket has the readings that stand for a part of a range: its first and last, its
// lowest and highest, the one of the worst quality, and one without a value.
type Bucket struct {
	Start  float64 `json:"start"`
	Points []Point `json:"points"`
}

// Point is a stored reading. It has a Number, a Text, or no value.
type Point struct {
	Time   float64  `json:"time"`
	Number *float64 `json:"number,omitempty"`
	Text   *string  `json:"text,omitempty"`
	// Quality is absent if it is Good.
	Quality string `json:"quality,omitempty"`
}

// Gap is a time for which the tag's source may have missed values.
type Gap struct {
	From   int64  `json:"from"`
	To     int64  `json:"to"`
	Reason string `json:"reason"`

	source, scope string
}

// thinner keeps a bounded number of a tag's readings, whatever the order in which
// it is shown them. Its times are Unix nanoseconds.
type thinner struct {
	name               string
	from, to, searched int64
	width              int64
	buckets            map[int64]*bucket // by their starts
	series             *message.Series   // any of the tag's
	gaps               []Gap             // that have not been sent
}

type sample struct {
	time    int64
	value   tag.Value
	quality tag.Quality
}

type bucket struct {
	first, last, low, high, worst, void sample
	changed                             bool
}

func newThinner(name string, span time.Duration, to time.Time) *thinner {
	end := to.UnixNano()
	return &thinner{name: name, from: end - int64(span), to: end, searched: end, width: int64(span) / buckets, buckets: map[int64]*bucket{}}
}

// slide moves the range's end.
func (t *thinner) slide(to time.Time) {
	t.from, t.to = t.from+to.UnixNano()-t.to, to.UnixNano()
	maps.DeleteFunc(t.buckets, func(start int64, _ *bucket) bool { return !t.keeps(start+t.width) && !t.keeps(start) })
}

// keeps allows as much again on each side, to draw a line from the edge, and for a
// device whose clock is ahead.
func (t *thinner) keeps(at int64) bool { return at >= 2*t.from-t.to && at <= 2*t.to-t.from }

func (t *thinner) add(m *message.Message) {
	for i := range m.Readings {
		if r := &m.Readings[i]; r.Series.Name == t.name && t.keeps(r.Time) {
			s, start := sample{r.Time, r.Value, r.Quality}, r.Time-r.Time%t.width
			if t.series = r.Series; t.buckets[start] == nil {
				t.buckets[start] = &bucket{s, s, s, s, s, s, true}
			}
			t.buckets[start].add(s)
		}
	}
	if g, ok := gapIn(m); ok && len(t.gaps) < maxGaps && g.To >= t.from/1e6 && g.From <= t.to/1e6 && (t.series == nil || t.suffers(g)) {
		t.gaps = append(t.gaps, g)
	}
}

func (t *thinner) suffers(g Gap) bool {
	rest, within := strings.CutPrefix(t.series.Address, g.scope)
	return g.source == t.series.Source && within && (g.scope == "" || rest == "" || strings.ContainsAny(rest[:1]+g.scope[len(g.scope)-1:], "/#"))
}

func gapIn(m *message.Message) (g Gap, ok bool) {
	for _, q := range m.Quads {
		text := q.Object.Value()
		at, _ := time.Parse(time.RFC3339Nano, text)
		switch q.Predicate.Value() {
		case "http://www.w3.org/ns/prov#startedAtTime":
			g.From = at.UnixMilli()
		case "http://www.w3.org/ns/prov#endedAtTime":
			g.To = at.UnixMilli()
		case message.Namespace + "reason":
			g.Reason = text
		case message.Namespace + "address":
			g.scope = text
		}
		if ok = ok || text == message.Namespace+"Gap"; !ok {
			break // A gap starts with its class.
		}
	}
	g.source = m.Source
	return g, ok
}

func (b *bucket) add(s sample) {
	b.changed = true
	if s.time < b.first.time {
		b.first = s
	}
	if s.time >= b.last.time {
		b.last = s
	}
	if badness(s.quality) > badness(b.worst.quality) {
		b.worst = s
	}
	if s.value.Kind() == tag.KindNone {
		b.void = s
		return
	}
	if outdoes(s.value, b.low.value, -1) {
		b.low = s
	}
	if outdoes(s.value, b.high.value, 1) {
		b.high = s
	}
}

func badness(q tag.Quality) int {
	return slices.Index([]tag.Quality{tag.Good, tag.Uncertain, tag.Stale, tag.Bad}, q)
}

func finite(v tag.Value) (float64, bool) {
	f, ok := v.Float()
	return f, ok && !math.IsNaN(f) && !math.IsInf(f, 0)
}

// outdoes reports whether a value lies beyond a record in a direction. A number
// beats any text. Texts have their own order, so that a short pulse is kept too.
func outdoes(value, record tag.Value, direction int) bool {
	a, isNumber := finite(value)
	b, wasNumber := finite(record)
	if isNumber || wasNumber {
		return isNumber && (!wasNumber || cmp.Compare(a, b) == direction)
	}
	return record.Kind() == tag.KindNone || value != record && strings.Compare(value.String(), record.String()) == direction
}

func milliseconds(at int64) float64 { return float64(at/1000) / 1000 }

// news returns what has not been sent yet.
func (t *thinner) news(state string) Trend {
	out := Trend{From: t.from / 1e6, To: t.to / 1e6, Searched: t.searched / 1e6, State: state}
	for _, start := range slices.Sorted(maps.Keys(t.buckets)) {
		if b := t.buckets[start]; b.changed {
			out.Buckets, b.changed = append(out.Buckets, Bucket{milliseconds(start), b.points()}), false
		}
	}
	if t.series != nil {
		out.Gaps, t.gaps = slices.DeleteFunc(t.gaps, func(g Gap) bool { return !t.suffers(g) }), nil
	}
	return out
}

func (b *bucket) points() (points []Point) {
	samples := []sample{b.first, b.low, b.high, b.worst, b.void, b.last}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.time, b.time) })
	for _, s := range slices.Compact(samples) {
		p := Point{Time: milliseconds(s.time)}
		if _, ok := finite(s.value); ok {
			number, _ := strconv.ParseFloat(s.value.String(), 64) // So a float32 0.1 stays 0.1.
			p.Number = &number
		} else if s.value.Kind() != tag.KindNone {
			p.Text = new(shorten(s.value))
		}
		if s.quality != tag.Good {
			p.Quality = s.quality.String()
		}
		points = append(points, p)
	}
	return points
}
