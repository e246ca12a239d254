package message

import (
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/rdf"
)

// MaxCauses is the most observations that one reading points to.
const MaxCauses = 16

// WithCauses returns the template for readings that point to others. Each triple
// with ?cause is there once for each of MaxCauses extras, which are the first.
func (t *Template) WithCauses() (*Template, error) {
	cause := rdf.Variable(roleNames[roleCause])
	var extras []string
	for i := range MaxCauses {
		extras = append(extras, cause.Value()+strconv.Itoa(i))
	}
	var triples []rdf.Triple
	for _, triple := range t.triples {
		if triple.Object != cause {
			triples = append(triples, triple)
			continue
		}
		for _, extra := range extras {
			triple.Object = rdf.Variable(extra)
			triples = append(triples, triple)
		}
	}
	return NewTemplate(t.prefixes, triples, append(extras, t.extras...))
}

// WithCheck returns the template for readings that a data-quality rule has
// marked. ?check is its last extra.
func (t *Template) WithCheck() (*Template, error) {
	if t.hasCheck() {
		return t, nil
	}
	return NewTemplate(t.prefixes, t.triples, append(slices.Clip(t.extras), roleNames[roleCheck]))
}

func (t *Template) hasCheck() bool {
	return len(t.extras) > 0 && t.extras[len(t.extras)-1] == roleNames[roleCheck]
}

// Check returns the name of the data-quality check that marked the reading, or "".
func (r *Reading) Check() string {
	if len(r.Extra) == 0 || len(r.Extra) != len(r.Series.template.extras) || !r.Series.template.hasCheck() {
		return ""
	}
	return strings.TrimPrefix(r.Extra[len(r.Extra)-1].Value(), Namespace)
}

// Triples returns how many triples the reading yields.
func (r *Reading) Triples() (n int) {
	bound := r.Series.template.boundBy(r)
	for _, p := range r.Series.template.reading {
		if p.needs&^bound == 0 {
			n++
		}
	}
	return n
}

// Observation returns the IRI of one of the message's readings.
func (m *Message) Observation(i int) string {
	r := &m.Readings[i]
	return string(appendObservation(nil, &m.ID, r, r.Value.Append(nil)))
}
