package correlate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/stream/internal/formula"
	"github.com/taglift/taglift/stream/internal/window"
)

const (
	maxSteps = 16
	maxTimes = 1000
	// These are for the partial matches of one key.
	defaultPartials, maxPartials = 100, 10_000
)

// Pattern is the keys under pattern.
type Pattern struct {
	Type       string        `yaml:"type"`
	Steps      []string      `yaml:"steps"`
	When       string        `yaml:"when"`
	After      string        `yaml:"after"`
	Unless     string        `yaml:"unless"`
	Until      string        `yaml:"until"`
	Times      int           `yaml:"times"`
	Within     time.Duration `yaml:"within"`
	For        time.Duration `yaml:"for"`
	Trigger    string        `yaml:"trigger"`
	MaxPartial int           `yaml:"max_partial"`

	// conditions are the steps, or else when; and then any other.
	conditions []*formula.Formula
}

// keysOf returns the keys that each type takes.
func keysOf() map[string][]string {
	return map[string][]string{
		"sequence":   {"steps", "within", "unless", "trigger", "max_partial"},
		"absence":    {"when", "within", "after", "trigger", "max_partial"},
		"repetition": {"when", "within", "times", "unless", "trigger"},
		"graph":      {"steps", "within", "unless", "max_partial"},
		"held":       {"when", "for", "until"},
	}
}

// Parse checks the pattern, which stands under the key pattern. compile reports
// its own errors. The steps of a graph pattern are left to the package graphs.
func (p *Pattern) Parse(options window.Options, compile func(key, text string) *formula.Formula) {
	fail := func(key, format string, args ...any) { options.Errorf("pattern."+key, format, args...) }
	takes, known := keysOf()[p.Type]
	if types := []string{"sequence", "absence", "repetition", "held", "graph"}; p.Type == "" {
		fail("type", "is required%s", suggest.Hint("", types))
		return
	} else if !known {
		fail("type", "unknown type %q%s", p.Type, suggest.Hint(p.Type, types))
		return
	}
	for _, key := range []string{"steps", "when", "after", "unless", "until", "times", "within", "for", "trigger", "max_partial"} {
		if options.Has("pattern."+key) && !slices.Contains(takes, key) {
			fail(key, "does not apply to the type %s, which takes %s", p.Type, strings.Join(takes, ", "))
		}
	}
	switch p.Type {
	case "graph":
		if len(p.Steps) < 2 || len(p.Steps) > maxSteps {
			fail("steps", "must be 2 to %d graph patterns or files, as in [opened.rq, cooled.rq]", maxSteps)
		}
	case "sequence":
		if len(p.Steps) < 2 || len(p.Steps) > maxSteps {
			fail("steps", "must be 2 to %d conditions, as in [door_open, temp < 150]", maxSteps)
		}
		for i, step := range p.Steps {
			p.conditions = append(p.conditions, compile(fmt.Sprint("pattern.steps.", i), step))
		}
	default:
		p.conditions = append(p.conditions, compile("pattern.when", p.When))
	}
	for key, text := range map[string]string{"after": p.After, "unless": p.Unless, "until": p.Until} {
		if text != "" && p.Type != "graph" && slices.Contains(takes, key) { // No type takes two of these.
			p.conditions = append(p.conditions, compile("pattern."+key, text))
		}
	}
	if p.Type != "held" && (p.Within < time.Millisecond || p.Within > window.MaxDuration) {
		fail("within", "must be a duration from 1ms to 366d")
	}
	if p.For > window.MaxDuration {
		fail("for", "must be at most 366d")
	}
	if p.Type == "repetition" && (p.Times < 1 || p.Times > maxTimes) {
		fail("times", "must be from 1 to %d", maxTimes)
	}
	if p.Trigger = cmp.Or(p.Trigger, "change"); p.Trigger != "change" && p.Trigger != "reading" {
		fail("trigger", "unknown value %q%s", p.Trigger, suggest.Hint(p.Trigger, []string{"change", "reading"}))
	}
	if !options.Has("pattern.max_partial") {
		if p.MaxPartial = max(defaultPartials, p.Times); p.Type == "graph" {
			p.MaxPartial *= 10 // Its one key is the whole site.
		}
	} else if p.MaxPartial < 1 || p.MaxPartial > maxPartials {
		fail("max_partial", "must be from 1 to %d", maxPartials)
	}
}
