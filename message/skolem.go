package message

import (
	"crypto/sha256"
	"fmt"

	"github.com/taglift/taglift/rdf"
)

// Skolemize returns a message's quads with an IRI in place of each blank node:
// "urn:taglift:genid:", a hash of id, and the node's number in order of first
// use. So a message gets the same IRIs whenever it is sent, whatever its labels,
// and shares none with a message that has another id.
func Skolemize(quads []rdf.Quad, id string) []rdf.Quad {
	hash := sha256.Sum256([]byte(id))
	iris := map[rdf.Term]rdf.Term{}
	var name func(rdf.Term) rdf.Term
	name = func(t rdf.Term) rdf.Term {
		switch t.Kind() {
		case rdf.KindBlank:
			if iris[t].IsZero() {
				iris[t] = rdf.IRI(fmt.Sprintf("%sgenid:%x:%d", Namespace, hash[:16], len(iris)))
			}
			return iris[t]
		case rdf.KindTriple:
			inner := t.Triple()
			return rdf.TripleTerm(rdf.Triple{Subject: name(inner.Subject), Predicate: inner.Predicate, Object: name(inner.Object)})
		}
		return t
	}
	named := make([]rdf.Quad, len(quads))
	for i, q := range quads {
		named[i] = rdf.Quad{Subject: name(q.Subject), Predicate: q.Predicate, Object: name(q.Object), Graph: name(q.Graph)}
	}
	return named
}
