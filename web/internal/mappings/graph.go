package mappings

import (
	"cmp"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

// The limits of a picture.
const (
	maxNodes = 40
	maxDepth = 2
)

const (
	rdfType   = rdf.RDF + "type"
	rdfsLabel = "http://www.w3.org/2000/01/rdf-schema#label"
	isPartOf  = "http://purl.org/dc/terms/isPartOf"
)

// Node is a box in the picture of a reading. It comes after the one that links to it.
type Node struct {
	// Parent is the index of the node that links to it, or -1. Link says how, in
	// plain words, and Predicate as an IRI.
	Parent    int    `json:"parent"`
	Link      string `json:"link,omitempty"`
	Predicate string `json:"predicate,omitempty"`
	Text      string `json:"text"`
	// Literal marks a value, as against a thing.
	Literal bool `json:"literal,omitempty"`
}

// plainLinks has the manual's words for the built-in templates' predicates.
var plainLinks = map[string]string{
	"madeBySensor": "from tag", "madeBy": "from tag", "measurementMadeBy": "from tag",
	"hasFeatureOfInterest": "of asset", "isMeasurementOf": "of asset",
	"observedProperty": "property", "relatesToProperty": "property", "isValueOfProperty": "property",
	"hasSimpleResult": "value", "hasValue": "value", "numericValue": "value", "hasResult": "result",
	"hasUnit": "unit", "isMeasuredIn": "unit", "resultQuality": "quality", "isPartOf": "part of",
	"resultTime": "time", "hasResultTime": "time", "hasTimestamp": "time", "inXSDDateTimeStamp": "time", "phenomenonTime": "measured at",
}

// graph unfolds a reading's statements into trees. Of the context it takes the
// labels, and what an asset is part of.
func graph(series *message.Series, reading, context []rdf.Quad) (nodes []Node) {
	texts, links := map[rdf.Term]string{rdf.IRI(series.Unit): series.Symbol}, map[rdf.Term][]rdf.Quad{}
	for _, q := range reading {
		if q.Predicate.Value() == rdfType {
			texts[q.Subject] = lastPart(q.Object.Value())
		} else {
			links[q.Subject] = append(links[q.Subject], q)
		}
	}
	for _, q := range context {
		switch q.Predicate.Value() {
		case rdfsLabel:
			texts[q.Subject] = q.Object.Value()
		case isPartOf:
			links[q.Subject] = append(links[q.Subject], q)
		}
	}
	var add func(term, predicate rdf.Term, parent, depth int)
	add = func(term, predicate rdf.Term, parent, depth int) {
		if len(nodes) == maxNodes {
			return
		}
		link, at := lastPart(predicate.Value()), len(nodes)
		n := Node{parent, cmp.Or(plainLinks[link], words(link)), predicate.Value(), term.Value(), term.Kind() == rdf.KindLiteral}
		if !n.Literal {
			n.Text = cmp.Or(texts[term], lastPart(term.Value()), "…")
		}
		if nodes = append(nodes, n); depth < maxDepth {
			out := links[term]
			delete(links, term)
			for _, q := range out {
				add(q.Object, q.Predicate, at, depth+1)
			}
		}
	}
	for _, q := range reading {
		if links[q.Subject] != nil {
			add(q.Subject, rdf.Term{}, -1, 0)
		}
	}
	return nodes
}
