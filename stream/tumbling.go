package stream

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

const (
	// maxClosedAhead bounds the closed windows that a tag remembers beyond its
	// watermark, which only stray times leave behind.
	maxClosedAhead = 16
	// minStepBack is the least time for which a tag must be all late before its
	// clock is taken to have been set back.
	minStepBack = int64(time.Minute)

	never = math.MaxInt64
	none  = math.MinInt64
)

// Result is one function of one tag over one window.
type Result struct {
	// Of is the tag that was aggregated. It is the same pointer for as long as
	// the tag's mapping stays the same.
	Of       *message.Tag
	Function string
	Value    tag.Value
	Quality  tag.Quality
	// The window is [End-Span, End), in Unix nanoseconds.
	End, Span int64
}

// Tumbling aggregates each tag of one stream over windows that are aligned to
// the epoch, in event time.
//
// Each tag keeps its own time, so one device's wrong clock harms no other. Its
// watermark is the earlier of two readings in a row, so that one stray time does
// not move it. A window closes when the watermark passes its end plus the
// lateness; or, if the tag falls quiet, when that much time has gone by at the
// gateway since the window's last reading.
type Tumbling struct {
	size, lateness int64
	functions      []string

	tags    map[tagKey]*tagWindows
	order   []*tagWindows // as first seen, which makes a sweep deterministic
	nextDue int64         // no open window's deadline is earlier
	late    uint64
}

// tagKey keeps values in different units apart, when an edit changes the unit.
type tagKey struct{ name, unit string }

type tagWindows struct {
	tag                 *message.Tag
	windows             []window // by start
	watermark, previous int64
	lateSince           int64 // the time of receipt since which all was late
	interrupted         bool  // readings may be missing before the next
}

type window struct {
	start    int64
	deadline int64 // a time of receipt; never, once closed
	summary
}

// NewTumbling returns an operator with no open windows.
func NewTumbling(d Definition) *Tumbling {
	return &Tumbling{
		size: int64(d.Window.Size), lateness: int64(d.Window.Lateness), functions: d.Aggregate,
		tags: map[tagKey]*tagWindows{}, nextDue: never,
	}
}

// Late returns the number of readings so far whose window had closed.
func (w *Tumbling) Late() uint64 { return w.late }

// NextDue returns a time before which Tick has nothing to do, if any is open.
func (w *Tumbling) NextDue() (int64, bool) { return w.nextDue, w.nextDue != never }

// Add takes a message, and appends the results of the windows that it closes.
func (w *Tumbling) Add(results []Result, m *message.Message) []Result {
	if isSourceGap(m) {
		for _, t := range w.order {
			if t.tag.Source == m.Source {
				w.interrupt(t)
			}
		}
	}
	results = w.Tick(results, m.Received)
	for i := range m.Readings {
		r := &m.Readings[i]
		t := w.tags[tagKey{r.Series.Name, r.Series.Unit}]
		switch {
		case r.Quality != tag.Stale:
			if t == nil {
				t = w.addTag(&tagWindows{tag: &r.Series.Tag, watermark: none, previous: none, lateSince: never})
			}
			t.tag = &r.Series.Tag
			results = w.addReading(results, t, r, m.Received)
		case t != nil:
			w.interrupt(t) // Its time is the gateway's, and says nothing of the device's clock.
		}
	}
	return results
}

// isSourceGap reports whether a message is a gap of its whole source. A gap of
// one part comes with Stale or Uncertain readings of that part's tags.
func isSourceGap(m *message.Message) bool {
	return slices.ContainsFunc(m.Quads, func(q rdf.Quad) bool { return q.Object == rdf.IRI(message.Namespace+"Gap") }) &&
		!slices.ContainsFunc(m.Quads, func(q rdf.Quad) bool { return q.Predicate == rdf.IRI(message.Namespace+"address") })
}

// interrupt casts doubt on the windows of a tag's last reading and of its next.
func (w *Tumbling) interrupt(t *tagWindows) {
	if i, found := t.find(w.startOf(t.previous)); found {
		t.windows[i].doubtful = true
	}
	t.interrupted = true
}

// Tick says that every message received up to now has been added, and appends
// the results of the quiet tags' windows.
func (w *Tumbling) Tick(results []Result, now int64) []Result {
	if now < w.nextDue {
		return results
	}
	w.nextDue = never
	for _, t := range w.order {
		var closed int64
		for i := range t.windows {
			win := &t.windows[i]
			if win.deadline <= now {
				results = w.close(results, t, win)
			}
			w.nextDue = min(w.nextDue, win.deadline)
		}
		t.windows = slices.DeleteFunc(t.windows, func(win window) bool {
			if win.deadline == never {
				closed++
			}
			return win.deadline == never && closed > maxClosedAhead+w.lateness/w.size
		})
	}
	return results
}

func (w *Tumbling) addTag(t *tagWindows) *tagWindows {
	w.tags[tagKey{t.tag.Name, t.tag.Unit}], w.order = t, append(w.order, t)
	return t
}

func (w *Tumbling) addReading(results []Result, t *tagWindows, r *message.Reading, received int64) []Result {
	at := r.Time
	if r.Span > 0 {
		at-- // An aggregate's time is the first instant after its window.
	}
	win := w.windowAt(t, at)
	if win == nil && r.Flags&message.Historical == 0 {
		if t.lateSince = min(t.lateSince, received); received-t.lateSince > max(w.size, minStepBack) {
			t.watermark, t.previous = none, none
			t.windows = slices.DeleteFunc(t.windows, func(win window) bool { return win.deadline == never })
			win = w.windowAt(t, at)
		}
	}
	if win == nil {
		w.late++
		return results
	}
	win.add(r)
	win.doubtful, t.interrupted = win.doubtful || t.interrupted, false
	// Deadlines are rounded up, so that one sweep serves many tags.
	grain := min(w.size, int64(time.Second))
	win.deadline = ((received+(win.start+w.size-at)+w.lateness+r.Span)/grain + 1) * grain
	w.nextDue = min(w.nextDue, win.deadline)

	t.watermark, t.previous, t.lateSince = max(t.watermark, min(at, t.previous)), at, never
	passed := 0
	for ; passed < len(t.windows) && w.hasPassed(t, t.windows[passed].start); passed++ {
		results = w.close(results, t, &t.windows[passed])
	}
	t.windows = slices.Delete(t.windows, 0, passed)
	return results
}

func (w *Tumbling) hasPassed(t *tagWindows, start int64) bool {
	return start+w.size+w.lateness <= t.watermark
}

func (w *Tumbling) startOf(at int64) int64 { return at - (at%w.size+w.size)%w.size }

// find returns where the window with a start is, or would be.
func (t *tagWindows) find(start int64) (int, bool) {
	// The latest is tried first, as nearly every reading is for it.
	if last := len(t.windows) - 1; last >= 0 && t.windows[last].start == start {
		return last, true
	}
	return slices.BinarySearchFunc(t.windows, start, func(win window, start int64) int { return cmp.Compare(win.start, start) })
}

// windowAt returns the open window for a time, or nil if that has closed.
func (w *Tumbling) windowAt(t *tagWindows, at int64) *window {
	if margin := 2*w.size + w.lateness; at > never-margin || at < none+margin {
		return nil
	}
	start := w.startOf(at)
	i, found := t.find(start)
	if w.hasPassed(t, start) || found && t.windows[i].deadline == never {
		return nil
	}
	if !found {
		t.windows = slices.Insert(t.windows, i, window{start: start})
	}
	return &t.windows[i]
}

func (w *Tumbling) close(results []Result, t *tagWindows, win *window) []Result {
	if win.deadline == never {
		return results
	}
	win.deadline = never
	for _, function := range w.functions {
		if value, quality, ok := win.result(function); ok {
			results = append(results, Result{t.tag, function, value, quality, win.start + w.size, w.size})
		}
	}
	return results
}
