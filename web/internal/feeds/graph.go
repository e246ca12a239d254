package feeds

import (
	"io"
	"strconv"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

const (
	ldes = "https://w3id.org/ldes#"
	tree = "https://w3id.org/tree#"
	sh   = "http://www.w3.org/ns/shacl#"
	dct  = "http://purl.org/dc/terms/"

	offsetPath = message.Namespace + "offset"
)

func newWriter(out io.Writer, f message.Format) rdf.Writer {
	return f.NewWriter(out, rdf.Options{Prefixes: []rdf.Prefix{
		{Name: "ldes", IRI: ldes}, {Name: "tree", IRI: tree}, {Name: "sh", IRI: sh}, {Name: "dct", IRI: dct},
		{Name: "prov", IRI: "http://www.w3.org/ns/prov#"}, {Name: "sosa", IRI: "http://www.w3.org/ns/sosa/"},
		{Name: "xsd", IRI: rdf.XSD}, {Name: "taglift", IRI: message.Namespace},
	}})
}

// graph is statements of the default graph.
type graph []rdf.Quad

func (g *graph) add(subject rdf.Term, predicate string, object rdf.Term) {
	*g = append(*g, rdf.Quad{Subject: subject, Predicate: rdf.IRI(predicate), Object: object})
}

func (g *graph) link(subject rdf.Term, predicate, iri string) {
	g.add(subject, predicate, rdf.IRI(iri))
}

func integer(n uint64) rdf.Term { return rdf.Literal(strconv.FormatUint(n, 10), rdf.XSDInteger) }

func dateTime(ns int64) rdf.Term {
	return rdf.Literal(time.Unix(0, ns).UTC().Format(time.RFC3339Nano), rdf.XSDDateTime)
}
