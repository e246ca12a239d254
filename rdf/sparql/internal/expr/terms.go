package expr

import (
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/iri"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

func isIRI(v *xsd.Value) bool { return v.Kind == xsd.IRI }

func sameTerm(_ *Env, args []xsd.Value) xsd.Value { return xsd.Bool(args[0].Term() == args[1].Term()) }

func str(v *xsd.Value) xsd.Value {
	if !isIRI(v) && !v.IsLiteral() {
		return xsd.Value{}
	}
	return xsd.Text(v.Lexical())
}

func lang(v *xsd.Value) xsd.Value {
	if !v.IsLiteral() {
		return xsd.Value{}
	}
	return xsd.Text(v.Term().Language())
}

func datatype(v *xsd.Value) xsd.Value {
	if !v.IsLiteral() {
		return xsd.Value{}
	}
	return xsd.Of(rdf.IRI(v.Term().Datatype()))
}

// resolver returns IRI. It checks its result, so that text from the data
// cannot break out of the brackets where that is written.
func resolver(base string) func(*xsd.Value) xsd.Value {
	return func(v *xsd.Value) xsd.Value {
		if isIRI(v) {
			return *v
		}
		text := v.Lexical()
		if base != "" {
			text = iri.Resolve(base, text)
		}
		if v.Kind != xsd.String || iri.Validate(text) != nil {
			return xsd.Value{}
		}
		return xsd.Of(rdf.IRI(text))
	}
}

func withDatatype(_ *Env, args []xsd.Value) xsd.Value {
	datatype := args[1].Lexical()
	if args[0].Kind != xsd.String || !isIRI(&args[1]) || datatype == rdf.RDFLangString || datatype == rdf.RDFDirLangString {
		return xsd.Value{}
	}
	return xsd.Of(rdf.Literal(args[0].Lexical(), datatype))
}

func withLanguage(_ *Env, args []xsd.Value) xsd.Value {
	if args[0].Kind != xsd.String || args[1].Kind != xsd.String || !lex.IsLanguage(args[1].Lexical()) {
		return xsd.Value{}
	}
	return xsd.Of(rdf.LangString(args[0].Lexical(), args[1].Lexical(), rdf.NoDirection))
}

// civil returns a function that reads a field of a dateTime, or of the other kind.
func civil(other xsd.Kind, field func(time.Time) int) func(*xsd.Value) xsd.Value {
	return func(v *xsd.Value) xsd.Value {
		if v.Kind != xsd.DateTime && v.Kind != other {
			return xsd.Value{}
		}
		return xsd.Int(field(v.Civil()))
	}
}

func seconds(v *xsd.Value) xsd.Value {
	if v.Kind != xsd.DateTime && v.Kind != xsd.Time {
		return xsd.Value{}
	}
	return v.Seconds()
}

func zoneText(v *xsd.Value) xsd.Value {
	if v.Kind != xsd.DateTime && v.Kind != xsd.Date && v.Kind != xsd.Time {
		return xsd.Value{}
	}
	return xsd.Text(v.ZoneText())
}
