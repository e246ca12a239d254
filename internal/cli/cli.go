// Package cli is the gateway's commands, a file each.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/taglift/taglift/pipeline"
)

// Exit statuses.
const (
	exitOK = iota
	exitFailure
	exitUsage
)

type commands struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"Log at debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"Log as text or json."`

	Demo    demoCommand    `cmd:"" help:"Run a simulated plant, its brokers and a gateway, all on loopback."`
	Run     runCommand     `cmd:"" help:"Collect, store and forward. SIGHUP reloads, SIGTERM stops."`
	Version versionCommand `cmd:"" help:"Print the version."`

	Check    checkCommand    `cmd:"" group:"Setting up" help:"Check the configuration, the tag table, the templates and a sample of each tag."`
	Browse   browseCommand   `cmd:"" group:"Setting up" help:"List what a source has, with live values."`
	Tags     tagsCommand     `cmd:"" group:"Setting up" help:"Import a tag list or a register map."`
	SQL      sqlCommand      `cmd:"" name:"sql" group:"Setting up" help:"Create, list, describe, replace or drop streams with statements."`
	Schemas  schemasCommand  `cmd:"" group:"Setting up" help:"List, add or remove Protobuf schemas."`
	Trust    trustCommand    `cmd:"" group:"Setting up" help:"List, approve or withdraw servers' certificates."`
	Context  contextCommand  `cmd:"" group:"Setting up" help:"Print the RDF that describes the tags and assets."`
	Template templateCommand `cmd:"" group:"Setting up" help:"Print a built-in template, to start your own from."`
	Shapes   shapesCommand   `cmd:"" group:"Setting up" help:"Print the SHACL shapes of a built-in template."`
	Ontology ontologyCommand `cmd:"" group:"Setting up" help:"Print the definitions of the urn:taglift: terms."`

	Status      statusCommand      `cmd:"" group:"Operating" help:"Show sources, backlogs, room and problems."`
	Reload      reloadCommand      `cmd:"" group:"Operating" help:"Have the running gateway apply its changed configuration."`
	Export      exportCommand      `cmd:"" group:"Operating" help:"Print stored messages as an RDF Message Log."`
	Query       queryCommand       `cmd:"" group:"Operating" help:"Run a SPARQL query over the latest values, stored time or files."`
	Replay      replayCommand      `cmd:"" group:"Operating" help:"Send stored messages to a sink again."`
	DeadLetters deadLettersCommand `cmd:"" group:"Operating" help:"Deal with what could not be read or delivered."`
	Forget      forgetCommand      `cmd:"" group:"Operating" help:"Give up the backlog of a sink that was removed."`
	Store       storeCommand       `cmd:"" group:"Operating" help:"Look after the store."`
	Fleet       fleetCommand       `cmd:"" group:"Operating" help:"Configure and watch many gateways from one folder."`

	Pipe pipeCommand `cmd:"" group:"Moving data" help:"Copy and convert RDF Messages between files, brokers and the shell."`
	Lift liftCommand `cmd:"" group:"Moving data" help:"Turn a historian's CSV export into RDF Messages, with the gateway's mapping."`

	accessCommands
	applianceCommands
	packagingCommands
}

// env is what every command is given.
type env struct {
	ctx            context.Context // ends at SIGINT or SIGTERM
	stdout, stderr io.Writer
	log            *slog.Logger
	// quiet leaves out the notes that only matter to a running gateway.
	quiet      *slog.Logger
	connectors pipeline.Connectors
}

// errSaid is a failure that the command has already described.
var errSaid = errors.New("failed")

// usageError is a wrong call that the parser could not see.
type usageError string

func (e usageError) Error() string { return string(e) }

// Main runs a command, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer, connectors pipeline.Connectors) int {
	var c commands
	helped := false
	parser := kong.Must(&c, kong.Name("gateway"), kong.Writers(stdout, stderr),
		kong.Description("Taglift reads a plant's tags, lifts them into RDF Messages, keeps them on disk and forwards them."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}), kong.Exit(func(int) { helped = true }))
	if len(args) == 0 {
		parser.Stdout = stderr
		_, _ = parser.Parse([]string{"--help"}) // It complains that there is no command.
		return exitUsage
	}
	switch args[0] {
	case "help":
		args = append(args[1:], "--help")
	case "--version":
		args = []string{"version"}
	}
	parsed, err := parser.Parse(args)
	if helped {
		return exitOK
	}
	if err != nil {
		fmt.Fprintf(stderr, "gateway: %v\nRun `gateway --help` for the commands.\n", err)
		return exitUsage
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	quietLevel := c.LogLevel
	if quietLevel == slog.LevelInfo {
		quietLevel = slog.LevelWarn
	}
	err = parsed.Run(&env{ctx, stdout, stderr, c.logger(stderr, c.LogLevel), c.logger(stderr, quietLevel), connectors})
	return report(stderr, err)
}

func (c *commands) logger(w io.Writer, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

func report(stderr io.Writer, err error) int {
	if err == nil {
		return exitOK
	}
	if !errors.Is(err, errSaid) {
		fmt.Fprintln(stderr, "gateway:", err)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitFailure
}
