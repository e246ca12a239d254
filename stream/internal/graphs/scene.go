package graphs

import (
	"slices"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
)

// maxCached bounds the tags in the contexts that are kept for single messages.
// Each context counts as a few more, for what it takes by itself.
const maxCached, perContext = 25_000, 3

// scenes lays the context over the static data. It takes the context from the
// series of the messages, so no edit of the mapping can change a replay.
type scenes struct {
	static *graph.Dataset

	// known has the latest series of each tag, for windows. all is their scene,
	// or nil if that must be built again.
	known  []*message.Series
	places map[string]int
	all    *graph.Dataset

	bySeries map[string]*graph.Dataset // by their keys, one after another
	cached   int
	key      []byte
}

func newScenes(static *graph.Dataset) scenes {
	return scenes{static: static, places: map[string]int{}, bySeries: map[string]*graph.Dataset{}}
}

func (s *scenes) learn(m *message.Message) {
	for i := range m.Readings {
		s.know(m.Readings[i].Series)
	}
}

func (s *scenes) know(series *message.Series) {
	if i, found := s.places[series.Name]; !found {
		s.places[series.Name], s.known, s.all = len(s.known), append(s.known, series), nil
	} else if s.known[i].Key() != series.Key() {
		s.known[i], s.all = series, nil
	}
}

// whole returns the scene of every tag so far.
func (s *scenes) whole() *graph.Dataset {
	if s.all == nil {
		s.all = s.build(s.known)
	}
	return s.all
}

func (s *scenes) build(series []*message.Series) *graph.Dataset {
	b := graph.NewBuilder(s.static)
	b.Add("context", rdf.Term{}, message.Context(series...).Quads)
	return b.Dataset()
}

// around returns a message, laid over the scene of its own tags.
func (s *scenes) around(m *message.Message) *graph.Dataset {
	s.key = s.key[:0]
	for i := range m.Readings {
		key := m.Readings[i].Series.Key()
		s.key = append(s.key, key[:]...)
	}
	scene := s.bySeries[string(s.key)]
	if scene == nil {
		series := make([]*message.Series, len(m.Readings))
		for i := range series {
			series[i] = m.Readings[i].Series
		}
		if s.cached > maxCached {
			s.cached = 0
			clear(s.bySeries)
		}
		scene = s.build(series)
		s.bySeries[string(s.key)], s.cached = scene, s.cached+len(series)+perContext
	}
	b := graph.NewBuilder(scene)
	b.Add(scopeOf(m), rdf.Term{}, united(m.Expand(), rdf.Term{}))
	return b.Dataset()
}

// united puts what a message has in named graphs into the default graph too,
// unless it goes into a named window, which does that by itself.
func united(quads []rdf.Quad, window rdf.Term) []rdf.Quad {
	quads = slices.Clip(quads)
	for _, q := range quads {
		if window.IsZero() && !q.Graph.IsZero() {
			q.Graph = rdf.Term{}
			quads = append(quads, q)
		}
	}
	return quads
}

// scopeOf tells a message from all others, and its readings from each other when
// they are taken alone.
func scopeOf(m *message.Message) string {
	id := m.ID
	if len(m.Readings) > 0 {
		id.Part = int(m.Readings[0].Index)
	}
	return id.String()
}
