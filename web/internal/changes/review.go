package changes

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/traffic"
	"github.com/taglift/taglift/web/internal/workspace"
)

const maxProblems = 100

// Review is what applying the draft would do.
type Review struct {
	Revision string `json:"revision"`
	// Problems and Conflicts keep it from being applied. While there are
	// problems, its effects and traffic are not known.
	Problems  []Problem `json:"problems,omitempty"`
	Conflicts []string  `json:"conflicts,omitempty"`
	Warnings  []Problem `json:"warnings,omitempty"`
	// Restart names the settings that would be saved, and wait for a restart.
	Restart []string          `json:"restart,omitempty"`
	Effects []pipeline.Effect `json:"effects,omitempty"`
	Before  Size              `json:"before"`
	After   Size              `json:"after"`
	// Files are the draft's changes to what is on disk. Unloaded are the edits
	// that were made there, and would take effect too.
	Files    []FileDiff         `json:"files"`
	Unloaded []FileDiff         `json:"unloaded,omitempty"`
	Traffic  []traffic.Estimate `json:"traffic,omitempty"`
}

// Size counts a mapping's rows and rules.
type Size struct {
	Tags  int `json:"tags"`
	Rules int `json:"rules"`
}

// Problem is an error or a warning, and its place if it has one.
type Problem struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

func (s *service) review(*api.Request, api.None) (Review, error) {
	d, running := s.Workspace.Draft(), s.observe()
	out := Review{Revision: d.Revision(), Conflicts: d.Conflicts(), Restart: s.fixed.changedIn(d), Files: []FileDiff{}, Unloaded: s.unloadedDiffs()}
	for _, c := range d.Changes() {
		if c.Opaque {
			out.Files = append(out.Files, FileDiff{Name: c.Name, Lines: []DiffLine{}, Hidden: true})
		} else {
			out.Files = append(out.Files, diffFile(d.Main(), c.Name, c.OnDisk, c.Content))
		}
	}
	out.Before.Tags, out.Before.Rules = running.Mapping.Size()
	plan, err := d.Plan()
	if err != nil {
		out.Problems = s.problems(strings.Split(err.Error(), "\n"))
		return out, nil
	}
	out.After.Tags, out.After.Rules = plan.Mapping.Size()
	out.Effects = s.Gateway.Effects(plan)
	out.Warnings = append(s.cautions(running, plan), s.problems(plan.Warnings)...)
	out.Traffic = traffic.Sampler{Gateway: s.Gateway, Plan: plan, Every: s.intervals(d, plan)}.Estimates()
	return out, nil
}

func (s *service) unloadedDiffs() []FileDiff {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions, _ := s.history.Versions()
	if len(versions) == 0 || !s.unloaded() {
		return nil
	}
	running, _ := s.history.Texts(versions[0].Number)
	onDisk, _ := s.disk.Texts() // The problems say what cannot be read.
	return diffAll(s.disk.Main(), running, onDisk)
}

var placed = regexp.MustCompile(`^(.+?)(?::(\d+))?: (?:warning: )?(.*)$`)

// problems reads lines of the form "FILE:LINE: cause".
func (s *service) problems(lines []string) (all []Problem) {
	for _, line := range lines[:min(len(lines), maxProblems)] {
		p := Problem{Text: line}
		if m := placed.FindStringSubmatch(line); m != nil {
			p.File, p.Text = strings.TrimPrefix(m[1], filepath.Dir(s.Loader.Path)+string(filepath.Separator)), m[3]
			p.Line, _ = strconv.Atoi(m[2]) // It may have none.
		}
		all = append(all, p)
	}
	if len(lines) > maxProblems {
		all = append(all, Problem{Text: fmt.Sprintf("and %d more", len(lines)-maxProblems)})
	}
	return all
}

// cautions are about changes that are valid, and have consequences.
func (s *service) cautions(running, plan *pipeline.Plan) (all []Problem) {
	add := func(format string, args ...any) { all = append(all, Problem{Text: fmt.Sprintf(format, args...)}) }
	was, will, status := running.Config, plan.Config, s.Gateway.Status()
	if was.Site.Base != will.Site.Base {
		add("The site's base changes, so to whoever receives the data, every tag and asset gets a new name.")
	}
	if was.Store.WhenFull != will.Store.WhenFull && will.Store.WhenFull == "drop_oldest" {
		add("When the store is full, the oldest messages will be dropped, even those that are not yet delivered.")
	}
	for _, name := range slices.Sorted(maps.Keys(status.Sinks)) {
		_, stays := will.Sinks[name]
		for _, successor := range will.Sinks {
			stays = stays || successor.RenamedFrom == name
		}
		var waiting uint64
		for _, books := range status.Sinks[name].Streams {
			waiting += books.Waiting
		}
		if hold := was.Sinks[name].Hold; !stays && waiting > 0 && !status.Sinks[name].Up && (hold == nil || *hold) {
			add("The sink %s still has %d messages waiting. They stay in the store until you have the gateway forget them.", name, waiting)
		}
	}
	return all
}

// intervals returns how often each source reads the tags of the table, if it does.
func (s *service) intervals(d *workspace.Draft, plan *pipeline.Plan) map[string]time.Duration {
	all := map[string]time.Duration{}
	for name, source := range plan.Config.Sources {
		if slices.ContainsFunc(s.Loader.Connectors.Sources, func(c southbound.Connector) bool { return c.Type == source.Type && !c.Listens }) {
			value, _ := d.Get("sources", name, "every")
			every, _ := quantity.ParseDuration(fmt.Sprint(value))
			all[name] = cmp.Or(max(every, 0), time.Second)
		}
	}
	return all
}
