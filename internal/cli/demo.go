package cli

import (
	"context"
	"os/signal"
	"syscall"
	"time"

	"github.com/taglift/taglift/internal/demo"
)

type demoCommand struct {
	Dir string        `default:"demo" help:"Where the configuration and the stores are left."`
	For time.Duration `placeholder:"DURATION" help:"Stop after this long."`
	Raw bool          `help:"Print every message as RDF, instead of a line for each tag now and then."`

	PlantOnly bool `help:"Run the plant and the brokers without a gateway, to set one up yourself."`
	AnyPorts  bool `help:"In a new folder, choose free ports instead of the usual ones."`
}

func (c *demoCommand) Run(e *env) error {
	ctx, stop := signal.NotifyContext(e.ctx, syscall.SIGHUP)
	defer stop()
	if c.For > 0 {
		ctx, stop = context.WithTimeout(ctx, c.For)
		defer stop()
	}
	return demo.Run(ctx, demo.Options{Dir: c.Dir, Raw: c.Raw, PlantOnly: c.PlantOnly, AnyPorts: c.AnyPorts, Out: e.stdout, Log: e.quiet, Connectors: e.connectors})
}
