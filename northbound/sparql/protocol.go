package sparql

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

// protocol is a way to make changes.
type protocol interface {
	requests(c *change) []request
	// trial returns a write to a graph that changes nothing.
	trial(graph rdf.Term) request
}

type request struct {
	method, contentType string
	to                  *url.URL
	body                []byte
}

func (r request) header() http.Header { return http.Header{"Content-Type": {r.contentType}} }

// update is SPARQL 1.1 Update.
type update struct{ endpoint *url.URL }

// A store compiles a request as a whole, and refuses a long one. So one holds
// only so many triples, and so many runs of them.
const mostTriples, mostRuns = 500, 20

func (u update) requests(c *change) (all []request) {
	var runs [][]byte
	var count int
	flush := func() {
		if len(runs) > 0 {
			all, runs, count = append(all, u.post(bytes.Join(runs, []byte(" ;\n")))), nil, 0
		}
	}
	for _, g := range c.graphs {
		var run []byte
		if g.replace {
			run = append(g.name.Append([]byte("CLEAR SILENT GRAPH ")), " ;\n"...)
		}
		for quads := range slices.Chunk(g.quads, mostTriples) {
			if count+len(quads) > mostTriples || len(runs) == mostRuns {
				flush()
			}
			runs, count, run = append(runs, append(run, data("INSERT", g.name, quads)...)), count+len(quads), nil
		}
	}
	flush()
	return all
}

func (u update) trial(graph rdf.Term) request {
	nothing := rdf.IRI(message.Namespace + "nothing")
	return u.post(data("DELETE", graph, []rdf.Quad{{Subject: nothing, Predicate: nothing, Object: nothing}}))
}

func (u update) post(body []byte) request {
	return request{http.MethodPost, "application/sparql-update", u.endpoint, body}
}

func data(verb string, graph rdf.Term, quads []rdf.Quad) []byte {
	b := []byte(verb + " DATA {\n")
	if graph.IsZero() {
		return append(append(b, guard(triples(quads))...), '}')
	}
	b = append(graph.Append(append(b, "GRAPH "...)), " {\n"...)
	return append(append(b, guard(triples(quads))...), "}\n}"...)
}

// guard keeps text as it is for a store that replaces \u and \U escapes before it
// parses, as SPARQL 1.1 tells it to. Such a store would find one in `\\u0022`, a
// backslash and five letters. So that "u" is written as an escape itself.
func guard(triples []byte) []byte {
	if !bytes.Contains(triples, []byte(`\\`)) {
		return triples
	}
	return []byte(strings.NewReplacer(`\\u`, `\\\u0075`, `\\U`, `\\\u0055`, `\\`, `\\`).Replace(string(triples)))
}

// graphStore is the SPARQL 1.1 Graph Store Protocol.
type graphStore struct{ endpoint *url.URL }

func (s graphStore) requests(c *change) (all []request) {
	for _, g := range c.graphs {
		method := http.MethodPost
		if g.replace {
			method = http.MethodPut
		}
		all = append(all, s.request(method, g.name, triples(g.quads)))
	}
	return all
}

func (s graphStore) trial(graph rdf.Term) request {
	return s.request(http.MethodPost, graph, []byte("# no triples\n"))
}

func (s graphStore) request(method string, graph rdf.Term, body []byte) request {
	to, query := *s.endpoint, "default"
	if !graph.IsZero() {
		query = "graph=" + url.QueryEscape(graph.Value())
	}
	to.RawQuery = strings.TrimPrefix(to.RawQuery+"&"+query, "&")
	return request{method, "text/turtle; charset=utf-8", &to, body}
}

// triples leaves out the quads' graphs. The result is both Turtle and SPARQL.
func triples(quads []rdf.Quad) (b []byte) {
	for i, q := range quads {
		if i > 0 && q.Subject == quads[i-1].Subject {
			b[len(b)-2] = ';'
		} else {
			b = q.Subject.Append(b)
		}
		b = append(q.Object.Append(append(q.Predicate.Append(append(b, ' ')), ' ')), " .\n"...)
	}
	return b
}
