package cli

import (
	"fmt"
	"os"

	"github.com/taglift/taglift/internal/appliance"
	"github.com/taglift/taglift/internal/box"
)

type updateCommand struct {
	Bundle    string `arg:"" optional:"" help:"The bundle, or - for standard input."`
	NoRestart bool   `help:"Leave it to the next start to try the update."`
}

func (c *updateCommand) Run(e *env) error {
	client := box.FromEnvironment()
	status, err := client.Status(e.ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(e.stdout, "Running %s from slot %s.\n", status.Version, status.Slot)
	if c.Bundle == "" {
		fmt.Fprintf(e.stdout, "Last update: %s.\n", appliance.DescribeUpdate(status.Update))
		return nil
	}
	bundle := os.Stdin
	if c.Bundle != "-" {
		if bundle, err = os.Open(c.Bundle); err != nil {
			return err
		}
		defer bundle.Close()
	}
	fmt.Fprintln(e.stdout, "Installing into the other slot. Collection goes on meanwhile.")
	if status, err = client.Install(e.ctx, bundle); err != nil {
		return err
	}
	fmt.Fprintf(e.stdout, "%s.\n", appliance.DescribeUpdate(status.Update))
	if c.NoRestart {
		return nil
	}
	fmt.Fprintln(e.stdout, "Restarting.")
	_, err = client.Restart(e.ctx)
	return err
}
