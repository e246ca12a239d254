package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

type checkCommand struct {
	configFlag
	Connect bool          `help:"Also try each source up to its first value, and each broker up to its login."`
	Timeout time.Duration `default:"20s" help:"How long each may take, with --connect."`
}

func (c *checkCommand) Run(e *env) error {
	loader, plan, err := c.load(e, e.quiet, true)
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings {
		fmt.Fprintln(e.stderr, warning)
	}
	rows, rules := plan.Mapping.Size()
	fmt.Fprintf(e.stdout, "%s is valid: %s, %s, %s, %s, %s\n", loader.Path, count(len(plan.Config.Sources), "source"),
		count(rows, "tag"), count(rules, "rule"), count(len(plan.Config.Streams), "derived stream"), count(len(plan.Config.Sinks), "sink"))
	if c.Connect {
		return c.connect(e, plan)
	}
	return nil
}

// trial is the result of trying one connection.
type trial struct {
	name     string
	success  string
	err      error
	warnings map[string]string
}

func (c *checkCommand) connect(e *env, plan *pipeline.Plan) (failure error) {
	ctx, cancel := context.WithTimeout(e.ctx, c.Timeout)
	defer cancel()
	var trials []*trial
	var wg sync.WaitGroup
	for _, name := range sortedKeys(plan.Config.Sources) {
		t := &trial{name: "source " + name}
		trials = append(trials, t)
		wg.Go(func() { t.source(ctx, plan.Source(name), c.Timeout) })
	}
	for _, name := range sortedKeys(plan.Config.Sinks) {
		// To open these would be to write to what a running gateway is writing to.
		if kind := plan.Config.Sinks[name].Type; kind != "file" && kind != "stdout" {
			t := &trial{name: "sink " + name}
			trials = append(trials, t)
			wg.Go(func() { t.sink(ctx, plan.Sink(name)) })
		}
	}
	wg.Wait()
	for _, t := range trials {
		if fmt.Fprint(e.stdout, t); t.err != nil {
			failure = errSaid
		}
	}
	return failure
}

func (t *trial) source(ctx context.Context, source southbound.Source, timeout time.Duration) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	var first *tag.Reading
	l := listener{heard: func(r tag.Reading) {
		if first == nil && r.Quality != tag.Bad && r.Value.Kind() != tag.KindNone {
			first = &r
			// The rest of the first round may yet show a missing tag.
			time.AfterFunc(500*time.Millisecond, done)
		}
	}}
	status, err := l.listen(ctx, source)
	switch t.warnings, t.err = status.Warnings, err; {
	case first != nil:
		t.success, t.err = fmt.Sprintf("%s = %.60s", plain(strings.TrimSpace(first.Address+" "+first.Member)), plain(first.Value.String())), nil
	case err != nil:
	case l.rejected != nil:
		t.err = &southbound.Fault{Step: southbound.StepFirstValue, Err: l.rejected, Remedy: "check the source's payload options against what the device sends"}
	case status.Up:
		t.err = &southbound.Fault{
			Step: southbound.StepFirstValue, Err: fmt.Errorf("connected, but no good value came within %v", timeout),
			Remedy: "check that the device is sending, and that the topics or addresses are right; --timeout waits longer",
		}
	default:
		t.err = &southbound.Fault{
			Step: southbound.StepNetwork, Err: fmt.Errorf("no answer within %v", timeout),
			Remedy: "check the address and port, the cabling, and any firewall between",
		}
	}
}

func (t *trial) sink(ctx context.Context, sink northbound.Sink) {
	if _, t.err = sink.Open(ctx); t.err == nil {
		t.success = "connected and logged in"
		sink.Close()
	}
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
		fmt.Fprintf(&b, "%s: ok: %s\n", t.name, t.success)
	}
	for _, subject := range sortedKeys(t.warnings) {
		fmt.Fprintf(&b, "  warning: %s: %s\n", plain(subject), plain(t.warnings[subject]))
	}
	return b.String()
}
