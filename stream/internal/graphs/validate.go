package graphs

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/shacl"
)

const (
	maxReported = 1000
	// A reason has so many results, and each so many bytes.
	maxReasons, maxReason = 3, 500
)

func (r *Run) validateMessage(from, m *message.Message) {
	report, err := r.validate(r.around(m), triplesOf(m))
	r.judge(about(m, r.stream, r.eventOf(m).At), report, err, Passed{From: from, Part: m})
}

func (r *Run) validateWindow(o occasion, data *graph.Dataset, messages []*message.Message, err error) {
	var report *shacl.Report
	if err == nil {
		report, err = r.validate(data, o.triples)
	}
	all := make([]Passed, len(messages))
	for i, m := range messages {
		all[i] = Passed{From: m, Part: m}
	}
	r.judge(o, report, err, all...)
}

func (r *Run) validate(data *graph.Dataset, triples int64) (report *shacl.Report, err error) {
	// Lesser results must not crowd out one that fails, so only the limits end it.
	options := shacl.Options{Limits: r.limits, MaxResults: math.MaxInt32}
	if r.Severity == "info" && r.OnFail != "flag" {
		options.MaxResults = maxReported
	}
	err = r.try(triples, func(ctx context.Context) (err error) {
		report, err = r.shapes.Validate(ctx, data, options)
		return err
	})
	return report, err
}

// fails counts a severity of the user's own as a violation.
func (r *Run) fails(result shacl.Result) bool {
	switch result.Severity {
	case shacl.Info:
		return r.Severity == "info"
	case shacl.Warning:
		return r.Severity == "info" || r.Severity == "warning"
	}
	return true
}

// judge sends messages their way, by the outcome of validating them together.
func (r *Run) judge(o occasion, report *shacl.Report, err error, messages ...Passed) {
	node := func() rdf.Term { return rdf.IRI(fmt.Sprintf("%sreport/%s/%d-%016x", r.base, r.stream, o.at, o.seed)) }
	var failed []shacl.Result
	var quads []rdf.Quad
	var reason string
	if !r.ran(o, err) {
		reason = "it could not be validated: " + err.Error()
		quads = uncheckedReport(node(), reason)
	} else if !report.Conforms() {
		var lesser []shacl.Result
		for _, result := range report.Results {
			if r.fails(result) {
				failed = append(failed, result)
			} else {
				lesser = append(lesser, result)
			}
		}
		report.Results = slices.Concat(failed, lesser)[:min(len(report.Results), maxReported)]
		for reason, quads = reasonOf(failed), report.Quads(node()); sizeOfQuads(quads) > maxMessageSize; quads = report.Quads(node()) {
			if report.Results = report.Results[:len(report.Results)/2]; len(report.Results) == 0 {
				quads = uncheckedReport(node(), "its first result is too large to store")
				break
			}
		}
	}
	if reason != "" && r.OnFail == "flag" {
		flag(messages, failed)
	}
	for _, p := range messages {
		if reason != "" {
			if r.Invalid(); r.OnFail != "flag" {
				p.Invalid = reason
			}
		}
		r.Pass(p)
	}
	if quads == nil {
		return
	}
	if quads = o.describe(quads, node()); o.message != nil {
		quads = append(quads, statement(node(), prov+"used", rdf.IRI(o.message.ID.String())))
	}
	r.Emit(quads, true)
}

// uncheckedReport stands in for a validation that did not come to its end.
func uncheckedReport(node rdf.Term, reason string) []rdf.Quad {
	return []rdf.Quad{
		statement(node, rdf.RDFType, rdf.IRI(shacl.Namespace+"ValidationReport")),
		statement(node, shacl.Namespace+"conforms", rdf.Literal("false", rdf.XSDBoolean)),
		statement(node, message.Namespace+"reason", rdf.String(reason)),
	}
}

func reasonOf(failed []shacl.Result) string {
	var texts []string
	for _, result := range failed[:min(len(failed), maxReasons)] {
		text := result.String()
		texts = append(texts, strings.ToValidUTF8(text[:min(len(text), maxReason)], ""))
	}
	if len(failed) > maxReasons {
		texts = append(texts, fmt.Sprint("and ", len(failed)-maxReasons, " more"))
	}
	if len(texts) == 0 {
		return ""
	}
	return "it fails the shapes: " + strings.Join(texts, "; ")
}

// flag marks the readings that say something of a result's focus node, or all of
// them if none does.
func flag(messages []Passed, failed []shacl.Result) {
	focus, found := map[rdf.Term]bool{}, false
	for _, result := range failed {
		focus[result.Focus] = true
	}
	for i := range messages {
		p := &messages[i]
		p.Flagged = make([]bool, len(p.Part.Readings))
		for j := range p.Flagged {
			one := message.Message{ID: p.Part.ID, Received: p.Part.Received, Readings: p.Part.Readings[j : j+1]}
			p.Flagged[j] = slices.ContainsFunc(one.Expand(), func(q rdf.Quad) bool { return focus[q.Subject] })
			found = found || p.Flagged[j]
		}
	}
	for _, p := range messages {
		for j := range p.Flagged {
			p.Flagged[j] = p.Flagged[j] || !found
		}
	}
}
