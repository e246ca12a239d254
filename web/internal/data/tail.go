package data

import (
	"strings"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/web/internal/api"
)

// A tail is for a person to watch, so it passes over what would be too much.
const (
	tailEvery   = 500 * time.Millisecond
	tailHistory = 50     // messages that it starts with
	maxBehind   = 20_000 // messages that it reads for one event
	maxLines    = 100    // of one event
	maxText     = 200    // bytes of a value
)

// Line is a reading, or a message that has none.
type Line struct {
	Offset  uint64    `json:"offset"`
	Time    time.Time `json:"time"`
	Source  string    `json:"source"`
	Name    string    `json:"name"`
	Value   string    `json:"value"`
	Unit    string    `json:"unit,omitempty"`
	Quality string    `json:"quality,omitempty"`
}

// Lines is what was stored since the last event, the oldest first.
type Lines struct {
	Lines []Line `json:"lines"`
	// Thinned says that there was more.
	Thinned bool `json:"thinned"`
}

type tailing struct {
	Stream string `path:"stream" json:"-"`
	// Search is a part of a tag's or a source's name.
	Search string `query:"q" json:"-"`
}

func (s service) tail(r *api.Request, in tailing, send func(Lines) error) error {
	l, err := s.log(in.Stream)
	if err != nil {
		return err
	}
	end, _ := l.End()
	reader := l.Read(max(end-min(end, tailHistory), l.First()))
	defer func() { reader.Close() }()
	for {
		event := Lines{Lines: []Line{}}
		if end, _ = l.End(); end > reader.Offset()+maxBehind {
			reader.Close()
			reader, event.Thinned = l.Read(end-tailHistory), true
		}
		for reader.Offset() < end {
			batch, err := reader.Next()
			if err != nil {
				return err
			}
			event.add(batch.Messages, strings.ToLower(in.Search))
		}
		if err := send(event); err != nil || backoff.Sleep(r.Context(), tailEvery) != nil {
			return err
		}
	}
}

// add looks at messages from the newest back, as only those are shown.
func (e *Lines) add(messages []message.Message, search string) {
	var lines []Line
	for i := len(messages) - 1; i >= 0 && len(lines) <= maxLines; i-- {
		lines = append(linesOf(&messages[i], search), lines...)
	}
	if e.Lines = append(e.Lines, lines...); len(e.Lines) > maxLines {
		e.Lines, e.Thinned = e.Lines[len(e.Lines)-maxLines:], true
	}
}

func linesOf(m *message.Message, search string) (lines []Line) {
	matches := func(name string) bool { return strings.Contains(strings.ToLower(name), search) }
	all := matches(m.Source)
	if len(m.Readings) == 0 && all {
		return []Line{{Offset: m.ID.Offset, Time: time.Unix(0, m.Received).UTC(), Source: m.Source, Value: kindOf(m.Quads)}}
	}
	for _, r := range m.Readings {
		if all || matches(r.Series.Name) {
			value := r.Value.String()
			if len(value) > maxText {
				value = strings.ToValidUTF8(value[:maxText], "") + "…"
			}
			lines = append(lines, Line{m.ID.Offset, time.Unix(0, r.Time).UTC(), m.Source, r.Series.Name, value, r.Series.Symbol, r.Quality.String()})
		}
	}
	return lines
}

// kindOf names a message of quads after its first class, such as Gap.
func kindOf(quads []rdf.Quad) string {
	for _, q := range quads {
		if class := q.Object.Value(); q.Predicate.Value() == rdf.RDF+"type" {
			return class[strings.LastIndexAny(class, ":/#")+1:]
		}
	}
	return "Message"
}
