package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/taglift/taglift/internal/daemon"
	"github.com/taglift/taglift/web"
)

type runCommand struct{ configFlag }

func (c *runCommand) Run(e *env) error {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)
	// A reader of standard output that goes away is one sink's failure.
	signal.Ignore(syscall.SIGPIPE)

	server := web.NewServer(e.log)
	loader, plan, err := c.load(e, server.Log(), false)
	if err != nil {
		return err
	}
	return daemon.Run(e.ctx, server, loader, plan, reload)
}
