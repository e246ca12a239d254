package pipeline

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/protofile"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
)

// Columns returns the schema that a source declares, or nil.
func (p *Plan) Columns(source string) []ddl.Column {
	if s := p.sources[source]; s != nil {
		return s.shape.Columns
	}
	return nil
}

// checkSchemaFiles compiles the schemas that statements may name, used or not.
func (l Loader) checkSchemaFiles(c *config.Config) {
	for i, file := range c.SQL.Schemas {
		if _, err := protofile.Compile(c.Rest.Path(file), nil, l.Overlay.Read); err != nil {
			c.Rest.Errorf(fmt.Sprint("sql.schemas.", i), "%v", err)
		}
	}
}

// column is a tag that a schema foretells.
type column struct {
	stream.Expected
	path string
	// loose says that only the end of its name is known.
	loose bool
}

// forecast is the tags that a derived stream will read.
type forecast struct {
	columns []column
	// doubt says that there may be others, or that rules may name them otherwise.
	doubt bool
}

// checkExpressions holds a derived stream against the schemas of its inputs, if
// they all have one.
func (p *Plan) checkExpressions(s *streamPlan) {
	var f forecast
	for _, from := range s.From {
		if p.Config.WriterOf(from) != "" || from == config.DeadLetterStream {
			return
		}
	}
	for _, name := range sortedKeys(p.Config.Sources) {
		if slices.Contains(s.From, p.Config.Sources[name].To) {
			if p.Columns(name) == nil {
				return
			}
			f.addSource(p.Mapping, name, p.sources[name])
		}
	}
	if f.columns == nil || s.definition == nil {
		return
	}
	var expected []stream.Expected
	var paths []string
	for _, c := range f.columns {
		expected, paths = append(expected, c.Expected), append(paths, c.path)
	}
	s.definition.CheckTypes(expected, s.Options)
	report := s.Options.Errorf
	if f.doubt {
		report = s.Options.Warnf
	}
	slices.Sort(paths)
	for _, use := range s.definition.Uses() {
		wanted := cmp.Or(s.Options.Text("inputs."+use.Name), use.Name)
		if !slices.ContainsFunc(f.columns, func(c column) bool { return use.Matches(&c.Tag) || c.loose && endsAlike(wanted, c.path) }) {
			hint := suggest.Hint(path.Base(wanted), slices.Compact(paths))
			report(use.Key, "the schema of %s has no column for %q%.300s", strings.Join(s.From, " and "), wanted, hint)
		}
	}
}

// endsAlike compares the last steps of a pattern and of a column's path. Any index
// of an array stands for the others.
func endsAlike(pattern, column string) bool {
	last := func(name string) string {
		for strings.Contains(name, "/") && strings.Trim(path.Base(name), "0123456789") == "" {
			name = name[:strings.LastIndexByte(name, '/')]
		}
		return path.Base(name)
	}
	matches, err := path.Match(last(pattern), last(column))
	return matches || err != nil
}

func (f *forecast) addSource(m *mapping.Mapping, name string, s *sourcePlan) {
	origins := []string{s.Options.Text(s.datasource)}
	for i := 0; s.Options.Has(fmt.Sprint(s.datasource, ".", i)); i++ {
		origins = append(origins[:i], s.Options.Text(fmt.Sprint(s.datasource, ".", i)))
	}
	_, rules := m.Size()
	for _, origin := range origins {
		// Where a topic is a pattern, or a record has a name, the addresses are not known.
		open := origin == "" || strings.ContainsAny(origin, "+#*>$") || s.shape.Named
		f.doubt = f.doubt || open && rules > 0
		var add func(steps []string, t ddl.Type, loose bool)
		add = func(steps []string, t ddl.Type, loose bool) {
			switch {
			case slices.Equal(steps, s.shape.Time) && steps != nil:
			case t.Kind == ddl.Array:
				add(append(steps, "0"), *t.Element, true)
			case t.Kind == ddl.Struct:
				for _, field := range t.Fields {
					add(append(steps, field.Name), field.Type, loose)
				}
			default:
				pointer := ""
				for _, step := range steps {
					pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step)
				}
				c := foretell(m, name, strings.ReplaceAll(origin, "#", "+")+"#"+pointer, t.Kind)
				if c.path, c.loose = pointer[1:], loose; open && rules > 0 {
					c.Example = nil
				}
				f.columns, f.doubt = append(f.columns, c), f.doubt || t.Kind == ddl.Any
			}
		}
		add(nil, ddl.Type{Kind: ddl.Struct, Fields: s.shape.Columns}, open)
	}
	for _, row := range m.Requests(name) {
		c := foretell(m, name, row.Address, ddl.Any)
		if !slices.ContainsFunc(f.columns, func(other column) bool { return other.Tag.Address == row.Address }) {
			c.path = path.Base(c.Tag.Name)
			f.columns = append(f.columns, c)
		}
	}
}

// foretell describes the tag at an address as the mapping will.
func foretell(m *mapping.Mapping, source, address string, kind ddl.Kind) (c column) {
	t := mapping.Tag{Source: source, Address: address}
	c.Tag = message.Tag{Source: source, Address: address}
	if sample := m.Sample(t, nil); sample != nil {
		c.Tag = sample.Series.Tag
	}
	if d := m.Define(t); d.Cell("datatype").Text == "" && d.Cell("states").Text == "" {
		c.Example = map[ddl.Kind]any{ddl.Bigint: 0, ddl.Float: 0.0, ddl.String: "", ddl.Bytea: "", ddl.Boolean: false, ddl.Datetime: time.Time{}}[kind]
	}
	return c
}
