package ddl

import (
	"strings"

	"github.com/taglift/taglift/internal/suggest"
)

// Verb is what a statement does.
type Verb int

// The verbs.
const (
	Create Verb = iota + 1
	Replace
	CreateOrReplace
	Drop
	Describe
	ShowStreams
	ShowSchemas
)

// Statement is one statement of a text.
type Statement struct {
	Verb Verb
	At   Position
	// Name is that of the stream which it is about, if any.
	Name   string
	NameAt Position
	// Lenient is IF NOT EXISTS, or IF EXISTS.
	Lenient bool

	// Of a statement that defines a stream.
	Columns    []Column
	Properties map[string]Property // by their usual names, such as CONF_KEY

	body string // from the name on, as it was written
	to   int    // the offset after it, and after its semicolon
	open bool   // it has no semicolon
}

// Property is a value in the WITH clause.
type Property struct {
	Value string
	At    Position
}

// Text returns a definition as a file holds it.
func (s *Statement) Text() string { return "CREATE STREAM " + s.body + ";" }

// Parse reads statements. An error is an *Error.
func Parse(text string) ([]*Statement, error) {
	var all []*Statement
	p := newParser(text)
	for p.err == nil && p.token.kind != end {
		if p.accept(";") {
			continue
		}
		if len(all) == maxStatements {
			p.fail(p.token.at, "there are more than %d statements", maxStatements)
		}
		all = append(all, p.statement())
	}
	if p.err != nil {
		return nil, p.err
	}
	return all, nil
}

// ParseFile is Parse for a file, which only defines streams.
func ParseFile(text string) ([]*Statement, error) {
	all, err := Parse(text)
	for _, s := range all {
		if s.Verb != Create && s.Verb != CreateOrReplace {
			return nil, s.At.Errorf("a file holds only CREATE STREAM; give other statements to `gateway sql`")
		}
	}
	return all, err
}

func (p *parser) statement() *Statement {
	s := &Statement{At: p.token.at}
	switch first := p.token; {
	case p.accept("CREATE"):
		if s.Verb = Create; p.accept("OR") {
			s.Verb = CreateOrReplace
			p.expect("REPLACE")
		}
		p.expect("STREAM")
		if s.Lenient = s.Verb == Create && p.accept("IF"); s.Lenient {
			p.expect("NOT", "EXISTS")
		}
		p.definition(s)
	case p.accept("REPLACE"):
		s.Verb = Replace
		p.expect("STREAM")
		p.definition(s)
	case p.accept("DROP"):
		s.Verb = Drop
		p.expect("STREAM")
		if s.Lenient = p.accept("IF"); s.Lenient {
			p.expect("EXISTS")
		}
		p.streamName(s)
	case p.accept("DESCRIBE") || p.accept("DESC"):
		s.Verb = Describe
		p.accept("STREAM")
		p.streamName(s)
	case p.accept("SHOW"):
		if s.Verb = ShowStreams; p.accept("SCHEMAS") {
			s.Verb = ShowSchemas
		} else if !p.accept("STREAMS") {
			p.expected("STREAMS or SCHEMAS")
		}
	default:
		p.fail(first.at, "a statement cannot start with %s%s", first, suggest.Hint(first.text, []string{"CREATE", "REPLACE", "DROP", "SHOW", "DESCRIBE"}))
	}
	if s.open = !p.accept(";"); s.open && p.token.kind != end {
		p.expected("a semicolon")
	}
	s.to = p.passed
	return s
}

func (p *parser) streamName(s *Statement) {
	name := p.name("the stream's name")
	s.Name, s.NameAt = name.text, name.at
}

func (p *parser) definition(s *Statement) {
	p.streamName(s)
	if p.columns = 0; p.accept("(") {
		s.Columns = p.columnList(0)
	}
	with := p.token.at
	p.expect("WITH", "(")
	s.Properties = map[string]Property{}
	p.list(func() {
		key := p.name("a property, such as DATASOURCE")
		name, known := usualName(key.text)
		if _, twice := s.Properties[name]; twice {
			p.fail(key.at, "%s is given twice", name)
		} else if !known {
			p.fail(key.at, "unknown property %s%s", key, suggest.Hint(key.text, strings.Fields(propertyNames)))
		}
		p.expect("=")
		value := p.value()
		s.Properties[name] = Property{value.text, value.at}
	})
	if p.err == nil {
		s.body, p.err = p.input[s.NameAt.offset:p.passed], s.check(with)
	}
}
