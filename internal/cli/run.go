package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/taglift/taglift/internal/daemon"
)

type runCommand struct{ configFlag }

func (c *runCommand) Run(e *env) error {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)
	// A reader of standard output that goes away is one sink's failure.
	signal.Ignore(syscall.SIGPIPE)

	loader, plan, err := c.load(e, e.log, false)
	if err != nil {
		return err
	}
	return daemon.Run(e.ctx, loader, plan, reload)
}
