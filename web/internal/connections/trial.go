package connections

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/probe"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/web/internal/api"
)

// testTimeout is a little over the connectors' own waits, whose errors say more.
const testTimeout = 12 * time.Second

// The states of a step.
const (
	passed  = "passed"
	failed  = "failed"
	skipped = "skipped" // it does not apply
	untried = "untried" // an earlier one failed
)

// Step is a stage of a test.
type Step struct {
	// Name is "network", "certificate", "login", "first value" or, for a sink, "destination".
	Name string `json:"name"`
	// State is "passed", "failed", "skipped" or "untried".
	State  string `json:"state"`
	Text   string `json:"text,omitempty"`
	Remedy string `json:"remedy,omitempty"`
	// Certificate is the one that the gateway or the server does not trust.
	Certificate *Certificate `json:"certificate,omitempty"`
}

// Trial is the result of a test. With Problems, nothing was tried.
type Trial struct {
	OK       bool              `json:"ok"`
	Problems []api.Problem     `json:"problems"`
	Steps    []Step            `json:"steps"`
	Warnings map[string]string `json:"warnings,omitempty"`
}

const destination = "destination"

func (s side) test(r *api.Request, in Unsaved) (Trial, error) {
	trial := Trial{Steps: []Step{}}
	d, err := s.alone(in, s.key == sources)
	var plan *pipeline.Plan
	if err == nil {
		plan, err = planOf(d)
	}
	if trial.Problems = api.ProblemsOf(err, s.key, in.Name); len(trial.Problems) > 0 {
		return trial, nil
	} else if err != nil {
		return trial, err
	}
	ctx, end, err := s.begin(r, 2*testTimeout)
	if err != nil {
		return trial, err
	}
	defer end()

	var result probe.Result
	source := plan.Source(in.Name)
	if browser, ok := source.(southbound.Browser); ok && !hasTags(plan, in.Name) {
		result = probe.Peek(ctx, browser, testTimeout)
	} else if source != nil {
		result = probe.Source(ctx, source, testTimeout)
	} else {
		result = probe.Sink(ctx, plan.Sink(in.Name), testTimeout)
	}
	settings, _ := entriesOf(d, s.key)[in.Name].(map[string]any)
	trial.OK, trial.Warnings, trial.Steps = result.Err == nil, result.Warnings, s.steps(settings, result, source)
	scrub := d.Scrubber()
	for i, step := range trial.Steps {
		trial.Steps[i].Text, trial.Steps[i].Remedy = scrub(step.Text), scrub(step.Remedy)
	}
	for subject, text := range trial.Warnings {
		trial.Warnings[subject] = scrub(text)
	}
	return trial, nil
}

func hasTags(plan *pipeline.Plan, source string) bool {
	return len(plan.Mapping.Requests(source)) > 0 || plan.Config.Sources[source].Options.Has("browse")
}

// steps spreads a result over the steps that a type has.
func (s side) steps(settings map[string]any, result probe.Result, source southbound.Source) (steps []Step) {
	last := string(southbound.StepFirstValue)
	if s.key == sinks {
		last = destination
	}
	end := Step{Name: last, State: passed, Text: result.Found}
	if fault, ok := errors.AsType[*southbound.Fault](result.Err); ok {
		end = Step{Name: string(fault.Step), State: failed, Text: fault.Err.Error(), Remedy: fault.Remedy, Certificate: blamed(source, fault)}
		if s.key == sinks && fault.Step == southbound.StepLogin {
			end.Name = destination
		}
	} else if result.Err != nil {
		end.State, end.Text = failed, result.Err.Error()
	} else if result.Found == "" {
		end.State, end.Text = skipped, "the device answers, and there is no tag to read yet"
	}

	kind, _ := settings["type"].(string)
	names := append(slices.Clip(readForms().of(s.key)[kind].Steps), last)
	at := slices.Index(names, end.Name)
	if at < 0 {
		return []Step{end}
	}
	for i, name := range names {
		switch {
		case i == at:
			steps = append(steps, end)
		case i > at || result.Offline:
			steps = append(steps, Step{Name: name, State: untried})
		case name == string(southbound.StepCertificate) && !asksForCertificate(settings):
			steps = append(steps, Step{Name: name, State: skipped, Text: "these settings ask for no encryption"})
		default:
			steps = append(steps, Step{Name: name, State: passed})
		}
	}
	return steps
}

func asksForCertificate(settings map[string]any) bool {
	text := func(key string) string { s, _ := settings[key].(string); return strings.ToLower(s) }
	if servers, ok := settings["url"].([]any); ok && len(servers) > 0 {
		return asksForCertificate(map[string]any{"url": servers[0], "tls": settings["tls"]})
	}
	scheme, _, _ := strings.Cut(cmp.Or(text("url"), text("endpoint")), "://")
	plain := slices.Contains([]string{"mqtt", "ws", "nats", "amqp", "http"}, scheme) && settings["tls"] == nil
	return !plain && text("security") != "none"
}
