package shacl

import (
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/shacl/internal/core"
)

// Namespace is the namespace of SHACL's terms.
const Namespace = "http://www.w3.org/ns/shacl#"

// The standard severities. A shape may name any other IRI.
const (
	Violation = Namespace + "Violation"
	Warning   = Namespace + "Warning"
	Info      = Namespace + "Info"
)

// Report is the outcome of a validation.
type Report struct {
	Results []Result

	// Truncated says that there were more results than Options.MaxResults.
	Truncated bool
}

// Result is one way in which one node fails a shape.
type Result struct {
	Focus     rdf.Term // the node that was checked
	Path      string   // as a SPARQL property path; empty for the node itself
	Value     rdf.Term // the value at fault; zero if no one value is
	Shape     rdf.Term // the shape that has the constraint
	Component string   // the kind of constraint, as an IRI
	Severity  string   // an IRI

	// Message is the shape's sh:message, or else the fault in plain words.
	Message string

	shapes *core.Shapes
	found  *core.Result
}

// String returns the node, the path and the message, on one line.
func (r Result) String() string {
	focus := r.Focus.String()
	if r.shapes != nil {
		focus = r.shapes.Text(r.Focus)
	}
	return strings.TrimSpace(focus+" "+r.Path) + ": " + strings.NewReplacer("\r", "", "\n", " ").Replace(r.Message)
}

// Conforms reports whether there are no results, of any severity.
func (r *Report) Conforms() bool { return len(r.Results) == 0 }

// Quads returns the standard validation report, in the default graph. Its
// sh:ValidationReport is the given node, or a blank one if that is zero. Results
// may be taken out of r beforehand, but not made or changed.
func (r *Report) Quads(node rdf.Term) []rdf.Quad {
	var results []core.Result
	for _, result := range r.Results {
		if result.found != nil {
			results = append(results, *result.found)
		}
	}
	return core.Report(node, results)
}
