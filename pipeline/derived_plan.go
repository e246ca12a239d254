package pipeline

import (
	"fmt"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/stream"
)

type streamPlan struct {
	config.Stream
	name       string
	definition *stream.Definition
	derivation *mapping.Derivation
	// upstream are the derived streams that write its inputs.
	upstream []string
	// material is nil unless it has a query, shapes or a graph pattern. saved is
	// that as it is stored.
	material *stream.Material
	saved    []byte
}

func (p *Plan) planStream(name string, s config.Stream, read fileReader, report *config.Report) *streamPlan {
	c, m := p.Config, p.Mapping
	planned := &streamPlan{Stream: s, name: name, definition: stream.Define(s.Options)}
	for _, from := range s.From {
		if writer := c.WriterOf(from); writer != "" {
			planned.upstream = append(planned.upstream, writer)
		}
	}
	planned.derivation = m.Derivation(name, s.Template, mapping.Setup{Options: s.Options, Report: report, Read: read})
	for name, tag := range planned.definition.Calculations() {
		planned.derivation.Describe(name, tag.Label, tag.Property, tag.Unit, func(column string, err error) {
			s.Options.Errorf("calculate."+name+"."+column, "%v", err)
		})
	}
	if planned.definition.NeedsMaterial() {
		planned.compile(read, p.services.Allows, report)
	}
	return planned
}

// hash is the same for two plans only if they store the same results from
// the same material.
func (p *streamPlan) hash() string { return fmt.Sprint(p.definition.Hash(), p.From) }

// Stream returns the definition of one of the plan's derived streams, or nil.
func (p *Plan) Stream(name string) *stream.Definition {
	if s := p.streams[name]; s != nil {
		return s.definition
	}
	return nil
}

// outputs returns the streams that it writes, with its own first.
func (p *streamPlan) outputs() []string {
	all := append([]string{p.name}, p.Outputs()...)
	if p.Invalid == config.DeadLetterStream {
		all = append(all, p.Invalid)
	}
	return all
}

// logs returns the streams that it has a cursor on.
func (p *streamPlan) logs() []string { return append(p.outputs(), p.From...) }
