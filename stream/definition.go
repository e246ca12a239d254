// Package stream derives readings from the readings of other streams.
//
// An operator is deterministic in the messages and ticks that it is given, and
// never reads a clock, so a backlog or a replay gives the same results as live
// data. The pipeline feeds it, and lifts and stores what it yields.
package stream

import (
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/internal/suggest"
)

const defaultLateness = 5 * time.Second

// Definition is what a derived stream computes.
type Definition struct {
	Window    Window   `yaml:"window"`
	Aggregate []string `yaml:"aggregate"`
}

// Window says how readings are grouped in time.
type Window struct {
	Type string        `yaml:"type"`
	Size time.Duration `yaml:"size"`
	// Lateness is how long a window stays open after its end.
	Lateness time.Duration `yaml:"lateness"`
}

// Options is a stream's part of the configuration file; see config.Section.
type Options interface {
	Decode(into any)
	Has(key string) bool
	Errorf(key, format string, args ...any)
}

// Define reads a definition, and reports what is wrong with it to options.
func Define(options Options) Definition {
	d := Definition{Window: Window{Type: "tumbling", Lateness: defaultLateness}}
	options.Decode(&d)
	const year = 366 * 24 * time.Hour
	switch w := d.Window; {
	case !options.Has("window"):
		options.Errorf("window", "is required, as in {type: tumbling, size: 1m}")
	case w.Type != "tumbling":
		options.Errorf("window.type", "unknown type %q%s", w.Type, suggest.Hint(w.Type, []string{"tumbling"}))
	case w.Size < time.Millisecond || w.Size > year:
		options.Errorf("window.size", "must be a duration from 1ms to 366d")
	}
	if d.Window.Lateness > year {
		options.Errorf("window.lateness", "must be at most 366d")
	}
	if len(d.Aggregate) == 0 {
		options.Errorf("aggregate", "is required, as in [avg, min, max, count]")
	}
	for i, name := range d.Aggregate {
		if key := fmt.Sprint("aggregate.", i); !slices.Contains(functions(), name) {
			options.Errorf(key, "unknown function %q%s", name, suggest.Hint(name, functions()))
		} else if slices.Index(d.Aggregate, name) < i {
			options.Errorf(key, "%s is given twice", name)
		}
	}
	return d
}
