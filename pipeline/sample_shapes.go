package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/shacl"
	"github.com/taglift/taglift/rdf/turtle"
)

const maxSiteShapesSize = 4 << 20

// siteShapes gives the shapes in force for the tags with a template, or nil.
type siteShapes func(template string) (*shacl.Shapes, error)

// loadSiteShapes compiles what the key shapes names, as one graph. Without the key,
// each built-in template has its own shapes, which are compiled when first needed.
func loadSiteShapes(c *config.Config, m *mapping.Mapping, overlay config.Overlay, report *config.Report) siteShapes {
	if len(c.Shapes) == 0 {
		return builtinSiteShapes(m)
	}
	var all []rdf.Quad
	var paths []string
	for i, name := range c.Shapes {
		text, err := mapping.BuiltinShapes(name)
		path := name
		if strings.ContainsAny(name, "./") {
			path = c.Rest.Path(name)
			paths = append(paths, path)
			if text, err = overlay.Read(path, maxSiteShapesSize); err != nil {
				err = fmt.Errorf("cannot read %s: %w", path, err)
			}
		}
		if err != nil {
			c.Rest.Errorf("shapes", "%v", err)
			continue
		}
		quads, err := parseSiteShapes(text, i)
		if syntax, ok := errors.AsType[*rdf.SyntaxError](err); ok {
			report.Errorf(path, syntax.Line, "column %d: %s", syntax.Column, syntax.Message)
		} else if err != nil {
			report.Errorf(path, 0, "%v", err)
		} else if !slices.ContainsFunc(quads, mayTarget) {
			report.Warnf(path, 0, "no shape here has a target such as sh:targetClass, so by themselves they check nothing")
		}
		all = append(all, quads...)
	}
	shapes, err := shacl.Compile(all, m.Namespaces())
	for line := range strings.Lines(fmt.Sprint(err)) {
		if line = strings.TrimSpace(line); err != nil && len(paths) == 1 {
			report.Errorf(paths[0], 0, "%s", line)
		} else if err != nil {
			c.Rest.Errorf("shapes", "%s", line)
		}
	}
	return func(string) (*shacl.Shapes, error) { return shapes, nil }
}

func builtinSiteShapes(m *mapping.Mapping) siteShapes {
	byName := map[string]func() (*shacl.Shapes, error){}
	for _, name := range mapping.BuiltinTemplates() {
		byName[name] = sync.OnceValues(func() (*shacl.Shapes, error) {
			text, _ := mapping.BuiltinShapes(name) // It has just been listed.
			quads, err := parseSiteShapes(text, 0)
			if err != nil {
				return nil, err
			}
			return shacl.Compile(quads, m.Namespaces())
		})
	}
	return func(template string) (*shacl.Shapes, error) {
		if compile := byName[template]; compile != nil {
			return compile()
		}
		return nil, nil
	}
}

func mayTarget(q rdf.Quad) bool {
	return strings.HasPrefix(q.Predicate.Value(), shacl.Namespace+"target") || strings.HasSuffix(q.Object.Value(), "#Class")
}

func parseSiteShapes(text string, number int) ([]rdf.Quad, error) {
	quads, err := turtle.NewReader(strings.NewReader(text), rdf.Options{Base: fmt.Sprint("urn:taglift:shapes:", number)}).ReadMessage()
	numberBlanks(quads, number)
	return quads, err
}

// numberBlanks keeps the blank nodes of some triples apart from those with another number.
func numberBlanks(quads []rdf.Quad, number int) {
	for i := range quads {
		for _, term := range [...]*rdf.Term{&quads[i].Subject, &quads[i].Object} {
			if term.Kind() == rdf.KindBlank {
				*term = rdf.Blank(fmt.Sprintf("n%d_%s", number, term.Value()))
			}
		}
	}
}
