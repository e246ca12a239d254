package cli

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/taglift/taglift/internal/control"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
)

type versionCommand struct{}

func (versionCommand) Run(e *env) error {
	_, err := fmt.Fprintf(e.stdout, "taglift %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

// version is what Go has stamped from Git, and what the packages are named by.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

type ontologyCommand struct{}

func (ontologyCommand) Run(e *env) error {
	_, err := fmt.Fprint(e.stdout, mapping.Ontology())
	return err
}

type templateCommand struct {
	Name string `arg:"" default:"sosa" help:"sosa, sosa-qudt, saref or saref3."`
}

func (c *templateCommand) Run(e *env) error {
	text, err := mapping.BuiltinTemplate(c.Name)
	if err != nil {
		return usageError(err.Error())
	}
	_, err = fmt.Fprint(e.stdout, text)
	return err
}

type contextCommand struct {
	configFlag
	Format message.Format `default:"trig" help:"trig, turtle, nquads, ntriples, jsonld, ndjsonld or jelly."`
}

// Run asks the running gateway, which also knows the tags that are not in the
// table, and otherwise goes by the table.
func (c *contextCommand) Run(e *env) error {
	var text []byte
	client, err := c.dial(e)
	if err == nil {
		defer client.Close()
		text, err = client.Context(e.ctx, c.Format.String())
	} else if errors.Is(err, pipeline.ErrNotRunning) {
		var plan *pipeline.Plan
		if _, plan, err = c.load(e, e.quiet, true); err == nil {
			text, err = control.RenderContext(plan.Context(), c.Format.String())
		}
	}
	if err == nil {
		_, err = e.stdout.Write(text)
	}
	return err
}
