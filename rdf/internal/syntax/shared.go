package syntax

import "github.com/taglift/taglift/rdf"

// CheckQuad says why q is not a statement of a dataset in a version, or returns nil.
func CheckQuad(v rdf.Version, q rdf.Quad) error { return checkQuad(NQuads, v, q) }

// Size returns what q counts towards rdf.Options.MaxMessageBytes.
func Size(q rdf.Quad) int64 {
	return size(q.Subject) + size(q.Predicate) + size(q.Object) + size(q.Graph)
}

// WithDefaults fills in the limits that o leaves open.
func WithDefaults(o rdf.Options) rdf.Options {
	o.MaxTokenBytes = orDefault(o.MaxTokenBytes, defaultTokenBytes)
	o.MaxMessageQuads = orDefault(o.MaxMessageQuads, defaultMessageQuads)
	o.MaxMessageBytes = orDefault(o.MaxMessageBytes, defaultMessageBytes)
	return o
}
