package core

import (
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/path"
)

// reporter writes a validation report.
type reporter struct {
	quads  []rdf.Quad
	prefix string // of its blank nodes' labels
	blanks int
}

// Report returns the validation report that has the given node, or a blank one.
// Reports with different nodes have different blank nodes.
func Report(node rdf.Term, results []Result) []rdf.Quad {
	h := fnv.New64a()
	h.Write(node.Append(nil))
	w := &reporter{prefix: "r" + strconv.FormatUint(h.Sum64(), 36) + "_"}
	if node.IsZero() {
		node = w.blank()
	}
	w.add(node, rdf.RDFType, rdf.IRI(SH+"ValidationReport"))
	w.add(node, SH+"conforms", rdf.Literal(strconv.FormatBool(len(results) == 0), rdf.XSDBoolean))
	for _, r := range results {
		result := w.blank()
		w.add(node, SH+"result", result)
		w.add(result, rdf.RDFType, rdf.IRI(SH+"ValidationResult"))
		w.add(result, SH+"focusNode", r.Focus)
		w.add(result, SH+"value", r.Value)
		w.add(result, SH+"resultSeverity", r.Shape.Severity)
		w.add(result, SH+"sourceShape", r.Shape.Node)
		w.add(result, SH+"sourceConstraintComponent", rdf.IRI(r.Component))
		for _, message := range r.Shape.Messages {
			w.add(result, SH+"resultMessage", message)
		}
		if len(r.Shape.Messages) == 0 {
			w.add(result, SH+"resultMessage", rdf.String(r.Message))
		}
		if r.Path != nil {
			w.add(result, SH+"resultPath", w.path(r.Path))
		}
	}
	return w.quads
}

func (w *reporter) blank() rdf.Term {
	w.blanks++
	return rdf.Blank(w.prefix + strconv.Itoa(w.blanks))
}

func (w *reporter) add(subject rdf.Term, predicate string, object rdf.Term) {
	if !object.IsZero() {
		w.quads = append(w.quads, rdf.Quad{Subject: subject, Predicate: rdf.IRI(predicate), Object: object})
	}
}

func (w *reporter) path(p *path.Path) rdf.Term {
	switch p.Op {
	case path.Link:
		return p.IRI
	case path.Sequence:
		return w.list(p.Parts)
	}
	forms, node := pathForms(), w.blank()
	predicate := SH + forms[slices.IndexFunc(forms, func(f pathForm) bool { return f.op == p.Op })].name
	if p.Op == path.Alternative {
		w.add(node, predicate, w.list(p.Parts))
	} else {
		w.add(node, predicate, w.path(p.Parts[0]))
	}
	return node
}

func (w *reporter) list(parts []*path.Path) rdf.Term {
	if len(parts) == 0 {
		return rdf.IRI(rdf.RDF + "nil")
	}
	cell := w.blank()
	w.add(cell, rdf.RDF+"first", w.path(parts[0]))
	w.add(cell, rdf.RDF+"rest", w.list(parts[1:]))
	return cell
}
