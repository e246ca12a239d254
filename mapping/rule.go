package mapping

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// Rule is a rule as the configuration gives it.
type Rule struct {
	Match  string            `yaml:"match" json:"match"`
	Source string            `yaml:"source" json:"source,omitempty"`
	When   map[string]string `yaml:"when" json:"when,omitempty"`
	Set    map[string]string `yaml:"set" json:"set,omitempty"`
}

// rule fills columns for the tags whose address it matches.
type rule struct {
	number int // from 1
	source string
	match  *regexp.Regexp
	when   []condition
	set    cells // with placeholders
}

// condition is a pattern that a property of the payload must match.
type condition struct {
	property string
	match    *regexp.Regexp
}

// identity is all that a rule can look at.
type identity struct {
	source, address, member string
	deviceName              string
	properties              []tag.Property // only those that rules use
}

// braces finds the placeholders of a pattern or a value, and the wildcards.
var braces = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}|\*\*?|[{}]`)

var placeholderName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// topicFilter finds a "+" level in a topic, or a "#" level at its end.
var topicFilter = regexp.MustCompile(`^([^#]*/)?(\+([/#]|$)|#$)`)

// compilePattern makes a regular expression, which matches in linear time.
func compilePattern(pattern string) (*regexp.Regexp, error) {
	expr, from := `(?s)^`, 0
	for _, at := range braces.FindAllStringIndex(pattern, -1) {
		expr += regexp.QuoteMeta(pattern[from:at[0]])
		token := pattern[at[0]:at[1]]
		name, deep := strings.CutSuffix(strings.Trim(token, "{}"), "...")
		switch from = at[1]; {
		case token == "{{" || token == "}}":
			expr += regexp.QuoteMeta(token[:1])
		case token == "*":
			expr += `[^/#]*`
		case token == "**":
			expr += `.*`
		case !placeholderName.MatchString(name):
			return nil, fmt.Errorf("%q is not a placeholder such as {machine} or {path...}; write {{ and }} for a brace", token)
		case strings.Contains(expr, "(?P<"+name+">"):
			return nil, fmt.Errorf("{%s} is used twice", name)
		case deep:
			expr += `(?P<` + name + `>.+?)`
		default:
			expr += `(?P<` + name + `>[^/#]+?)`
		}
	}
	return regexp.Compile(expr + regexp.QuoteMeta(pattern[from:]) + `$`)
}

func (l *loader) loadRule(key string, number int, s Rule) {
	if s.Source != "" && !slices.Contains(l.sources, s.Source) {
		l.options.Errorf(key+".source", "there is no source %q%s", s.Source, suggest.Hint(s.Source, l.sources))
	}
	r := rule{number: number, source: s.Source}
	names, broken := []string{"source", "address", "member"}, false
	compile := func(key, pattern string) *regexp.Regexp {
		match, err := compilePattern(pattern)
		if pattern == "" {
			err = errors.New(`a pattern is required, such as "plant/{machine}#/{signal}"; "**" matches everything`)
		} else if topicFilter.MatchString(pattern) {
			err = errors.New(`MQTT's wildcards would match nothing here; write * for + and ** for #`)
		}
		if err != nil {
			l.options.Errorf(key, "%v", err)
			broken = true
			return nil
		}
		names = append(names, slices.DeleteFunc(slices.Clone(match.SubexpNames()), func(name string) bool { return name == "" })...)
		return match
	}
	r.match = compile(key+".match", s.Match)
	for _, property := range slices.Sorted(maps.Keys(s.When)) {
		r.when = append(r.when, condition{property, compile(key+".when."+property, s.When[property])})
		if !slices.Contains(l.ruleProperties, property) {
			l.ruleProperties = append(l.ruleProperties, property)
		}
	}
	if broken {
		names = nil // Any placeholder may have been meant.
	}
	for _, heading := range slices.Sorted(maps.Keys(s.Set)) {
		c, err := l.ruleCell(heading, strings.TrimSpace(s.Set[heading]), names)
		if err != nil {
			l.options.Errorf(key+".set."+heading, "%v", err)
		} else if c.text != "" {
			c.from = FromRule
			r.set = append(r.set, c)
		}
	}
	// What has no placeholder is checked now, and not again for each row.
	fixed := slices.DeleteFunc(slices.Clone(r.set), func(c cell) bool { return strings.ContainsAny(c.text, "{}") })
	l.specify(fixed, nil, func(wrong column, err error) {
		l.options.Errorf(key+".set."+columnNames[wrong], "%v", err)
		r.set = slices.DeleteFunc(r.set, func(c cell) bool { return c.column == wrong })
	})
	if !broken {
		l.rules = append(l.rules, r)
	}
}

func (l *loader) ruleCell(heading, text string, names []string) (cell, error) {
	c, name := findColumn(heading)
	switch {
	case c < 0:
		return cell{}, fmt.Errorf("unknown column%s", suggest.Hint(heading, columnNames[colName:]))
	case c < colName:
		return cell{}, errors.New("this says which tag is meant, so a rule cannot set it")
	case c == colTemplate:
		return cell{column: c, text: text}, l.loadTemplate(text)
	case c == columnCount:
		l.ownColumns[name] = true
	}
	for _, token := range braces.FindAllString(text, -1) {
		name := strings.TrimSuffix(strings.Trim(token, "{}"), "...")
		if token != "{{" && token != "}}" && token[0] != '*' && names != nil && !slices.Contains(names, name) {
			return cell{}, fmt.Errorf("%s is not in the rule's pattern%s", token, suggest.Hint(name, names))
		}
	}
	written, _ := headedCell(heading, text)
	return l.recognise(written)
}

// apply returns the cells that the rule gives a tag, if it matches.
func (r *rule) apply(id *identity) (cells, bool) {
	if r.source != "" && r.source != id.source {
		return nil, false
	}
	matched := id.address
	if !r.match.MatchString(matched) {
		if matched = id.deviceName; matched == "" || !r.match.MatchString(matched) {
			return nil, false
		}
	}
	values := map[string]string{"source": id.source, "address": id.address, "member": id.member}
	capture(values, r.match, matched)
	for _, c := range r.when {
		i := slices.IndexFunc(id.properties, func(p tag.Property) bool { return p.Name == c.property })
		if i < 0 || !capture(values, c.match, id.properties[i].Value) {
			return nil, false
		}
	}
	filled := slices.Clone(r.set)
	for i, c := range filled {
		if c.column == colName && id.member != "" && !strings.Contains(c.text, "{member}") {
			c.text += "/{member}"
		}
		filled[i].text = fill(c, values)
	}
	return filled, true
}

func capture(values map[string]string, pattern *regexp.Regexp, text string) bool {
	groups := pattern.FindStringSubmatch(text)
	for i := 1; i < len(groups); i++ {
		values[pattern.SubexpNames()[i]] = groups[i]
	}
	return groups != nil
}

// fill replaces a cell's placeholders. What a device sent stays text: it never
// makes an IRI of a cell, and is escaped within one.
func fill(c cell, values map[string]string) string {
	if c.column == colTemplate || !strings.ContainsAny(c.text, "{}") {
		return c.text
	}
	return braces.ReplaceAllStringFunc(c.text, func(token string) string {
		switch {
		case token == "{{" || token == "}}":
			return token[:1]
		case token[0] == '*':
			return token
		}
		value := values[strings.TrimSuffix(strings.Trim(token, "{}"), "...")]
		if c.isIRI {
			return message.EscapePath(value)
		}
		return value
	})
}
