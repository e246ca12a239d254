package feeds

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/web/internal/api"
)

// pageSize is how many offsets a page covers. Clients keep pages for good, so it
// never changes.
const pageSize = 100

type viewing struct {
	Stream string `path:"stream" json:"-"`
	Format string `query:"format" json:"-"`
	// From is a time of receipt. The view starts with the page that holds it.
	From time.Time `query:"from" json:"-"`
}

// self returns the URL that was asked for, by which a client finds the node in the answer.
func (f feed) self(r *api.Request) (rdf.Term, error) {
	iri, err := rdf.ParseIRI(f.api + strings.TrimPrefix(r.URL.RequestURI(), api.Prefix))
	if err != nil {
		return iri, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	return iri, nil
}

// relate links a node to a page. The relation is by offset, as the clock may step back.
func (f feed) relate(g *graph, node rdf.Term, page uint64, format string) {
	relation, target := rdf.Blank("next"), f.url(fmt.Sprint("ldes/", page))
	if format != "" {
		target += "?format=" + url.QueryEscape(format)
	}
	g.add(node, tree+"relation", relation)
	g.link(relation, rdf.RDFType, tree+"GreaterThanOrEqualToRelation")
	g.link(relation, tree+"path", offsetPath)
	g.add(relation, tree+"value", integer(page*pageSize))
	g.link(relation, tree+"node", target)
}

// root has no members. It leads to the oldest page that is kept.
func (s service) root(r *api.Request, in viewing) error {
	f, err := s.open(r, in.Stream)
	if err != nil {
		return err
	}
	self, err := f.self(r)
	if err != nil {
		return err
	}
	format, err := negotiate(r, in.Format, true)
	if err != nil {
		return err
	}
	first := f.First()
	if !in.From.IsZero() {
		if first, err = f.OffsetAt(in.From); err != nil {
			return err
		}
	}
	g := s.describe(f, self)
	f.relate(&g, self, first/pageSize, in.Format)
	return newWriter(r.Reply, format).WriteMessage(g)
}

type paging struct {
	Stream string `path:"stream" json:"-"`
	Page   uint64 `path:"page" json:"-"`
	Format string `query:"format" json:"-"`
}

func (s service) page(r *api.Request, in paging) error {
	f, err := s.open(r, in.Stream)
	if err != nil {
		return err
	}
	self, err := f.self(r)
	if err != nil {
		return err
	}
	first := f.First()
	end, _ := f.End()
	switch {
	case in.Page > end/pageSize:
		return api.Errorf(http.StatusNotFound, "%s has no page %d yet", in.Stream, in.Page)
	case in.Page < first/pageSize:
		return api.Errorf(http.StatusGone, "page %d of %s has been deleted for room; go on from %s", in.Page, in.Stream, f.url("ldes"))
	}
	format, err := negotiate(r, in.Format, true)
	if err != nil {
		return err
	}
	from, to := max(first, in.Page*pageSize), min(end, (in.Page+1)*pageSize)
	var g graph
	g.link(self, rdf.RDFType, tree+"Node")
	caching := "private, no-cache"
	if in.Page < end/pageSize {
		caching = "private, max-age=604800, immutable"
		g.add(self, ldes+"immutable", rdf.Literal("true", rdf.XSDBoolean))
		f.relate(&g, self, in.Page+1, in.Format)
	}
	etag := f.etag(format, from, to)
	r.Reply.Header().Set("ETag", etag)
	if r.Reply.Header().Set("Cache-Control", caching); strings.Contains(r.Header.Get("If-None-Match"), etag) {
		r.Reply.WriteHeader(http.StatusNotModified)
		return nil
	}
	if err = f.writePage(newWriter(r.Reply, format), g, from, to); err != nil {
		r.Reply.Header().Set("Cache-Control", "no-store")
		r.Reply.Header().Del("ETag")
	}
	return err
}

// etag takes in an epoch, since a restored store uses offsets again.
func (f feed) etag(format message.Format, from, to uint64) string {
	var last message.ID
	if m := f.at(to - 1); to > from && m != nil {
		last = m.ID
	}
	return fmt.Sprintf(`"%.12x"`, sha256.Sum256(fmt.Append(nil, format, from, to, last)))
}

func (f feed) writePage(w rdf.Writer, g graph, from, to uint64) error {
	flush := func() error {
		for _, q := range g {
			if err := w.WriteQuad(q); err != nil {
				return err
			}
		}
		g = g[:0]
		return nil
	}
	for m, err := range f.Messages(from) {
		if err != nil {
			return err
		} else if m.ID.Offset >= to {
			break
		}
		member := rdf.IRI(m.ID.String())
		g.add(rdf.IRI(f.iri), tree+"member", member)
		g.add(member, offsetPath, integer(m.ID.Offset))
		for _, q := range (message.Wrapping{Envelope: true}).Apply(m).Quads {
			q.Subject, q.Object, q.Graph = apart(q.Subject, m), apart(q.Object, m), apart(q.Graph, m)
			g = append(g, q)
		}
		if err := flush(); err != nil {
			return fmt.Errorf("%s: %w", m.ID, err)
		}
	}
	if err := flush(); err != nil {
		return err
	}
	return w.Close()
}

// apart keeps a message's blank nodes from those of the others on its page.
func apart(t rdf.Term, m *message.Message) rdf.Term {
	switch inner := t.Triple(); t.Kind() {
	case rdf.KindBlank:
		return rdf.Blank(fmt.Sprint("m", m.ID.Offset, "_", t.Value()))
	case rdf.KindTriple:
		return rdf.TripleTerm(rdf.Triple{Subject: apart(inner.Subject, m), Predicate: inner.Predicate, Object: apart(inner.Object, m)})
	}
	return t
}
