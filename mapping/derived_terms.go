package mapping

import "github.com/taglift/taglift/rdf"

// Terms returns what a stream's queries and shapes may take for granted: the
// site's base and vocabulary, and the prefixes of templates.
func (d *Derivation) Terms() (base, vocabulary string, prefixes []rdf.Prefix) {
	return d.mapping.base, d.mapping.vocabulary, d.mapping.prefixes
}
