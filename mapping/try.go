package mapping

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// Problem is what is wrong with something that is being tried out.
type Problem struct {
	// Key is the place in a rule or a type, such as "set.unit". Line and Column
	// are that in a template, and count from 1. Any may be zero.
	Key     string `json:"key,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

// trial takes the place of the configuration and its report.
type trial struct{ problems []Problem }

func (t *trial) Decode(any)              {}
func (t *trial) Path(path string) string { return path }
func (t *trial) Errorf(key, format string, args ...any) {
	t.problems = append(t.problems, Problem{Key: strings.TrimPrefix(key, "."), Message: fmt.Sprintf(format, args...)})
}

type trialReport struct{ *trial }

func (trialReport) Warnf(string, int, string, ...any) {}
func (t trialReport) Errorf(_ string, line int, format string, args ...any) {
	p := Problem{Line: line, Message: fmt.Sprintf(format, args...)}
	if format == syntaxError {
		p.Column, p.Message = args[0].(int), fmt.Sprint(args[1])
	}
	t.problems = append(t.problems, p)
}

// trial returns a loader that works on a copy of the mapping, and reads no file.
func (m *Mapping) trial() (*loader, *trial) {
	t, copied := &trial{}, *m
	copied.templates, copied.ruleProperties = maps.Clone(m.templates), slices.Clone(m.ruleProperties)
	copied.wheres = maps.Clone(m.wheres)
	return &loader{Mapping: &copied, options: t, report: trialReport{t}, ownColumns: map[string]bool{}, read: func(string, int64) (string, error) {
		return BuiltinTemplate(defaultTemplate) // Whether the file is good shows when the mapping is loaded.
	}}, t
}

// Match is a tag that a rule matches.
type Match struct {
	Tag
	// Earlier is the number of an earlier rule that takes the tag, or 0.
	Earlier int
	set     cells
	mapping *Mapping
}

// Set returns what the rule sets for the tag, by column.
func (m Match) Set() map[string]string {
	set := map[string]string{}
	for _, c := range m.set {
		set[c.heading()] = m.mapping.spell(c)
	}
	return set
}

// TryRule yields the tags that a rule would match if it had the given number,
// which counts from 1.
func (m *Mapping) TryRule(r Rule, number int, tags iter.Seq[Tag]) (iter.Seq[Match], []Problem) {
	l, t := m.trial()
	l.rules = nil
	l.loadRule("", number, r)
	return func(yield func(Match) bool) {
		for tried := range tags {
			if len(l.rules) == 0 {
				return
			}
			id := tried.identity()
			set, ok := l.rules[0].apply(id)
			if !ok {
				continue
			}
			_, earlier := m.resolve(id)
			if earlier >= number {
				earlier = 0
			}
			if !yield(Match{tried, earlier, set, m}) {
				return
			}
		}
	}, t.problems
}

func (t Tag) identity() *identity {
	return &identity{t.Source, t.Address, t.Member, cmp.Or(t.Meta, &tag.Meta{}).Name, t.Properties}
}

// TryEquipment returns what is wrong with a type, apart from its instances.
func (m *Mapping) TryEquipment(name string, e Equipment) []Problem {
	l, t := m.trial()
	l.equipment = map[string][]*signal{}
	l.loadEquipment("", name, e)
	for i := range t.problems {
		t.problems[i].Key = cmp.Or(t.problems[i].Key, "name")
	}
	return t.problems
}

// Trial is a template that is being tried out; see Mapping.Sample.
type Trial struct {
	mapping  *Mapping
	template *message.Template
	builtin  string // the template that has the same text, if any
}

// Definition returns what the template was made from; see message.Template.
func (t *Trial) Definition() (prefixes []rdf.Prefix, triples []rdf.Triple, extras []string) {
	return t.template.Definition()
}

// TryTemplate compiles the text of a template of the user's own. It returns nil
// with any problem.
func (m *Mapping) TryTemplate(text string) (*Trial, []Problem) {
	text, err := textfile.Decode([]byte(text), maxTemplateSize)
	if err != nil {
		return nil, []Problem{{Line: 1, Message: err.Error()}}
	}
	l, t := m.trial()
	tried := &Trial{mapping: l.Mapping, template: l.compile("", text, m.prefixes)}
	if t.problems != nil {
		slices.SortStableFunc(t.problems, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Message, b.Message)) })
		return nil, slices.Compact(t.problems)
	}
	for _, name := range BuiltinTemplates() {
		if builtin, _ := BuiltinTemplate(name); builtin == text {
			tried.builtin = name
		}
	}
	return tried, nil
}

// Rescale returns what the value of a tag that runs under another mapping would be
// under this one. It reports false if that cannot be known, as the raw value is gone.
func (m *Mapping) Rescale(t Tag, running *Mapping) (tag.Value, bool) {
	now, next := running.cellsOf(t.identity()), m.cellsOf(t.identity())
	differs := func(c column) bool { return now.text(c) != next.text(c) }
	switch {
	case slices.ContainsFunc([]column{colDatatype, colLength, colByteOrder}, differs):
		return t.Value, false
	case !slices.ContainsFunc([]column{colScale, colOffset, colConvertTo, colStates}, differs) && (next.text(colConvertTo) == "" || !differs(colUnit)):
		return t.Value, true
	}
	ignore := func(column, error) {}
	if was := running.specify(now, t.Meta, ignore).transform; was != nil && (was.Affine != nil || was.States != nil) {
		return t.Value, false
	}
	transform := m.specify(next, t.Meta, ignore).transform
	if transform == nil {
		return t.Value, true
	}
	value, err := transform.Apply(t.Value)
	return value, err == nil
}

// Prefixes returns the namespaces that need no declaration, by their prefixes.
func (m *Mapping) Prefixes() map[string]string {
	prefixes := map[string]string{}
	for _, p := range m.prefixes {
		prefixes[p.Name] = p.IRI
	}
	return prefixes
}

// Namespaces returns the same in their order. The result must not be changed.
func (m *Mapping) Namespaces() []rdf.Prefix { return m.prefixes }
