package graphs

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/shacl"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/stream/internal/window"
)

const maxDataQuads = 1_000_000

// variable finds a text's variables, and perhaps more.
var variable = regexp.MustCompile(`[?$]([\w\x{80}-\x{EFFFF}]+)`)

// Material is what a definition takes from outside its own keys. The pipeline
// stores it as JSON.
type Material struct {
	Stream     string       `json:"stream"`
	From       []string     `json:"from"`
	Base       string       `json:"base"`
	Vocabulary string       `json:"vocabulary"`
	Prefixes   []rdf.Prefix `json:"prefixes"`
	// Texts are those of the files, by Name.
	Texts map[string]string `json:"texts"`
}

// Mistake is about a key, or about the file that the key names if File is set.
// Line and Column are 0 where they are not known.
type Mistake struct {
	Key, File    string
	Line, Column int
	Text         string
}

// Program is a Spec with its files understood. It never changes.
type Program struct {
	*Spec
	stream, base, vocabulary string

	query  *sparql.Query
	shapes *shacl.Shapes
	// patterns are the steps of a pattern, and then its unless.
	patterns []pattern
	data     *graph.Dataset
	timeFrom []rdf.Term
	limits   graph.Limits
	// edition changes with any edit that may bring a run within its limits.
	edition uint64

	// These are by window of an RSP-QL query.
	frames  []window.Frame
	streams []string
}

type pattern struct {
	*sparql.Query
	text     string
	mentions []string
}

// compiler holds what is only needed to make a Program.
type compiler struct {
	*Program
	*Material
	allows   func(endpoint string) bool
	prefixes []rdf.Prefix
	mistakes []Mistake
}

// Compile reads the files. If there are mistakes, the program must not be run.
func Compile(s *Spec, m *Material, allows func(endpoint string) bool) (*Program, []Mistake) {
	c := compiler{
		Program:  &Program{Spec: s, stream: m.Stream, base: m.Base, vocabulary: m.Vocabulary},
		Material: m, allows: allows, prefixes: append(slices.Clip(m.Prefixes), rdf.Prefix{IRI: m.Base}),
	}
	if s.Query != "" {
		c.query = c.parse(Mistake{Key: "query", File: s.Query}, m.Texts[s.Query], sparql.Parse)
	}
	if c.query != nil {
		c.findWindows()
	}
	for _, step := range s.steps() {
		c.compileStep(step)
	}
	if len(s.Shapes) > 0 {
		c.compileShapes()
	}
	c.readData()
	c.findTimes()
	c.limits = graph.Limits{Time: -1, Work: cmp.Or(s.Limits.Work, messageWork), Memory: s.Limits.Memory}
	if c.HasWindows() {
		c.limits.Work = cmp.Or(s.Limits.Work, windowWork)
	}
	c.edition = hashOf(fmt.Sprint(s.Settings, m.Texts))
	if len(c.mistakes) == 0 {
		c.checkKeys()
	}
	return c.Program, c.mistakes
}

// HasWindows reports whether messages are taken together.
func (p *Program) HasWindows() bool { return p.Window != nil || p.frames != nil }

// State is the same for two programs if one can go on from what the other has open.
func (p *Program) State() any {
	state := map[string]any{"frames": p.frames, "streams": p.streams, "validates": p.shapes != nil}
	for i, step := range p.patterns {
		state[fmt.Sprint(i)] = step.text
	}
	return state
}

func (c *compiler) fail(at Mistake, format string, args ...any) {
	at.Text = fmt.Sprintf(format, args...)
	c.mistakes = append(c.mistakes, at)
}

// report notes each of the errors that err joins.
func (c *compiler) report(at Mistake, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			c.report(at, err)
		}
	} else if syntax, ok := errors.AsType[*rdf.SyntaxError](err); ok {
		at.Line, at.Column = syntax.Line, syntax.Column
		c.fail(at, "%s", syntax.Message)
	} else if err != nil {
		c.fail(at, "%v", err)
	}
}

func (c *compiler) parse(at Mistake, text string, parse func(text, base string, prefixes []rdf.Prefix) (*sparql.Query, error)) *sparql.Query {
	q, err := parse(text, c.Base, c.prefixes)
	if err == nil {
		err = q.Unusable
	}
	if c.report(at, err); err != nil {
		return nil
	}
	for _, endpoint := range q.Services {
		if c.allows(endpoint) {
			continue
		}
		at := at
		if before, _, found := strings.Cut(text, "<"+endpoint+">"); found {
			at.Line, at.Column = strings.Count(before, "\n")+1, len([]rune(before[strings.LastIndex(before, "\n")+1:]))+1
		}
		c.fail(at, "SERVICE may not ask %s; add it under services in the configuration", endpoint)
	}
	return q
}

func (c *compiler) findWindows() {
	at := Mistake{Key: "query", File: c.Query}
	if len(c.query.Windows) == 0 {
		if c.query.Operator != sparql.RStream && c.Window == nil {
			c.fail(at, "%s compares one window's result with the last; add FROM NAMED WINDOW, or give the stream a window", c.query.Operator)
		}
		return
	}
	for _, w := range c.query.Windows {
		iri := w.Stream.Value()
		name := iri[strings.LastIndexAny(iri, "/#:")+1:]
		if at.Line, at.Column = w.Line, w.Column; !slices.Contains(c.From, name) {
			c.fail(at, "the window is on %q, which is not in the stream's `from`%s", name, suggest.Hint(name, c.From))
		}
		c.frames, c.streams = append(c.frames, window.Frame{Range: int64(w.Range), Step: int64(w.Step)}), append(c.streams, name)
	}
	c.report(at, window.CheckFrames(c.frames))
	if c.Window != nil {
		c.fail(Mistake{Key: "window"}, "cannot go with a query that has FROM NAMED WINDOW")
	}
}

func (c *compiler) compileStep(step File) {
	at, p := Mistake{Key: step.Key}, pattern{text: step.Name}
	if isFile(step.Name) {
		at.File, p.text = step.Name, c.Texts[step.Name]
	}
	p.Query = c.parse(at, p.text, sparql.ParsePattern)
	for _, match := range variable.FindAllStringSubmatch(p.text, -1) {
		p.mentions = append(p.mentions, match[1])
	}
	slices.Sort(p.mentions)
	p.mentions = slices.Compact(p.mentions)
	c.patterns = append(c.patterns, p)
}

func (c *compiler) read(key, name string) []rdf.Quad {
	quads, err := trig.NewReader(strings.NewReader(c.Texts[name]), rdf.Options{Base: c.Base, MaxMessageQuads: maxDataQuads}).ReadMessage()
	c.report(Mistake{Key: key, File: name}, err)
	return quads
}

func (c *compiler) compileShapes() {
	var all []rdf.Quad
	before := len(c.mistakes)
	for i, name := range c.Shapes {
		all = append(all, relabel(c.read(fmt.Sprint("shapes.", i), name), fmt.Sprint("shapes", i, "_"))...)
	}
	if len(c.mistakes) > before {
		return
	}
	at := Mistake{Key: "shapes"}
	if len(c.Shapes) == 1 {
		at.File = c.Shapes[0]
	}
	if !slices.ContainsFunc(all, func(q rdf.Quad) bool {
		return strings.HasPrefix(q.Predicate.Value(), shacl.Namespace+"target") || strings.HasSuffix(q.Object.Value(), "#Class")
	}) {
		c.fail(at, "no shape has a target such as sh:targetClass, so everything would pass")
	}
	var err error
	c.shapes, err = shacl.Compile(all, c.Prefixes)
	c.report(at, err)
}

// relabel keeps the blank nodes of one file apart from another's.
func relabel(quads []rdf.Quad, prefix string) []rdf.Quad {
	for i := range quads {
		for _, term := range []*rdf.Term{&quads[i].Subject, &quads[i].Object} {
			if term.Kind() == rdf.KindBlank {
				*term = rdf.Blank(prefix + term.Value())
			}
		}
	}
	return quads
}

func (c *compiler) readData() {
	b, size := graph.NewBuilder(nil), 0
	for i, name := range c.Data {
		key := fmt.Sprint("data.", i)
		if size += len(c.Texts[name]); size > maxDataSize {
			c.fail(Mistake{Key: key}, "the files have more than %d MiB together", maxDataSize>>20)
			return
		}
		b.Add(key, rdf.Term{}, c.read(key, name))
	}
	if len(c.Data) > 0 {
		c.data = b.Dataset()
	}
}

func (c *compiler) findTimes() {
	names := c.TimeFrom
	if names == nil {
		names = []string{"http://www.w3.org/ns/sosa/resultTime", saref + "hasResultTime", saref + "hasTimestamp", prov + "generatedAtTime"}
	}
	for i, name := range names {
		prefix, local, _ := strings.Cut(name, ":")
		if j := slices.IndexFunc(c.prefixes, func(p rdf.Prefix) bool { return p.Name == prefix }); j >= 0 {
			name = c.prefixes[j].IRI + local
		} else if name = strings.Trim(name, "<>"); !strings.Contains(name, "://") && !strings.HasPrefix(name, "urn:") {
			c.fail(Mistake{Key: fmt.Sprint("time_from.", i)}, "%q is neither an IRI nor a name with a known prefix, such as sosa:resultTime", name)
			continue
		}
		property, err := rdf.ParseIRI(name)
		c.report(Mistake{Key: fmt.Sprint("time_from.", i)}, err)
		c.timeFrom = append(c.timeFrom, property)
	}
}

// checkKeys refuses those that the query has turned out to have no use for.
func (c *compiler) checkKeys() {
	for _, key := range c.TimeKeys {
		if !c.HasWindows() && c.Pattern == nil {
			c.fail(Mistake{Key: key}, "applies only with a window")
		}
	}
	if c.Per != "" && c.HasWindows() {
		c.fail(Mistake{Key: "per"}, "does not apply with a window, which takes whole messages")
	}
	for _, name := range c.From {
		if c.frames != nil && !slices.Contains(c.streams, name) {
			c.fail(Mistake{Key: "from"}, "no window of the query is on %s", name)
		}
	}
}

// ShapesOfMessages returns the shapes that each message is checked against, or
// nil, and the data that they see.
func (p *Program) ShapesOfMessages() (*shacl.Shapes, *graph.Dataset) {
	if p.HasWindows() {
		return nil, nil
	}
	return p.shapes, p.data
}
