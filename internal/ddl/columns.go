package ddl

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
)

// parser reads one token ahead. It keeps its first error, and then sees only the end.
type parser struct {
	scanner
	token   token
	passed  int // the offset after the token before
	columns int // of the statement at hand
}

func newParser(input string) *parser {
	p := &parser{scanner: scanner{input: input, at: Position{Line: 1, Column: 1}}}
	if len(input) > MaxSize {
		p.fail(p.at, "the text is longer than the limit of %d MiB", MaxSize>>20)
	}
	p.next()
	return p
}

func (p *parser) next() token {
	t := p.token
	p.passed = p.at.offset
	p.token = p.scan()
	return t
}

// accept passes a keyword or a symbol, if that is what comes.
func (p *parser) accept(text string) bool {
	found := p.err == nil && (p.token.kind == word || p.token.kind == symbol) && strings.EqualFold(p.token.text, text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expected(what string) {
	p.fail(p.token.at, "expected %s, but found %s", what, p.token)
}

func (p *parser) expect(texts ...string) {
	for _, text := range texts {
		if !p.accept(text) {
			p.expected(text)
		}
	}
}

func (p *parser) name(what string) token {
	switch t := p.token; {
	case t.kind == quotedText || t.kind == number:
		p.fail(t.at, "expected %s, but found %s; put an odd name in backticks, as in `flow rate`", what, t)
	case t.kind != word && t.kind != quotedName:
		p.expected(what)
	case t.text == "" || len(t.text) > maxName:
		p.fail(t.at, "a name has 1 to %d bytes", maxName)
	}
	t := p.next()
	if p.token.kind == number && p.token.at.offset == p.passed {
		p.fail(t.at, "put a name that holds %q in backticks, as in `%s%.40s`", p.token.text[:1], t.text, p.token.text)
	}
	return t
}

// list reads items up to a closing bracket. A comma may follow the last.
func (p *parser) list(item func()) {
	for p.err == nil && !p.accept(")") {
		if item(); !p.accept(",") {
			if !p.accept(")") {
				p.expected("a comma or )")
			}
			return
		}
	}
}

func (p *parser) columnList(depth int) (columns []Column) {
	seen := map[string]bool{}
	p.list(func() {
		c := p.column(depth)
		if seen[c.Name] {
			p.fail(c.At, "the column %s is given twice", c.Name)
		}
		seen[c.Name], columns = true, append(columns, c)
	})
	return columns
}

func (p *parser) column(depth int) Column {
	name := p.name("a column's name")
	if p.columns++; p.columns > maxColumns {
		p.fail(name.at, "there are more than %d columns", maxColumns)
	}
	c := Column{Name: name.text, At: name.at, Type: p.dataType(depth)}
	if p.accept("DEFAULT") {
		value := p.value()
		if err := c.SetDefault(value.text); err != nil {
			p.fail(value.at, "%v", err)
		} else if c.Type.Kind == String && value.kind != quotedText {
			p.fail(value.at, "the default of %s must be a string, in quotes", c.Name)
		}
	}
	return c
}

func (p *parser) value() token {
	if k := p.token.kind; k != quotedText && k != number && k != word {
		p.expected("a value")
	}
	return p.next()
}

func (p *parser) dataType(depth int) Type {
	kinds := []string{"bigint", "float", "string", "datetime", "boolean", "bytea", "array", "struct"}
	if p.token.kind != word {
		p.expected("a type, such as bigint, float or string")
	}
	name := p.next()
	t := Type{Kind: Kind(strings.ToLower(name.text))}
	switch {
	case !slices.Contains(kinds, string(t.Kind)):
		p.fail(name.at, "unknown type %s%s", name, suggest.Hint(name.text, kinds))
	case depth == maxDepth:
		p.fail(name.at, "types are nested more than %d deep", maxDepth)
	case t.Kind == Array:
		p.expect("(")
		t.Element = new(p.dataType(depth + 1))
		p.expect(")")
	case t.Kind == Struct:
		p.expect("(")
		if t.Fields = p.columnList(depth + 1); t.Fields == nil {
			p.fail(name.at, "a struct needs a field, as in struct(x float)")
		}
	}
	return t
}

// ParseColumn reads a column by itself, such as "speed float default 0".
func ParseColumn(text string) (Column, error) {
	p := newParser(text)
	c := p.column(0)
	return c, p.finish()
}

// ParseType reads a type by itself, such as "array(float)".
func ParseType(text string) (Type, error) {
	p := newParser(text)
	t := p.dataType(0)
	return t, p.finish()
}

func (p *parser) finish() error {
	if p.token.kind != end {
		p.expected("the end")
	}
	return p.err
}
