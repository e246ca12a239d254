package syntax

import (
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// directiveName returns the directive that t starts, in lower case, or "".
func (p *parser) directiveName(t lex.Token) string {
	if t.Kind != lex.Word && t.Kind != lex.AtWord {
		return ""
	}
	for _, name := range [...]string{"prefix", "base", "version", "message"} {
		var ok bool
		switch {
		case p.syntax.isLines():
			ok = t.Kind == lex.Word && t.Text == strings.ToUpper(name) && name != "prefix" && name != "base"
		case p.syntax == sparql:
			ok = t.IsKeyword(name) && name != "message"
		default:
			ok = t.IsKeyword(name) || t.Kind == lex.AtWord && t.Text == name
		}
		if ok {
			return name
		}
	}
	return ""
}

// directive parses the directive that directiveName found.
func (p *parser) directive(name string) {
	keyword := p.take()
	switch name {
	case "prefix":
		p.prefixDirective()
	case "base":
		if base := p.reference(); base != "" {
			p.base = base
		}
	case "version":
		p.versionDirective()
	case "message":
		if !p.log {
			p.fail(keyword, "a message delimiter needs VERSION %q, or another log's version, before it", rdf.Version12Messages)
		}
	}
	if keyword.Kind == lex.AtWord {
		p.expect(".")
	}
}

func (p *parser) prefixDirective() {
	t := p.peek()
	name, local, _ := strings.Cut(t.Text, ":")
	if t.Kind != lex.PrefixedName || local != "" {
		p.expected(`a prefix such as "ex:"`)
		return
	}
	p.take()
	// A faulty prefix is declared too, or each use of it would be an error.
	p.declare(t, rdf.Prefix{Name: name, IRI: p.reference()})
}

func (p *parser) declare(at lex.Token, prefix rdf.Prefix) {
	i, known := p.prefixAt[prefix.Name]
	switch {
	case len(prefix.Name)+len(prefix.IRI) > maxPrefixBytes:
		p.report(at, "a prefix and its namespace are longer than the limit of %d bytes", maxPrefixBytes)
	case known:
		p.prefixes[i] = prefix
	case len(p.prefixes) == maxPrefixes:
		p.report(at, "there are more prefixes than the limit of %d", maxPrefixes)
	default:
		p.prefixAt[prefix.Name] = len(p.prefixes)
		p.prefixes = append(p.prefixes, prefix)
	}
}

func (p *parser) versionDirective() {
	t := p.peek()
	if t.Text == "" || t.Kind != lex.String && (t.Kind != lex.SingleString || p.syntax.isLines()) {
		p.expected(`a version such as "1.2"`)
		return
	}
	p.check(t, p.setVersion(p.take().Text))
}

func (p *parser) setVersion(label string) (err error) {
	p.version, err = rdf.ParseVersion(label)
	p.log = p.log || p.version.IsLog()
	return err
}
