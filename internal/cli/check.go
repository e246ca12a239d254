package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/probe"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
)

type checkCommand struct {
	configFlag
	Connect bool          `help:"Also try each source up to its first value, and each broker up to its login."`
	Timeout time.Duration `default:"20s" help:"How long each may take, with --connect."`
}

func (c *checkCommand) Run(e *env) error {
	if loader, tier, err := c.tier(e, e.quiet); err != nil {
		return err
	} else if tier != nil {
		return c.checkTier(e, loader.Path, tier)
	}
	loader, plan, err := c.load(e, e.quiet, true)
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings {
		fmt.Fprintln(e.stderr, warning)
	}
	if err := cmp.Or(validate(e, plan), c.checkMembership(e)); err != nil {
		return err
	}
	rows, rules := plan.Mapping.Size()
	fmt.Fprintf(e.stdout, "%s is valid: %s, %s, %s, %s, %s\n", loader.Path, count(len(plan.Config.Sources), "source"),
		count(rows, "tag"), count(rules, "rule"), count(len(plan.Config.Streams), "derived stream"), count(len(plan.Config.Sinks), "sink"))
	if c.Connect {
		return c.connect(e, plan)
	}
	return nil
}

// validate says how samples of the tags fail the shapes, and fails for a violation.
func validate(e *env, plan *pipeline.Plan) (failure error) {
	faults, err := plan.Validate(e.ctx)
	for _, f := range faults {
		level, others := "warning: ", ""
		if !f.Warning {
			level, failure = "", errSaid
		}
		if f.Others > 0 {
			others = fmt.Sprintf(" (and the same for %s)", count(f.Others, "more tag"))
		}
		fmt.Fprintf(e.stderr, "%s:%d: %s%s: %s%s\n", plan.Mapping.Table(), f.Line, level, plain(f.Tag), plain(f.Message), others)
	}
	return cmp.Or(err, failure)
}

type shapesCommand struct {
	Template string `arg:"" default:"sosa" help:"sosa, sosa-qudt, saref or saref3."`
}

func (c *shapesCommand) Run(e *env) error {
	text, err := mapping.BuiltinShapes(c.Template)
	if err != nil {
		return usageError(err.Error())
	}
	_, err = fmt.Fprint(e.stdout, text)
	return err
}

// trial is the result of trying one connection.
type trial struct {
	name     string
	success  string
	err      error
	warnings map[string]string
}

func (c *checkCommand) connect(e *env, plan *pipeline.Plan) (failure error) {
	var trials []*trial
	var wg sync.WaitGroup
	for _, name := range sortedKeys(plan.Config.Sources) {
		t := &trial{name: "source " + name}
		trials = append(trials, t)
		wg.Go(func() {
			result := probe.Source(e.ctx, plan.Source(name), c.Timeout)
			t.success, t.err, t.warnings = result.Found, result.Err, result.Warnings
		})
	}
	for _, name := range sortedKeys(plan.Config.Sinks) {
		t := &trial{name: "sink " + name}
		trials = append(trials, t)
		wg.Go(func() {
			result := probe.Sink(e.ctx, plan.Sink(name), c.Timeout)
			t.success, t.err = result.Found, result.Err
		})
	}
	wg.Wait()
	for _, t := range trials {
		if fmt.Fprint(e.stdout, t); t.err != nil {
			failure = errSaid
		}
	}
	return failure
}

func (t *trial) String() string {
	var b strings.Builder
	if fault, ok := errors.AsType[*southbound.Fault](t.err); ok {
		fmt.Fprintf(&b, "%s: FAILED at %s: %s\n", t.name, fault.Step, plain(fault.Err.Error()))
		if fault.Remedy != "" {
			fmt.Fprintf(&b, "  remedy: %s\n", plain(fault.Remedy))
		}
	} else if t.err != nil {
		fmt.Fprintf(&b, "%s: FAILED: %s\n", t.name, plain(t.err.Error()))
	} else {
		fmt.Fprintf(&b, "%s: ok: %s\n", t.name, plain(t.success))
	}
	for _, subject := range sortedKeys(t.warnings) {
		fmt.Fprintf(&b, "  warning: %s: %s\n", plain(subject), plain(t.warnings[subject]))
	}
	return b.String()
}
