package taglift_test

import (
	"context"
	"os"
	"time"

	"github.com/taglift/taglift"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// clock is a source whose one tag is the time of day.
type clock struct {
	Every time.Duration `yaml:"every"`
}

func newClock(setup southbound.Setup) southbound.Source {
	c := &clock{Every: time.Second}
	if setup.Options.Decode(c); c.Every <= 0 {
		setup.Options.Errorf("every", "must be more than 0")
	}
	return c
}

func (c *clock) Run(ctx context.Context, out *southbound.Output) error {
	err := out.Up(ctx, false)
	for ticks := time.Tick(c.Every); err == nil; {
		select {
		case now := <-ticks:
			err = out.Emit(ctx, southbound.Event{Readings: []tag.Reading{{Address: "now", Value: tag.Time(now)}}})
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// This is the main function of a gateway that also has the source type "clock".
func ExampleMain() {
	os.Exit(taglift.Main(taglift.Connectors{
		Sources: []southbound.Connector{{Type: "clock", New: newClock}},
	}))
}
