package syntax

import (
	"strconv"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/iri"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// reference parses <…> and resolves it. It returns "" after a mistake.
func (p *parser) reference() string {
	if p.peek().Kind != lex.IRI {
		p.expected("an IRI in angle brackets")
		return ""
	}
	switch t := p.take(); {
	case iri.IsAbsolute(t.Text):
		return t.Text
	case p.syntax.isLines():
		p.report(t, "%s is relative, which %s does not allow", t, p.syntax)
	case p.base == "":
		p.report(t, "%s is relative, and there is no base", t)
	default:
		return p.bounded(t, iri.Resolve(p.base, t.Text))
	}
	return ""
}

// bounded holds an expanded IRI to the limit on tokens. Without it, a run of
// relative BASE directives would grow without end.
func (p *parser) bounded(at lex.Token, expanded string) string {
	if len(expanded) > p.tokenBytes {
		p.report(at, "an IRI is longer than the limit of %d bytes", p.tokenBytes)
		return ""
	}
	return expanded
}

// iri parses an IRI in either form. What describes it for an error message.
func (p *parser) iri(what string) rdf.Term {
	var text string
	t := p.peek()
	switch {
	case t.Kind == lex.IRI:
		text = p.reference()
	case t.Kind == lex.PrefixedName && !p.syntax.isLines():
		text = p.expand(p.take())
	default:
		p.expected(what)
	}
	if p.syntax == sparql && text != "" {
		// A template's IRIs go into every message, so they are held to RFC 3987.
		_, err := rdf.ParseIRI(text)
		p.check(t, err)
		if p.iriBytes += len(text); p.iriBytes > maxQueryIRIBytes {
			p.fail(t, "written in full, the IRIs are longer than the limit of %d bytes", maxQueryIRIBytes)
		}
	}
	return rdf.IRI(text)
}

func (p *parser) expand(t lex.Token) string {
	name, local, _ := strings.Cut(t.Text, ":")
	i, ok := p.prefixAt[name]
	if !ok {
		p.report(t, "the prefix %.60q is not declared", name+":")
	}
	if !ok || p.prefixes[i].IRI == "" {
		return ""
	}
	return p.bounded(t, p.prefixes[i].IRI+local)
}

// iriOrVariable parses an IRI or, in SPARQL, a variable.
func (p *parser) iriOrVariable(what string) rdf.Term {
	if t := p.peek(); t.Kind == lex.Variable && p.syntax == sparql {
		return p.note(p.take(), rdf.Variable(t.Text))
	}
	return p.iri(what)
}

func (p *parser) predicate() rdf.Term {
	if isA(p.peek()) && !p.syntax.isLines() {
		p.take()
		return rdf.IRI(rdf.RDFType)
	}
	return p.iriOrVariable("a predicate")
}

func isA(t lex.Token) bool { return t.Kind == lex.Word && t.Text == "a" }

func startsPredicate(t lex.Token) bool {
	return t.Kind == lex.IRI || t.Kind == lex.PrefixedName || t.Kind == lex.Variable || isA(t)
}

// resource parses an IRI, a variable, or a blank node without properties.
func (p *parser) resource(what string) rdf.Term {
	switch t := p.peek(); {
	case t.Kind == lex.Blank:
		return p.labelledBlank(p.take())
	case !p.syntax.isLines() && p.accept("["):
		p.expect("]")
		return p.newBlank(t)
	}
	return p.iriOrVariable(what)
}

func startsResource(t lex.Token) bool {
	return t.Kind == lex.Blank || t.Is("[") || startsPredicate(t) && !isA(t)
}

// labelledBlank keeps the blank nodes of different messages apart without a
// table. The first message keeps its labels, and message n has _n_label. Labels
// that start with "_" are always rewritten, so none can meet one made here or
// by newBlank.
func (p *parser) labelledBlank(t lex.Token) rdf.Term {
	label := t.Text
	if p.message > 0 || label[0] == '_' {
		label = "_" + strconv.FormatUint(p.message, 10) + "_" + label
	}
	return p.note(t, rdf.Blank(label))
}

func (p *parser) newBlank(at lex.Token) rdf.Term {
	p.anonymous++
	return p.note(at, rdf.Blank("_"+strconv.FormatUint(p.anonymous, 10)))
}

func (p *parser) note(at lex.Token, term rdf.Term) rdf.Term {
	if p.lines != nil && p.lines[term] == 0 {
		p.lines[term] = at.Line
	}
	return term
}

// value parses a resource, a literal or a triple term.
func (p *parser) value() rdf.Term {
	switch t := p.peek(); {
	case t.Is("<<("):
		return p.tripleTerm()
	case t.Kind == lex.String:
		return p.stringLiteral()
	case p.syntax.isLines():
	case t.Kind == lex.SingleString, t.Kind == lex.LongString:
		return p.stringLiteral()
	case t.Kind == lex.Integer:
		return rdf.Literal(p.take().Text, rdf.XSDInteger)
	case t.Kind == lex.Decimal:
		return rdf.Literal(p.take().Text, rdf.XSDDecimal)
	case t.Kind == lex.Double:
		return rdf.Literal(p.take().Text, rdf.XSDDouble)
	case t.IsKeyword("true"), t.IsKeyword("false"):
		if lower := strings.ToLower(t.Text); lower == t.Text || p.syntax == sparql {
			p.take()
			return rdf.Literal(lower, rdf.XSDBoolean)
		}
	}
	return p.resource("an object")
}

func (p *parser) stringLiteral() rdf.Term {
	text := p.take().Text
	if p.peek().Kind == lex.AtWord {
		return p.langString(text, p.take())
	}
	if !p.accept("^^") {
		return rdf.String(text)
	}
	at := p.peek()
	datatype := p.iri("a datatype's IRI").Value()
	p.check(at, checkDatatype(datatype))
	return rdf.Literal(text, datatype)
}

func (p *parser) langString(text string, tag lex.Token) rdf.Term {
	language, name, directed := strings.Cut(tag.Text, "--")
	p.check(tag, checkLanguage(language))
	direction := rdf.NoDirection
	switch {
	case name == "ltr":
		direction = rdf.LeftToRight
	case name == "rtl":
		direction = rdf.RightToLeft
	case directed:
		p.report(tag, "a base direction is ltr or rtl, not %.60q", name)
	}
	term := rdf.LangString(text, language, direction)
	p.check(tag, checkVersion(p.version, term))
	return term
}

// tripleTerm parses <<( s p o )>>.
func (p *parser) tripleTerm() rdf.Term {
	open := p.take()
	if !p.enterQuoted(open) {
		return rdf.Term{}
	}
	t := rdf.Triple{Subject: p.resource("a subject"), Predicate: p.predicate(), Object: p.value()}
	p.expect(")>>")
	return p.quote(open, t)
}

func (p *parser) quote(at lex.Token, t rdf.Triple) rdf.Term {
	term := rdf.TripleTerm(t)
	p.check(at, checkVersion(p.version, term))
	return term
}

// enterQuoted counts a << and reports whether parsing may descend into it.
// Leaving does not count down, because reified triples nest on both sides:
// their depth alone would not bound the quads that one term yields.
func (p *parser) enterQuoted(at lex.Token) bool {
	p.quoted++
	p.checkDepth(at, p.quoted)
	return !p.lost
}

func (p *parser) checkDepth(at lex.Token, depth int) {
	if depth > maxDepth {
		p.fail(at, "nesting is deeper than the limit of %d", maxDepth)
	}
}
