package streams

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	trialTime = 30 * time.Second
	maxSpan   = 366 * 24 * time.Hour
	// These bound the answer.
	maxGroups, maxInputs, maxText = 200, 50, 200
)

// Trial asks what some settings would have yielded.
type Trial struct {
	Unsaved
	// Span is how far back to start, in milliseconds. Without it, all that is stored is read.
	Span int64 `json:"span_ms,omitempty"`
}

// Tried is the outcome of a trial. Times are Unix milliseconds.
type Tried struct {
	// From and To are when the first and the last message that it read were received.
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Truncated says that a bound on readings or results ended it at To.
	Truncated bool   `json:"truncated"`
	Readings  int    `json:"readings"`
	Results   int    `json:"results"`
	Late      uint64 `json:"late"`
	Dropped   uint64 `json:"dropped"`
	Faults    uint64 `json:"faults"`
	LastFault string `json:"last_fault,omitempty"`
	// Groups are some of the Selected tags or groups of tags, those with results first.
	Groups   []Group `json:"groups"`
	Selected int     `json:"selected"`
	// Outputs are for a stream with a query, shapes or a graph pattern.
	Outputs []Output `json:"outputs,omitempty"`
}

// Group is a tag or a group of tags, and what was made of it.
type Group struct {
	Name   string  `json:"name"`
	Inputs []Input `json:"inputs"`
	Lines  []*Line `json:"lines"`
}

// Input is a tag that was read.
type Input struct {
	Stream string `json:"stream"`
	Name   string `json:"name"`
}

// Line is the results that one tag of one stream would have.
type Line struct {
	Stream string   `json:"stream"`
	Name   string   `json:"name"`
	Unit   string   `json:"unit,omitempty"`
	Points []Result `json:"points"`
}

// Result is a reading. It has a Number, a Text, or no value.
type Result struct {
	Time int64 `json:"time"`
	// Span is how long before Time its window or match began.
	Span   int64    `json:"span,omitempty"`
	Number *float64 `json:"number,omitempty"`
	Text   *string  `json:"text,omitempty"`
	// Quality is absent if it is Good. Check is the data-quality rule that marked it.
	Quality string `json:"quality,omitempty"`
	Check   string `json:"check,omitempty"`
}

func (s *service) try(r *api.Request, in Trial) (Tried, error) {
	if in.Settings == nil {
		return Tried{}, errNoSettings
	}
	if in.Span < 0 || in.Span > maxSpan.Milliseconds() {
		return Tried{}, api.Errorf(http.StatusBadRequest, "span_ms: a range is at most a year long")
	}
	definition, err := json.Marshal(in.Settings)
	if err != nil {
		return Tried{}, err
	}
	trial := pipeline.Trial{Name: in.Name, Definition: string(definition), Files: filesOf(s.Workspace.Draft())}
	if in.Span > 0 {
		trial.From = time.Now().Add(-time.Duration(in.Span) * time.Millisecond)
	}
	select {
	case s.trials <- struct{}{}:
		defer func() { <-s.trials }()
	default:
		return Tried{}, api.Errorf(http.StatusTooManyRequests, "another trial is running; wait for it to end")
	}
	ctx, cancel := context.WithTimeout(r.Context(), trialTime)
	defer cancel()
	tried, err := s.Gateway.TryStream(ctx, trial)
	if err != nil {
		return Tried{}, explain(err)
	}
	return describe(tried), nil
}

func explain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the trial took too long; choose a shorter time")
	}
	lines := api.LinesOf(err)
	for i, line := range lines {
		if strings.HasPrefix(api.CauseOf(line), "from") {
			lines[i] += " (a trial reads only streams that already run)"
		}
	}
	return api.Causes(lines)
}

func describe(tried *pipeline.Tried) Tried {
	out := Tried{
		Truncated: tried.Truncated, Readings: tried.Readings, Late: tried.Late, Dropped: tried.Dropped, Faults: tried.Errors, LastFault: tried.LastError,
		Groups: []Group{}, Selected: len(tried.Groups),
	}
	if tried.IsGraph {
		out.Outputs = outputsOf(tried)
	}
	if !tried.Since.IsZero() {
		out.From, out.To = tried.Since.UnixMilli(), tried.Until.UnixMilli()
	}
	names := slices.SortedFunc(maps.Keys(tried.Groups), func(a, b string) int {
		return cmp.Or(min(len(tried.Groups[b].Results), 1)-min(len(tried.Groups[a].Results), 1), cmp.Compare(a, b))
	})
	groupOf := map[*message.Series]int{}
	for i, name := range names[:min(len(names), maxGroups)] {
		g, inputs := Group{Name: name, Lines: []*Line{}}, tried.Groups[name].Inputs
		for _, input := range slices.Sorted(maps.Keys(inputs))[:min(len(inputs), maxInputs)] {
			g.Inputs = append(g.Inputs, Input{inputs[input], input})
		}
		for series := range tried.Groups[name].Results {
			groupOf[series] = i
		}
		out.Groups = append(out.Groups, g)
	}
	for _, stream := range slices.Sorted(maps.Keys(tried.Messages)) {
		for _, m := range tried.Messages[stream] {
			out.Results += len(m.Readings)
			for i := range m.Readings {
				if at, isShown := groupOf[m.Readings[i].Series]; isShown {
					out.Groups[at].add(stream, &m.Readings[i])
				}
			}
		}
	}
	out.Results -= min(out.Results, int(tried.Late))
	return out
}

func (g *Group) add(stream string, r *message.Reading) {
	i := slices.IndexFunc(g.Lines, func(l *Line) bool { return l.Stream == stream && l.Name == r.Series.Name })
	if i < 0 {
		i, g.Lines = len(g.Lines), append(g.Lines, &Line{Stream: stream, Name: r.Series.Name, Unit: r.Series.Symbol})
	}
	result := Result{Time: r.Time / 1e6, Span: r.Span / 1e6, Check: r.Check()}
	if f, isNumber := r.Value.Float(); isNumber && !math.IsNaN(f) && !math.IsInf(f, 0) {
		f, _ = strconv.ParseFloat(r.Value.String(), 64) // So a float32 0.1 stays 0.1.
		result.Number = &f
	} else if text := r.Value.String(); r.Value.Kind() != tag.KindNone {
		result.Text = new(strings.ToValidUTF8(text[:min(len(text), maxText)], ""))
	}
	if r.Quality != tag.Good {
		result.Quality = r.Quality.String()
	}
	g.Lines[i].Points = append(g.Lines[i].Points, result)
}
