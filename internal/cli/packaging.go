package cli

import (
	"github.com/alecthomas/kong"

	"github.com/taglift/taglift/internal/manual"
)

// packagingCommands describe the command line itself.
type packagingCommands struct {
	Completion completionCommand `cmd:"" group:"Installing" help:"Print the script that completes commands in a shell."`
	Man        manCommand        `cmd:"" group:"Installing" help:"Print the manual page, as roff."`
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run(e *env, parsed *kong.Context) error {
	return manual.Completion(e.stdout, parsed.Model, c.Shell)
}

type manCommand struct{}

func (manCommand) Run(e *env, parsed *kong.Context) error {
	return manual.Page(e.stdout, parsed.Model, version())
}
