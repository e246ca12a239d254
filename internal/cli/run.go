package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/taglift/taglift/internal/daemon"
	"github.com/taglift/taglift/internal/otlp"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web"
)

type runCommand struct {
	configFlag
	Profile string `placeholder:"DIR" help:"Write profiles of CPU time and memory there at the stop, for go tool pprof."`
}

func (c *runCommand) Run(e *env) error {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)
	// A reader of standard output that goes away is one sink's failure.
	signal.Ignore(syscall.SIGPIPE)

	c.recoverTrial(e)
	if c.Profile != "" {
		stop, err := startProfiles(c.Profile)
		if err != nil {
			return fmt.Errorf("--profile: %w", err)
		}
		// They are written before the gateway closes, while it holds its memory.
		interrupted := e.ctx
		var end context.CancelFunc
		e.ctx, end = context.WithCancel(context.Background())
		defer end()
		context.AfterFunc(interrupted, func() {
			defer end()
			if err := stop(); err != nil {
				e.log.Error("cannot write the profiles", "error", err)
			}
		})
	}
	if loader, tier, err := c.tier(e, e.log); err != nil {
		return err
	} else if tier != nil {
		daemon.RunWorker(e.ctx, loader, tier, reload)
		return nil
	}

	server := web.NewServer(e.log)
	exporter := otlp.New(os.Getenv, version(), server.Log())
	loader, plan, err := c.load(e, exporter.Trace(server.Log()), false)
	if err != nil {
		return err
	}
	daemon.SpareMemory()
	export := func(ctx context.Context, g *pipeline.Gateway) {
		if g != nil {
			exporter.Run(ctx, plan.Config.Site.ID, web.Metrics(g.Status))
		}
	}
	return daemon.Run(e.ctx, server, loader, plan, reload, daemon.Systemd(loader.Log), export, followFleet(loader))
}
