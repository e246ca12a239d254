package mapping

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
)

//go:embed templates/*.rq shapes/*.ttl ontology.ttl
var files embed.FS

const (
	defaultTemplate = "sosa"
	maxTemplateSize = 1 << 20
	syntaxError     = "column %d: %s"

	// Variables with these prefixes are the user's own columns, and the
	// properties that came with a payload.
	ownPrefix      = "x_"
	propertyPrefix = "p_"
)

// Ontology returns, in Turtle, the definition of every term in message.Namespace.
func Ontology() string {
	text, _ := files.ReadFile("ontology.ttl")
	return string(text)
}

// BuiltinTemplates returns the names of the built-in templates.
func BuiltinTemplates() (names []string) {
	entries, _ := files.ReadDir("templates")
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".rq"))
	}
	return names
}

// BuiltinTemplate returns the text of a built-in template.
func BuiltinTemplate(name string) (string, error) {
	text, err := files.ReadFile("templates/" + name + ".rq")
	if err != nil {
		return "", fmt.Errorf("there is no built-in template %q%s", name, suggest.Hint(name, BuiltinTemplates()))
	}
	return string(text), nil
}

// StandardPrefixes need no declaration, in templates, queries and the tag table.
func StandardPrefixes() []rdf.Prefix {
	return []rdf.Prefix{
		{Name: "rdf", IRI: rdf.RDF},
		{Name: "rdfs", IRI: "http://www.w3.org/2000/01/rdf-schema#"},
		{Name: "xsd", IRI: rdf.XSD},
		{Name: "sosa", IRI: "http://www.w3.org/ns/sosa/"},
		{Name: "ssn", IRI: "http://www.w3.org/ns/ssn/"},
		{Name: "saref", IRI: "https://saref.etsi.org/core/"},
		{Name: "qudt", IRI: "http://qudt.org/schema/qudt/"},
		{Name: "unit", IRI: "http://qudt.org/vocab/unit/"},
		{Name: "quantitykind", IRI: "http://qudt.org/vocab/quantitykind/"},
		{Name: "time", IRI: "http://www.w3.org/2006/time#"},
		{Name: "prov", IRI: "http://www.w3.org/ns/prov#"},
		{Name: "dct", IRI: "http://purl.org/dc/terms/"},
		{Name: "taglift", IRI: message.Namespace},
	}
}

// loadTemplate compiles a built-in template or a file, once. It returns an error
// about the name; those within a file go to the report.
func (l *loader) loadTemplate(name string) error {
	if _, ok := l.templates[name]; ok {
		return nil
	}
	text, err := BuiltinTemplate(name)
	path, prefixes := name, StandardPrefixes()
	if strings.ContainsAny(name, "./") {
		path, prefixes = l.options.Path(name), l.prefixes
		if text, err = l.read(path, maxTemplateSize); err != nil {
			err = fmt.Errorf("cannot read %s: %w", path, err)
		}
	}
	if err == nil {
		l.templates[name] = l.compile(path, text, prefixes)
	}
	return err
}

// compile returns nil for a template with errors.
func (l *loader) compile(path, text string, prefixes []rdf.Prefix) *message.Template {
	parsed, err := sparql.ParseConstruct(text, prefixes)
	for _, err := range unjoin(err) {
		if syntax, ok := errors.AsType[*rdf.SyntaxError](err); ok {
			l.report.Errorf(path, syntax.Line, syntaxError, syntax.Column, syntax.Message)
		} else {
			l.report.Errorf(path, 1, "%v", err)
		}
	}
	if err != nil {
		return nil
	}
	known := append(message.Variables(), columnNames[colEquipment])
	where, lines, readsValue := l.compileWhere(path, parsed), maps.Clone(parsed.Lines), false
	inWhere := map[string]bool{}
	for _, b := range parsed.Binds {
		known, readsValue = append(known, b.Variable), readsValue || slices.Contains(b.Reads, "value")
		for _, name := range b.Reads {
			inWhere[name], lines[rdf.Variable(name)] = true, cmp.Or(lines[rdf.Variable(name)], b.Line)
		}
	}
	var extras []string
	for term, line := range lines {
		switch name := term.Value(); {
		case term.Kind() != rdf.KindVariable:
		case where.varies(name):
			if mentions(parsed.Triples, term) {
				extras = append(extras, name)
			}
		case slices.Contains(known, name):
		case strings.HasPrefix(name, propertyPrefix):
			extras = append(extras, name)
		case strings.HasPrefix(name, ownPrefix):
			l.ownVariables = append(l.ownVariables, use{name, path, line})
		case !inWhere[name]: // compileWhere has judged the others.
			l.report.Errorf(path, line, "unknown variable ?%s%s", name, suggest.Hint(name, known))
		}
	}
	slices.Sort(extras)
	template, err := message.NewTemplate(parsed.Prefixes, parsed.Triples, extras)
	for _, err := range unjoin(err) {
		if bad, ok := errors.AsType[*message.VariableError](err); ok {
			l.report.Errorf(path, parsed.Lines[rdf.Variable(bad.Variable)], "%v", err)
		}
	}
	if err == nil && !readsValue && !slices.ContainsFunc([]string{"observation", "result", "value"}, template.Uses) {
		l.report.Errorf(path, 1, "the template says nothing about a reading; it needs ?observation or ?value")
	}
	if template != nil && where != nil {
		l.wheres[template] = where
	}
	return template
}

func mentions(triples []rdf.Triple, term rdf.Term) bool {
	return slices.ContainsFunc(triples, func(t rdf.Triple) bool {
		return t.Subject == term || t.Predicate == term || t.Object == term ||
			t.Object.Kind() == rdf.KindTriple && mentions([]rdf.Triple{t.Object.Triple()}, term)
	})
}

// use is a place where a template uses a variable.
type use struct {
	variable, file string
	line           int
}

func unjoin(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if err != nil {
		return []error{err}
	}
	return nil
}
