package segment

import (
	"encoding/binary"
	"sync"
	"weak"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

// The kinds of definition. Each kind is numbered from 0 within a segment.
const (
	defOrigin = iota // the site and the stream
	defSource        // a source's name
	defTemplate
	defSeries
	defKinds
)

func appendTemplate(b []byte, t *message.Template) []byte {
	prefixes, triples, extras := t.Definition()
	b = binary.AppendUvarint(b, uint64(len(prefixes)))
	for _, p := range prefixes {
		b = appendText(appendText(b, p.Name), p.IRI)
	}
	b = binary.AppendUvarint(b, uint64(len(triples)))
	for _, triple := range triples {
		b = appendTriple(b, triple)
	}
	b = binary.AppendUvarint(b, uint64(len(extras)))
	for _, name := range extras {
		b = appendText(b, name)
	}
	return b
}

func parseTemplate(data []byte) (*message.Template, error) {
	in := input{rest: data}
	prefixes := make([]rdf.Prefix, in.count())
	for i := range prefixes {
		prefixes[i] = rdf.Prefix{Name: in.text(), IRI: in.text()}
	}
	triples := make([]rdf.Triple, in.count())
	for i := range triples {
		triples[i] = in.triple(0)
	}
	extras := make([]string, in.count())
	for i := range extras {
		extras[i] = in.text()
	}
	if in.bad {
		return nil, errMalformed
	}
	return message.NewTemplate(prefixes, triples, extras)
}

func appendTag(b []byte, t *message.Tag) []byte {
	fields := t.Fields()
	b = binary.AppendUvarint(b, uint64(len(fields)))
	for _, field := range fields {
		b = appendText(b, *field)
	}
	b = binary.AppendUvarint(b, uint64(len(t.Own)))
	for _, own := range t.Own {
		b = appendTerm(appendText(b, own.Variable), own.Term)
	}
	return b
}

func (in *input) tag() (t message.Tag) {
	fields := t.Fields()
	for i := range in.count() {
		if text := in.text(); i < len(fields) {
			*fields[i] = text
		}
	}
	for range in.count() {
		t.Own = append(t.Own, message.Binding{Variable: in.text(), Term: in.term(0)})
	}
	return t
}

// Pool lets the writer and all readers of a store share one copy of each
// template and series. It is safe for concurrent use, and its zero value is ready.
type Pool struct {
	// Keep is how many series it knows by their definitions. That serves a reader
	// of many small segments, each of which defines the same ones again.
	Keep int

	mu        sync.Mutex
	templates map[string]*message.Template
	series    map[[16]byte]weak.Pointer[message.Series]
	sweepAt   int
	kept      map[seriesText]*message.Series
}

type seriesText struct {
	template *message.Template
	tag      string
}

// seriesOf returns the series of a template and an encoded tag, or nil if that is malformed.
func (p *Pool) seriesOf(template *message.Template, tag []byte) *message.Series {
	p.mu.Lock()
	s := p.kept[seriesText{template, string(tag)}]
	p.mu.Unlock()
	if s != nil {
		return s
	}
	in := input{rest: tag}
	t := in.tag()
	if in.bad {
		return nil
	}
	if s = p.share(message.NewSeries(template, t)); p.Keep > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.kept == nil || len(p.kept) >= p.Keep {
			p.kept = map[seriesText]*message.Series{}
		}
		p.kept[seriesText{template, string(tag)}] = s
	}
	return s
}

func (p *Pool) template(data []byte) (*message.Template, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t, ok := p.templates[string(data)]; ok {
		return t, nil
	}
	t, err := parseTemplate(data)
	if err != nil {
		return nil, err
	}
	if p.templates == nil {
		p.templates = map[string]*message.Template{}
	}
	p.templates[string(data)] = t
	return t, nil
}

// share returns an equal series that is already in use, or else s.
func (p *Pool) share(s *message.Series) *message.Series {
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.series[s.Key()].Value(); known != nil {
		return known
	}
	if len(p.series) >= p.sweepAt {
		live := map[[16]byte]weak.Pointer[message.Series]{}
		for key, pointer := range p.series {
			if pointer.Value() != nil {
				live[key] = pointer
			}
		}
		p.series, p.sweepAt = live, 2*len(live)+1024
	}
	p.series[s.Key()] = weak.Make(s)
	return s
}
