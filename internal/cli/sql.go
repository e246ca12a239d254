package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/catalog"
	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/pipeline"
)

// catalogFlags are those of the commands that use the catalog.
type catalogFlags struct {
	configFlag
	JSON bool `help:"Print the results as JSON."`
}

type sqlCommand struct {
	catalogFlags
	Statements []string `arg:"" optional:"" help:"CREATE, REPLACE, DROP or DESCRIBE STREAM, or SHOW STREAMS. Default: standard input."`
	File       string   `short:"f" placeholder:"FILE" help:"Read the statements from a file."`
}

func (c *sqlCommand) Run(e *env) (err error) {
	text := strings.Join(c.Statements, " ")
	switch {
	case c.File != "" && text != "":
		return usageError("give either statements or --file")
	case c.File != "":
		text, err = textfile.Read(c.File, ddl.MaxSize)
	case len(c.Statements) == 0 || text == "-":
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(os.Stdin, ddl.MaxSize+1)); err == nil {
			text, err = textfile.Decode(data, ddl.MaxSize)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", cmp.Or(c.File, "standard input"), err)
	}
	return c.do(e, catalog.Request{Statements: text}, c.File)
}

type schemasCommand struct {
	List   listSchemas  `cmd:"" default:"withargs" help:"List the schemas and their messages."`
	Add    addSchema    `cmd:"" help:"Copy a .proto file in, or replace the schema of its name."`
	Remove removeSchema `cmd:"" help:"Take a schema off the list."`
}

type listSchemas struct{ catalogFlags }

func (c *listSchemas) Run(e *env) error {
	return c.do(e, catalog.Request{Statements: "SHOW SCHEMAS"}, "")
}

type addSchema struct {
	catalogFlags
	File string `arg:"" help:"A .proto file."`
	Name string `help:"What a SCHEMAID calls it. Default: the file's name without .proto."`
}

func (c *addSchema) Run(e *env) error {
	text, err := textfile.Read(c.File, ddl.MaxSize)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return c.do(e, catalog.Request{Schema: cmp.Or(c.Name, strings.TrimSuffix(filepath.Base(c.File), ".proto")), Text: &text}, "")
}

type removeSchema struct {
	catalogFlags
	Name string `arg:"" help:"A schema's name."`
}

func (c *removeSchema) Run(e *env) error { return c.do(e, catalog.Request{Schema: c.Name}, "") }

// do prints a request's results. file is where its statements came from, if from one.
func (f catalogFlags) do(e *env, r catalog.Request, file string) error {
	complain := func(lines []string) {
		for _, line := range lines {
			if rest, ok := strings.CutPrefix(line, config.StatementFile+":"); ok && file != "" {
				line = file + ":" + rest
			}
			fmt.Fprintln(e.stderr, line)
		}
	}
	results, err := f.ask(e, r)
	switch {
	case errors.Is(err, errSaid), errors.As(err, new(usageError)):
		return err
	case err != nil:
		complain(strings.Split(err.Error(), "\n"))
		return errSaid
	case f.JSON:
		return printJSON(e.stdout, results)
	}
	for _, result := range results {
		if err := printResult(e.stdout, result); err != nil {
			return err
		}
		complain(result.Warnings)
	}
	return nil
}

// ask leaves the work to the running gateway, which has its secrets, if there is one.
func (f catalogFlags) ask(e *env, r catalog.Request) ([]catalog.Result, error) {
	client, err := f.dial(e)
	if err == nil {
		defer client.Close()
		return client.Catalog(e.ctx, r)
	} else if !errors.Is(err, pipeline.ErrNotRunning) {
		return nil, err
	}
	path, _ := f.path() // Dialling has found it.
	if err := becomeOwner(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return catalog.Do(pipeline.Loader{Path: path, Connectors: e.connectors, Log: e.quiet}, nil, r)
}

func printResult(out io.Writer, r catalog.Result) error {
	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	row := t.row
	columns := func(title string, all []catalog.Column) {
		row(title)
		for _, c := range all {
			if c.Default != "" {
				c.Type += " default " + c.Default
			}
			row("  "+ddl.QuoteName(c.Name), c.Type)
		}
	}
	values := func(title string, all map[string]string) {
		if len(all) > 0 {
			row(title)
		}
		for _, key := range sortedKeys(all) {
			row("  "+key, all[key])
		}
	}
	switch s := r.Stream; {
	case r.Message != "":
		row(r.Message)
	case len(r.Streams) > 0:
		row("NAME", "TYPE", "DATASOURCE", "FORMAT", "VERSION", "FILE")
		for _, s := range r.Streams {
			row(s.Name, s.Type, s.Datasource, s.Format, cmp.Or(s.Version, "-"), cmp.Or(s.File, "(temporary)"))
		}
	case r.Streams != nil:
		row("No statement defines a stream yet.")
	case len(r.Schemas) > 0:
		row("NAME", "FILE", "MESSAGES")
		for _, s := range r.Schemas {
			row(s.Name, s.File, cmp.Or(s.Error, strings.Join(s.Messages, ", ")))
		}
	case s == nil:
		row("There is no schema yet; add one with `gateway schemas add FILE`.")
	default:
		if s.Columns == nil {
			row("No columns are declared.")
		} else {
			columns("Columns:", s.Columns)
		}
		values("Properties:", s.Properties)
		values("Settings:", s.Settings)
		if s.Inferred != nil {
			columns(fmt.Sprintf("Inferred from the latest %s:", count(s.Sampled, "message")), s.Inferred)
		}
	}
	return t.flush()
}
