package cli

import (
	"errors"
	"fmt"

	"github.com/taglift/taglift/internal/control"
	"github.com/taglift/taglift/pipeline"
)

type reloadCommand struct{ configFlag }

func (c *reloadCommand) Run(e *env) error {
	client, err := c.dial(e)
	if errors.Is(err, pipeline.ErrNotRunning) {
		return fmt.Errorf("%w, or store.dir has been changed, which needs a restart", err)
	} else if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Reload(e.ctx); err != nil {
		return fmt.Errorf("the configuration is refused, and the old one runs on:\n%w", err)
	}
	fmt.Fprintln(e.stdout, "Reloaded.")
	return nil
}

type replayCommand struct {
	configFlag
	Sink   string `arg:"" help:"A sink of the configuration."`
	From   moment `xor:"from" required:"" placeholder:"TIME" help:"Start at what was received from this time on, or this long ago."`
	Offset uint64 `xor:"from" required:"" placeholder:"N" help:"Start at this offset, the number that ends a message's ID."`
	Stream string `help:"Replay only this stream."`
}

func (c *replayCommand) Run(e *env) error {
	return c.withGateway(e, func(client *control.Client) error {
		offsets, err := client.Replay(e.ctx, c.Sink, c.Stream, pipeline.Position{Time: c.From.Time, Offset: c.Offset})
		for _, stream := range sortedKeys(offsets) {
			fmt.Fprintf(e.stdout, "%s gets %s from offset %d.\n", c.Sink, stream, offsets[stream])
		}
		if err == nil {
			fmt.Fprintln(e.stderr, "A sink is only ever moved back. Messages keep their IDs, so JetStream drops those still in its duplicate window.")
		}
		return err
	})
}

type forgetCommand struct {
	configFlag
	Sink string `arg:"" help:"The name that the sink had."`
}

func (c *forgetCommand) Run(e *env) error {
	return c.withGateway(e, func(client *control.Client) error {
		orphans, err := client.Forget(e.ctx, c.Sink)
		for _, o := range orphans {
			fmt.Fprintf(e.stdout, "Gave up %s of %s that %s never got.\n", count(o.Waiting, "message"), o.Stream, o.Sink)
		}
		return err
	})
}
