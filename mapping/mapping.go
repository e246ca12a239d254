// Package mapping lifts tag values into the readings of RDF Messages.
//
// A Mapping is the compiled tag table, rules and templates. For each column of
// a tag, its row in the table beats its equipment type, that beats the first rule
// that matches, and that beats what the device says. A Lifter applies a Mapping
// to one source.
package mapping

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/mapping/internal/unit"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// defaultMaxTags bounds the tags of one source that are not in the table.
const defaultMaxTags = 250_000

// Setup is what a Mapping is loaded from.
type Setup struct {
	Site, Base, Vocabulary string
	// Sources are the names that rows and rules may use. Streams are the derived
	// streams, whose names start those of their aggregates and of no other tag.
	Sources, Streams []string
	// Options has the keys tags, equipment, rules, template, prefixes and max_tags.
	Options Options
	// Report takes the problems in the tag table and in templates.
	Report Report
	// Read, if set, reads the table and the templates in place of the disk.
	Read func(path string, limit int64) (string, error)
}

// Options is a part of the configuration file; see config.Section.
type Options interface {
	Decode(into any)
	Errorf(key, format string, args ...any)
	Path(path string) string
}

// Report collects problems; see config.Report.
type Report interface {
	Errorf(file string, line int, format string, args ...any)
	Warnf(file string, line int, format string, args ...any)
}

// Mapping says what each tag means. It never changes, and is safe for
// concurrent use.
type Mapping struct {
	site, base, vocabulary string
	sources, streams       []string
	prefixes               []rdf.Prefix
	maxTags                int

	template  string // the default one
	templates map[string]*message.Template
	wheres    map[*message.Template]*where

	rules          []rule
	ruleProperties []string // that any rule looks at

	table     string // its path
	rows      []*row
	byAddress map[address]*row
	byName    map[string]*row
	units     map[string]unit.Unit // of the rows, as looking one up is slow
}

// address says which tag a row or a reading is about.
type address struct{ source, address, member string }

// loader holds what is only needed while a Mapping is loaded.
type loader struct {
	*Mapping
	options      Options
	report       Report
	read         func(path string, limit int64) (string, error)
	equipment    map[string][]*signal
	unknownTypes map[string]bool
	ownColumns   map[string]bool
	ownVariables []use
}

var prefixName = regexp.MustCompile(`^[a-z]([a-zA-Z0-9_-]*)$`)

// Load reads the rules, the tag table and the templates. If it reports an error,
// the result is only good for finding more.
func Load(s Setup) *Mapping {
	settings := struct {
		Tags      string               `yaml:"tags"`
		Equipment map[string]Equipment `yaml:"equipment"`
		Rules     []Rule               `yaml:"rules"`
		Template  string               `yaml:"template"`
		Prefixes  map[string]string    `yaml:"prefixes"`
		MaxTags   int                  `yaml:"max_tags"`
	}{Template: defaultTemplate, MaxTags: defaultMaxTags}
	s.Options.Decode(&settings)
	l := loader{options: s.Options, report: s.Report, read: s.Read, ownColumns: map[string]bool{}, Mapping: &Mapping{
		site: s.Site, base: s.Base, vocabulary: cmp.Or(s.Vocabulary, s.Base), sources: s.Sources, streams: s.Streams,
		prefixes: StandardPrefixes(), maxTags: settings.MaxTags, template: settings.Template,
		templates: map[string]*message.Template{}, byAddress: map[address]*row{}, byName: map[string]*row{},
		units: map[string]unit.Unit{}, wheres: map[*message.Template]*where{},
	}}
	l.equipment, l.unknownTypes = map[string][]*signal{}, map[string]bool{}
	if l.read == nil {
		l.read = textfile.Read
	}
	if l.maxTags < 0 {
		s.Options.Errorf("max_tags", "cannot be negative")
	}
	if l.checkBase("site.base", s.Base); s.Vocabulary != "" {
		l.checkBase("site.vocabulary", s.Vocabulary)
	}
	l.loadPrefixes(settings.Prefixes)
	for _, name := range []string{defaultTemplate, settings.Template} {
		if err := l.loadTemplate(name); err != nil {
			s.Options.Errorf("template", "%v", err)
		}
	}
	for i, rule := range settings.Rules {
		l.loadRule(fmt.Sprint("rules.", i), i+1, rule)
	}
	for name, e := range settings.Equipment {
		l.loadEquipment("equipment."+name, name, e)
	}
	if settings.Tags != "" {
		l.loadTable(s.Options.Path(settings.Tags))
	}
	for _, u := range l.ownVariables {
		if !l.ownColumns[strings.ToLower(u.variable)] {
			l.report.Warnf(u.file, u.line, "no column of the table and no rule sets ?%s", u.variable)
		}
	}
	return l.Mapping
}

func (l *loader) checkBase(key, base string) {
	if base == "" {
		l.options.Errorf(key, `is required: a web address of your own, such as "https://plant.example/", to start every name with; it need not answer`)
	} else if _, err := rdf.ParseIRI(base); err != nil {
		l.options.Errorf(key, "%v", err)
	} else if _, err := rdf.ParseIRI(base + "sensor/a"); err != nil || !strings.ContainsAny(base[len(base)-1:], "/#:") {
		l.options.Errorf(key, `must end in "/", as in %q`, base+"/")
	}
}

func (l *loader) loadPrefixes(prefixes map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(prefixes)) {
		if _, err := rdf.ParseIRI(prefixes[name]); err != nil {
			l.options.Errorf("prefixes."+name, "%v", err)
			continue
		}
		if !prefixName.MatchString(name) {
			l.options.Errorf("prefixes."+name, `a prefix starts with a lower-case letter, and has only letters, digits, "-" and "_"`)
			continue
		}
		l.prefixes = slices.DeleteFunc(l.prefixes, func(p rdf.Prefix) bool { return p.Name == name })
		l.prefixes = append(l.prefixes, rdf.Prefix{Name: name, IRI: prefixes[name]})
	}
}

// Size returns the number of tags in the table, and of rules.
func (m *Mapping) Size() (rows, rules int) { return len(m.rows), len(m.rules) }

// MaxTags returns how many tags that are not in the table a source may have.
func (m *Mapping) MaxTags() int { return m.maxTags }

// Request is what a source needs to know to read a tag.
type Request struct {
	Address, Member     string
	Datatype, ByteOrder string
	Length              int
	Every               time.Duration
	// File and Line are the tag's place in the table.
	File string
	Line int
}

// Requests returns a source's rows of the table, completed by the rules.
func (m *Mapping) Requests(source string) (requests []Request) {
	for _, r := range m.rows {
		if r.source == source {
			request := m.request(&identity{source: source, address: r.address.address, member: r.member})
			request.File, request.Line = m.table, r.line
			requests = append(requests, request)
		}
	}
	return requests
}

// Request returns what the rules say of an address. meta may be nil.
func (m *Mapping) Request(source, address string, meta *tag.Meta) Request {
	return m.request(&identity{source: source, address: address, deviceName: cmp.Or(meta, &tag.Meta{}).Name})
}

func (m *Mapping) request(id *identity) Request {
	request := parseRequest(m.cellsOf(id), func(column, error) {})
	request.Address, request.Member = id.address, id.member
	return request
}

func (m *Mapping) cellsOf(id *identity) cells {
	cs, _ := m.resolve(id)
	return cs
}

// resolve returns a tag's row, followed by what the first matching rule sets, and
// that rule's number. A member without a row takes that of its array or structure.
func (m *Mapping) resolve(id *identity) (cs cells, rule int) {
	if r := m.byAddress[address{id.source, id.address, id.member}]; r != nil {
		cs = r.cells
	} else if whole := m.byAddress[address{id.source, id.address, ""}]; whole != nil {
		cs = slices.Concat(cells{{column: colName, text: whole.name + "/" + id.member}}, whole.cells)
	}
	for i := range m.rules {
		if set, ok := m.rules[i].apply(id); ok {
			return slices.Concat(cs, set), m.rules[i].number
		}
	}
	return cs, 0
}
