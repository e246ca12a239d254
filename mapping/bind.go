package mapping

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
)

const (
	maxBinds = 64
	// maxBoundBytes bounds the text of one result, as each is stored.
	maxBoundBytes = 64 << 10
	// neverBound is for an expression that is to have no value: IF(c, x, ?unbound).
	neverBound = "unbound"
)

// where is the BINDs of a template. Their results are stored, as a series' own
// variables or a reading's extras, so that rendering evaluates nothing. A nil
// *where has none.
type where struct {
	ofTag, ofEachReading []bind
	// columns are the user's own that the BINDs read.
	columns []string
}

type bind struct {
	sparql.Bind
	// The template has the variable in these places, so not every term will do.
	subject, predicate bool
}

// bindFailure is told of a BIND that has all that it reads, and yet no result.
type bindFailure func(BindError)

func isColumn(name string) bool {
	return strings.HasPrefix(name, ownPrefix) || name == columnNames[colEquipment]
}

// compileWhere returns nil for a template without BINDs.
func (l *loader) compileWhere(path string, parsed *sparql.Construct) *where {
	if len(parsed.Binds) == 0 {
		return nil
	}
	if len(parsed.Binds) > maxBinds {
		l.report.Errorf(path, parsed.Binds[maxBinds].Line, "a template has at most %d BINDs", maxBinds)
	}
	w := &where{}
	given := append(message.Variables(), columnNames[colEquipment], neverBound)
	var bound []string
	perReading := []string{"value", "time", "timestamp", "received", "quality", "status", "start"}
	for i, b := range parsed.Binds {
		fail := func(format string, args ...any) { l.report.Errorf(path, b.Line, format, args...) }
		varies := !b.Deterministic
		for _, name := range b.Reads {
			switch {
			case slices.Contains(perReading, name), strings.HasPrefix(name, propertyPrefix):
				varies = true
			case isColumn(name):
				w.columns = append(w.columns, name)
			case slices.Contains([]string{"observation", "result", "instant", "interval", "beginning", "end", "cause", "check"}, name):
				fail("?%s is only known once the reading is stored, so a BIND cannot read it; build on ?sensor and ?time", name)
			case slices.Contains([]string{"asset", "assetLabel", "parent"}, name):
				fail("?%s stands for each level of the asset tree, so a BIND cannot read it; use ?feature", name)
			case slices.Contains(given, name), slices.Contains(bound, name):
			case slices.ContainsFunc(parsed.Binds[i:], func(later sparql.Bind) bool { return later.Variable == name }):
				fail("?%s is read before the BIND that gives it a value", name)
			default:
				fail("unknown variable ?%s%s", name, suggest.Hint(name, slices.Concat(given, bound)))
			}
		}
		if name := b.Variable; slices.Contains(given, name) || isColumn(name) || strings.HasPrefix(name, propertyPrefix) {
			fail("?%s is bound by the gateway; give the BIND's result another name", name)
		} else if number, ok := strings.CutPrefix(name, "cause"); ok && strings.Trim(number, "0123456789") == "" {
			fail("?%s is kept for the causes of a match; give the BIND's result another name", name)
		}
		placed := bind{Bind: b}
		placed.findIn(parsed.Triples)
		if bound = append(bound, b.Variable); varies {
			w.ofEachReading, perReading = append(w.ofEachReading, placed), append(perReading, b.Variable)
		} else {
			w.ofTag = append(w.ofTag, placed)
		}
	}
	return w
}

func (b *bind) findIn(triples []rdf.Triple) {
	v := rdf.Variable(b.Variable)
	for _, t := range triples {
		b.subject, b.predicate = b.subject || t.Subject == v, b.predicate || t.Predicate == v
		if t.Object.Kind() == rdf.KindTriple {
			b.findIn([]rdf.Triple{t.Object.Triple()})
		}
	}
}

// varies reports whether a BIND gives the variable a term for each reading.
func (w *where) varies(name string) bool {
	return w != nil && slices.ContainsFunc(w.ofEachReading, func(b bind) bool { return b.Variable == name })
}

// eval returns the zero Term where SPARQL leaves the variable unbound, and for a
// result that cannot stand where the template has it. fail may be nil.
func (b *bind) eval(lookUp func(name string) rdf.Term, now time.Time, seed uint64, fail bindFailure) rdf.Term {
	row := make([]rdf.Term, len(b.Reads))
	for i, name := range b.Reads {
		row[i] = lookUp(name)
	}
	term, err := b.Eval(row, now, seed)
	switch kind := term.Kind(); {
	case err != nil && slices.Contains(row, rdf.Term{}):
		return rdf.Term{}
	case err != nil:
	case len(term.Value()) > maxBoundBytes:
		err = fmt.Errorf("its result is longer than %d KiB", maxBoundBytes>>10)
	case kind != rdf.KindIRI && (b.predicate || b.subject && kind != rdf.KindBlank):
		err = fmt.Errorf("the template has it as a subject or a predicate, and %.60s is not an IRI; put IRI( ) around it", term.String())
	case kind == rdf.KindIRI:
		_, err = rdf.ParseIRI(term.Value())
	}
	if err == nil {
		return term
	}
	if fail != nil {
		fail(BindError{b.Variable, b.Line, err})
	}
	return rdf.Term{}
}

// series binds a template to a tag, with the results of the BINDs that depend
// on that alone. They replace any that the tag has from another series.
func (w *where) series(template *message.Template, t message.Tag, fail bindFailure) *message.Series {
	t.Own = slices.DeleteFunc(slices.Clone(t.Own), func(b message.Binding) bool { return !isColumn(b.Variable) })
	for i := 0; w != nil && i < len(w.ofTag); i++ {
		if term := w.ofTag[i].eval(t.Term, time.Time{}, 0, fail); !term.IsZero() {
			t.Own = append(t.Own, message.Binding{Variable: w.ofTag[i].Variable, Term: term})
		}
	}
	return message.NewSeries(template, t)
}

// complete gives a reading the results of the other BINDs. They follow from the
// reading, so that a derived stream yields the same after a restart.
func (w *where) complete(r *message.Reading, received int64, fail bindFailure) {
	if w == nil || len(w.ofEachReading) == 0 {
		return
	}
	_, _, names := r.Series.Template().Definition()
	extra := make([]rdf.Term, len(names)) // Readings may share the one that they have.
	copy(extra, r.Extra)
	r.Extra = extra
	var results [maxBinds]rdf.Term
	lookUp := func(name string) rdf.Term {
		if i := slices.IndexFunc(w.ofEachReading, func(b bind) bool { return b.Variable == name }); i >= 0 {
			return results[i]
		}
		return r.Term(name, received)
	}
	seed := r.Fingerprint()
	for i := range w.ofEachReading {
		b := &w.ofEachReading[i]
		results[i] = b.eval(lookUp, time.Unix(0, received).UTC(), seed+uint64(i), fail)
		if at := slices.Index(names, b.Variable); at >= 0 {
			extra[at] = results[i]
		}
	}
}

// ownVariablesOf returns the variables of a template that a tag's columns may bind.
func (m *Mapping) ownVariablesOf(template *message.Template) []string {
	if template == nil {
		return nil
	}
	if w := m.wheres[template]; w != nil {
		return append(template.OwnVariables(), w.columns...)
	}
	return template.OwnVariables()
}
