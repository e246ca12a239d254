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
	// depth counts the derived streams that lead up to it, and itself.
	depth int
}

func planStream(c *config.Config, m *mapping.Mapping, name string, s config.Stream, overlay config.Overlay, report *config.Report) *streamPlan {
	p := &streamPlan{Stream: s, name: name, definition: stream.Define(s.Options), depth: depthOf(c, s, map[string]int{})}
	p.derivation = m.Derivation(name, s.Template, mapping.Setup{Options: s.Options, Report: report, Read: overlay.Read})
	for name, tag := range p.definition.Calculations() {
		p.derivation.Describe(name, tag.Label, tag.Property, tag.Unit, func(column string, err error) {
			s.Options.Errorf("calculate."+name+"."+column, "%v", err)
		})
	}
	return p
}

func depthOf(c *config.Config, s config.Stream, known map[string]int) (depth int) {
	for _, from := range s.From {
		writer := c.WriterOf(from)
		if _, seen := known[writer]; !seen && writer != "" {
			known[writer] = 0 // A circle is refused elsewhere.
			known[writer] = depthOf(c, c.Streams[writer], known)
		}
		depth = max(depth, known[writer])
	}
	return depth + 1
}

// hash is the same for two plans only if they store the same results.
func (p *streamPlan) hash() string { return fmt.Sprint(p.definition.Hash(), p.From) }

// Stream returns the definition of one of the plan's derived streams, or nil.
func (p *Plan) Stream(name string) *stream.Definition {
	if s := p.streams[name]; s != nil {
		return s.definition
	}
	return nil
}

// outputs returns the streams that it writes, with its own first.
func (p *streamPlan) outputs() []string { return append([]string{p.name}, p.Outputs()...) }

// logs returns the streams that it has a cursor on.
func (p *streamPlan) logs() []string { return append(p.outputs(), p.From...) }
