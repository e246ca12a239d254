// Package consume is what the sources share that read from a log or a queue:
// the keys that say where to start, and the loop that commits their progress
// once it is on disk.
package consume

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
)

// The values of the key `mode`.
const (
	Live   = "live"   // the position is forgotten when the source stops
	Resume = "resume" // it outlives a restart
	Group  = "group"  // it is shared with the other members, as are the messages
)

// Options are the keys that all these sources have. Embed them in its own.
type Options struct {
	payload.Options
	Mode  string `yaml:"mode"`
	Start string `yaml:"start"`
}

// GroupOptions are the keys of a source whose broker can share a stream out.
type GroupOptions struct {
	Group string `yaml:"group"`
	// Takeover is how long a member may be silent before another gets what it held.
	Takeover time.Duration `yaml:"takeover"`
}

// Start is where a source begins that has no position yet. At most one field
// is set, and the zero value is the earliest message.
type Start struct {
	Latest bool
	Offset string // in the broker's own form
	Time   time.Time
}

// Plan is the options once they are checked.
type Plan struct {
	Mode  string
	Start Start
	// Member names this source of this site. Name is that under which the broker
	// keeps the position: the group's, or else Member.
	Member, Name string
	Takeover     time.Duration
	Reader       *payload.Reader
}

// Offsets describes a broker's offsets. The zero value is for one that has none.
type Offsets struct{ Pattern, Example string }

// Plan checks the options and the tags, and reports all that is wrong through
// setup. group is nil for a broker that has no groups.
func (o Options) Plan(setup southbound.Setup, group *GroupOptions, offsets Offsets) Plan {
	report := setup.Options
	p := Plan{Member: memberName(setup), Reader: o.Reader(setup), Takeover: 10 * time.Second}
	modes, usual := []string{Live, Resume}, Resume
	if setup.Dir == "" && !setup.Probe {
		usual = Live
	}
	if group != nil {
		if modes = append(modes, Group); group.Group != "" {
			usual = Group
		}
	}
	switch p.Mode = cmp.Or(o.Mode, usual); {
	case !slices.Contains(modes, p.Mode):
		report.Errorf("mode", "%q is not one of %s%s", o.Mode, strings.Join(modes, ", "), suggest.Hint(o.Mode, modes))
	case p.Mode == Resume && usual == Live:
		report.Errorf("mode", "a pipe has no name to resume under; where the broker has groups, give it a group")
	}
	if p.Name = p.Member; group != nil {
		group.check(&p, report)
	}
	p.Start = parseStart(o.Start, p.Mode, offsets, report)
	if setup.Probe {
		p.Mode, p.Start = Live, Start{Latest: true}
	}
	for _, t := range setup.Tags {
		p.Reader.CheckTag(t)
	}
	return p
}

func (g *GroupOptions) check(p *Plan, report southbound.Options) {
	switch {
	case p.Mode != Group && g.Group != "":
		report.Errorf("group", "has no effect with mode %s", p.Mode)
	case p.Mode != Group:
	case g.Group == "":
		report.Errorf("group", "is required with mode group")
	case !regexp.MustCompile(`^[\w-]{1,200}$`).MatchString(g.Group):
		report.Errorf("group", "must be 1 to 200 letters, digits, hyphens and underscores")
	default:
		p.Name = g.Group
	}
	if report.Has("takeover") {
		if p.Takeover = g.Takeover; g.Takeover < time.Second || g.Takeover > 30*time.Minute {
			report.Errorf("takeover", "must be from 1s to 30m")
		}
	}
}

func parseStart(text, mode string, offsets Offsets, report southbound.Options) Start {
	at, err := time.Parse(time.RFC3339Nano, text)
	switch {
	case text == "":
		return Start{Latest: mode == Live}
	case text == "earliest", text == "latest":
		return Start{Latest: text == "latest"}
	case err == nil && at.Unix() > 0:
		return Start{Time: at}
	case offsets.Pattern != "" && regexp.MustCompile(`^(?:`+offsets.Pattern+`)$`).MatchString(text):
		return Start{Offset: text}
	}
	known := "earliest, latest"
	if offsets.Pattern != "" {
		known += ", an offset such as " + offsets.Example
	}
	report.Errorf("start", "%q is not %s or a time such as 2026-01-01T00:00:00Z", text, known)
	return Start{}
}

// memberName gives no two sources the same name, in letters that every broker takes.
func memberName(setup southbound.Setup) string {
	odd := regexp.MustCompile(`[^A-Za-z0-9]`)
	escape := func(name string) string {
		return odd.ReplaceAllStringFunc(name, func(c string) string { return fmt.Sprintf("_%x", c) })
	}
	return "taglift-" + escape(setup.Site) + "-" + escape(setup.Name)
}
