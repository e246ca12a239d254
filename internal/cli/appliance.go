package cli

import (
	"fmt"
	"os"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/taglift/taglift/internal/appliance"
)

// applianceCommands belong to the flashed image.
type applianceCommands struct {
	Update updateCommand `cmd:"" group:"Operating" help:"On the flashed image: install a signed update, or show how the last one went."`

	// These are called only by the image's own files.
	Appliance struct {
		Serve     applianceServeCommand `cmd:"" help:"Set the box up, and serve its settings and updates."`
		Console   consoleCommand        `cmd:"" help:"Show the box's menu."`
		BootState bootStateCommand      `cmd:"" help:"Answer RAUC about the slots."`
	} `cmd:"" hidden:""`
}

type applianceServeCommand struct{}

func (applianceServeCommand) Run(e *env) error {
	m, err := appliance.ThisMachine(e.log)
	if err != nil {
		return err
	}
	return m.Serve(e.ctx, func() {
		if _, err := systemd.SdNotify(true, systemd.SdNotifyReady); err != nil {
			e.log.Warn("cannot notify systemd", "error", err)
		}
	})
}

type consoleCommand struct{}

func (consoleCommand) Run(e *env) error {
	m, err := appliance.ThisMachine(e.log)
	if err == nil {
		m.Console(e.ctx, os.Stdin, e.stdout)
	}
	return err
}

type bootStateCommand struct {
	Call []string `arg:""`
}

func (c *bootStateCommand) Run(e *env) error {
	m, err := appliance.ThisMachine(e.log)
	if err != nil {
		return err
	}
	answer, err := m.BootState(c.Call)
	if answer != "" {
		fmt.Fprintln(e.stdout, answer)
	}
	return err
}
