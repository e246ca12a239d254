package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/control"
	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/pipeline"
)

// maxProblemsShown keeps a plant-wide fault from filling the screen.
const maxProblemsShown = 20

type statusCommand struct {
	configFlag
	JSON bool `help:"Print everything as JSON."`
}

func (c *statusCommand) Run(e *env) error {
	if _, tier, err := c.tier(e, e.quiet); err != nil {
		return err
	} else if tier != nil {
		return c.showTier(e, tier)
	}
	return c.withGateway(e, func(client *control.Client) error {
		s, err := client.Status(e.ctx)
		if err != nil {
			return err
		}
		if c.JSON {
			return printJSON(e.stdout, s)
		}
		v := statusView{s, e.stdout}
		v.printStore()
		v.printFleet()
		v.printSources()
		v.printStreams()
		v.printSinks()
		printProblems(v.w, v.Problems())
		return nil
	})
}

type statusView struct {
	pipeline.Status
	w io.Writer
}

// hasRates reports whether the gateway has run long enough to extrapolate from.
func (v *statusView) hasRates() bool {
	return !v.Started.IsZero() && time.Since(v.Started) >= 10*time.Second
}

// perDay extrapolates a count since the start.
func (v *statusView) perDay(bytes uint64) string {
	if !v.hasRates() {
		return "-"
	}
	return quantity.Size(int64(float64(bytes) * 24 / time.Since(v.Started).Hours()))
}

func (v *statusView) printStore() {
	s := v.Store
	if v.Started.IsZero() {
		fmt.Fprintf(v.w, "Site %s: the gateway is not running.\n", v.Site)
	} else {
		fmt.Fprintf(v.w, "Site %s: running for %s.\n", v.Site, span(time.Since(v.Started)))
	}
	fmt.Fprintf(v.w, "Store: %s of %s used, %s. Room for %s more of backlog",
		quantity.Size(s.Size), quantity.Size(s.MaxSize), count(s.DeadLetters, "dead letter"), quantity.Size(s.Room))
	if v.hasRates() && s.BytesWritten > 0 {
		hours := float64(s.Room) / float64(s.BytesWritten) * time.Since(v.Started).Hours()
		fmt.Fprintf(v.w, ": %.1f hours at %s written a day", hours, v.perDay(s.BytesWritten))
	}
	fmt.Fprintln(v.w, ".")
}

func (v *statusView) printSources() {
	if len(v.Sources) == 0 {
		return
	}
	fmt.Fprintln(v.w)
	t := newTable(v.w, "SOURCE", "TYPE", "STATE", "FOR", "TAGS", "READINGS", "COPIES", "GAPS", "DEAD", "CLOCK")
	for _, name := range sortedKeys(v.Sources) {
		s, clock := v.Sources[name], "-"
		if offset, ok := s.WorstClockOffset(); ok {
			clock = span(offset)
		}
		condition := state(s.Up, false)
		if s.Up && len(s.Warnings) > 0 {
			condition = "degraded"
		}
		t.row(name, s.Type, condition, span(time.Since(s.Since)), s.Lifted.Tags, s.Lifted.Readings, s.Lifted.Duplicates, s.Gaps, s.DeadLetters, clock)
	}
	_ = t.flush()
}

func (v *statusView) printStreams() {
	fmt.Fprintln(v.w)
	t := newTable(v.w, "STREAM", "STORED", "KEPT", "LATE")
	for _, name := range sortedKeys(v.Streams) {
		if s := v.Streams[name]; s.Derived {
			t.row(name, s.End, s.End-s.First, s.Late)
		} else {
			t.row(name, s.End, s.End-s.First, "-")
		}
	}
	_ = t.flush()
}

func (v *statusView) printSinks() {
	if len(v.Sinks) == 0 {
		return
	}
	fmt.Fprintln(v.w)
	t := newTable(v.w, "SINK", "TYPE", "STATE", "OLDEST", "SENT A DAY", "STREAM", "WAITING", "DELIVERED", "DEAD", "DROPPED", "SKIPPED", "DAMAGED")
	for _, name := range sortedKeys(v.Sinks) {
		s := v.Sinks[name]
		about := []any{name, s.Type, state(s.Up, s.Paused), "-", v.perDay(s.Bytes)}
		if v.Started.IsZero() {
			about[2] = "-"
		}
		if !s.Oldest.IsZero() {
			about[3] = span(time.Since(s.Oldest))
		}
		for _, stream := range sortedKeys(s.Streams) {
			b := s.Streams[stream]
			t.row(append(about, stream, b.Waiting, b.Delivered, b.DeadLettered, b.Dropped, b.Skipped, b.Damaged)...)
			about = []any{"", "", "", "", ""}
		}
	}
	_ = t.flush()
}

func printProblems[P any](w io.Writer, problems []P) {
	if len(problems) > 0 {
		fmt.Fprintln(w, "\nProblems:")
	}
	for _, problem := range problems[:min(len(problems), maxProblemsShown)] {
		indent := "- "
		for line := range strings.SplitSeq(fmt.Sprint(problem), "\n") {
			fmt.Fprintln(w, indent+plain(line))
			indent = "  "
		}
	}
	if more := len(problems) - maxProblemsShown; more > 0 {
		fmt.Fprintf(w, "- and %d more, which --json shows\n", more)
	}
}

func state(up, paused bool) string {
	switch {
	case paused:
		return "paused"
	case up:
		return "up"
	}
	return "down"
}
