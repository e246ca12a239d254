package stream

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream/internal/formula"
	"github.com/taglift/taglift/tag"
)

// glob is a pattern for "/"-separated names.
type glob struct{ *regexp.Regexp }

// newGlob matches whole names, with before and after as regular expressions for
// what else they may have.
func newGlob(before, pattern, after string) glob {
	body := strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`).Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD")))
	return glob{regexp.MustCompile(`(?s)^` + before + body + after + `$`)}
}

func (g glob) matchesTag(t *message.Tag) bool { return g.MatchString(t.Name) }

// selector chooses tags. One must match some entry of each list that is given.
type selector struct {
	Tags       []string `yaml:"tags"`
	Assets     []string `yaml:"assets"`
	Properties []string `yaml:"properties"`
	Sources    []string `yaml:"sources"`

	tags, assets, properties, sources []glob
}

func (s *selector) compile(key string, options Options) {
	globs := func(list string, patterns []string, after string) (all []glob) {
		if options.Has(join(key, list)) && (len(patterns) == 0 || slices.Contains(patterns, "")) {
			options.Errorf(join(key, list), "is empty, or has an empty entry; leave it out to take all")
		}
		for _, pattern := range patterns {
			all = append(all, newGlob("", pattern, after))
		}
		return all
	}
	s.tags, s.assets = globs("tags", s.Tags, ""), globs("assets", s.Assets, "(/.*)?")
	s.properties, s.sources = globs("properties", s.Properties, ""), globs("sources", s.Sources, "")
}

func (s *selector) selects(t *message.Tag) bool {
	has := func(globs []glob, names ...string) bool {
		return len(globs) == 0 || slices.ContainsFunc(globs, func(g glob) bool {
			return slices.ContainsFunc(names, func(name string) bool { return name != "" && g.MatchString(name) })
		})
	}
	return has(s.tags, t.Name) && has(s.assets, assetOf(t)) && has(s.properties, propertyOf(t), t.Property) && has(s.sources, t.Source)
}

// CheckSources tells warn of each entry under `sources` that matches none of the
// given sources and streams.
func (d *Definition) CheckSources(names []string, warn func(key, format string, args ...any)) {
	check := func(key string, s *selector) {
		for i, pattern := range s.sources {
			if !slices.ContainsFunc(names, pattern.MatchString) {
				warn(fmt.Sprint(key, ".sources.", i), "%q matches no source and no stream%s", s.Sources[i], suggest.Hint(s.Sources[i], names))
			}
		}
	}
	check("select", &d.Select.selector)
	for i := range d.Route {
		check(fmt.Sprint("route.", i, ".select"), &d.Route[i].Select.selector)
	}
	for i := range d.Checks {
		check(fmt.Sprint("checks.", i), &d.Checks[i].selector)
	}
}

// filter chooses readings.
type filter struct {
	Select struct {
		selector
		Quality []string `yaml:"quality"`
	} `yaml:"select"`
	Where string `yaml:"where"`

	refused [tag.Stale + 1]bool // by quality
	where   *formula.Formula
}

func (f *filter) compile(key string, options Options) {
	f.Select.compile(join(key, "select"), options)
	qualities := []string{"good", "uncertain", "bad", "stale"}
	for q, name := range qualities {
		f.refused[q] = len(f.Select.Quality) > 0 && !slices.ContainsFunc(f.Select.Quality, func(given string) bool { return strings.EqualFold(given, name) })
	}
	for i, name := range f.Select.Quality {
		if !slices.Contains(qualities, strings.ToLower(name)) {
			options.Errorf(join(key, fmt.Sprint("select.quality.", i)), "unknown quality %q%s", name, suggest.Hint(name, qualities))
		}
	}
	if !options.Has(join(key, "where")) {
		return
	}
	var err error
	if f.where, err = formula.Compile(f.Where, readingVariables()); err != nil {
		options.Errorf(join(key, "where"), "%v", err)
		return
	}
	for _, c := range f.where.Compared {
		if c[0] == "quality" && !slices.Contains([]string{"good", "uncertain", "bad", "stale"}, c[1]) {
			options.Errorf(join(key, "where"), `quality is never %q; it is "good", "uncertain", "bad" or "stale"`, c[1])
		}
	}
}

// readingVariables has an example of each variable of `where`.
func readingVariables() map[string]any {
	return map[string]any{
		"value": nil, "time": time.Time{}, "status": 0, "quality": "", "good": false, "check": "",
		"tag": "", "label": "", "asset": "", "property": "", "unit": "", "source": "",
	}
}

// passes applies all of the filter but its selector.
func (f *filter) passes(m *formula.Machine, t *message.Tag, r *message.Reading, check string) (bool, error) {
	if f.refused[min(r.Quality, tag.Stale)] || f.where == nil {
		return !f.refused[min(r.Quality, tag.Stale)], nil
	}
	for _, name := range f.where.Names {
		m.Set(name, variable(name, t, r, check))
	}
	holds, err := m.Holds(f.where)
	if r.Value.Kind() == tag.KindNone {
		err = nil // It is no mistake that a missing value cannot be compared.
	}
	return holds, err
}

func variable(name string, t *message.Tag, r *message.Reading, check string) tag.Value {
	text := ""
	switch name {
	case "value":
		return r.Value
	case "time":
		return tag.Time(time.Unix(0, r.Time))
	case "status":
		return tag.Int(int64(r.Status))
	case "good":
		return tag.Bool(r.Quality == tag.Good)
	case "quality":
		text = [...]string{"good", "uncertain", "bad", "stale"}[min(r.Quality, tag.Stale)]
	case "check":
		text = check
	case "tag":
		text = t.Name
	case "label":
		text = t.Label
	case "asset":
		text = assetOf(t)
	case "property":
		text = propertyOf(t)
	case "unit":
		text = t.Symbol
	case "source":
		text = t.Source
	}
	return tag.String(text)
}

// input is a name in an expression, and the tags that it stands for.
type input struct {
	name    string
	matches func(*message.Tag) bool
}

// newInput takes the input's entry under inputs, if it has one.
func newInput(name, pattern string) input {
	if pattern != "" {
		return input{name, newGlob("(.*/)?", pattern, "").matchesTag}
	}
	return input{name, func(t *message.Tag) bool {
		return t.Name == name || strings.HasSuffix(t.Name, "/"+name) || propertyOf(t) == name
	}}
}

// Matches reports whether a tag is one that is asked for.
func (u Use) Matches(t *message.Tag) bool { return u.matches(t) }
