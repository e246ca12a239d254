package feeds

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/turtle"
	"github.com/taglift/taglift/web/internal/api"
)

func (s service) profile(r *api.Request, in naming) error {
	f, err := s.open(r, in.Stream)
	if err != nil {
		return err
	}
	format, err := negotiate(r, in.Format, false)
	if err != nil {
		return err
	}
	g := s.describe(f, rdf.IRI(f.url("ldes")))
	g.link(rdf.IRI(f.url("profile")), "http://xmlns.com/foaf/0.1/primaryTopic", f.iri)
	return newWriter(r.Reply, format).WriteMessage(g)
}

// describe returns a stream's profile, with one view.
func (s service) describe(f feed, view rdf.Term) (g graph) {
	stream, shape := rdf.IRI(f.iri), rdf.IRI(f.iri+"/member")
	g.link(stream, rdf.RDFType, ldes+"EventStream")
	g.add(stream, dct+"title", rdf.String(f.Name()))
	g.link(stream, ldes+"timestampPath", message.TimestampPath)
	g.link(stream, ldes+"sequencePath", offsetPath)
	g.add(stream, tree+"shape", shape)
	g.add(stream, tree+"view", view)
	g.link(stream, message.Namespace+"context", f.url("context"))
	g.link(stream, message.Namespace+"events", f.url("events"))
	if t := s.templateOf(f.Name()); t.name != "" {
		g.link(stream, sh+"shapesGraph", f.api+"/shapes/"+t.name)
		if !t.timePath.IsZero() {
			g.add(stream, message.Namespace+"observationTimePath", t.timePath)
		}
	}

	// A client extracts members by tree:shape, so it is that of the envelope, and
	// it is here in full: a client may fetch what is not without its login.
	g.link(shape, rdf.RDFType, sh+"NodeShape")
	for i, p := range [][2]string{{message.TimestampPath, rdf.XSDDateTime}, {offsetPath, rdf.XSDInteger}} {
		property := rdf.Blank("p" + strconv.Itoa(i))
		g.add(shape, sh+"property", property)
		g.link(property, sh+"path", p[0])
		g.link(property, sh+"datatype", p[1])
		g.add(property, sh+"minCount", integer(1))
		g.add(property, sh+"maxCount", integer(1))
	}

	g.link(view, rdf.RDFType, tree+"Node")
	for oldest, err := range f.Messages(f.First()) {
		if policy := rdf.Blank("retention"); err == nil {
			g.add(view, ldes+"retentionPolicy", policy)
			g.add(policy, ldes+"startingFrom", dateTime(oldest.Received))
		}
		break
	}
	return g
}

// recentBytes is how much of a stream's end is read to find its derived tags.
const recentBytes = 256 << 10

func (s service) context(r *api.Request, in naming) error {
	f, err := s.open(r, in.Stream)
	if err != nil {
		return err
	}
	format, err := negotiate(r, in.Format, false)
	if err != nil {
		return err
	}
	byName := map[string]*message.Series{}
	for m, err := range f.Messages(f.Tail(recentBytes)) {
		if err != nil {
			return err
		}
		for _, reading := range m.Readings {
			byName[reading.Series.Name] = reading.Series
		}
	}
	sources := sourcesOf(s.gateway.Plan().Config, in.Stream)
	for _, series := range s.gateway.Context() {
		if sources[series.Source] {
			byName[series.Name] = series
		}
	}
	m := message.Context(slices.SortedFunc(maps.Values(byName), func(a, b *message.Series) int { return cmp.Compare(a.Name, b.Name) })...)
	text, err := message.NewRenderer(format).AppendDocument(nil, &m)
	if err == nil {
		_, _ = r.Reply.Write(text) // The client has gone.
	}
	return err
}

type templateName struct {
	Template string `path:"template" json:"-"`
}

func (s service) shapes(r *api.Request, in templateName) error {
	text, err := mapping.BuiltinShapes(in.Template)
	if err != nil {
		return api.Errorf(http.StatusNotFound, "%v", err)
	}
	r.Reply.Header().Set("Content-Type", turtle.MediaType)
	_, _ = io.WriteString(r.Reply, text) // The client has gone.
	return nil
}
