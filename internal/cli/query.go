package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/store"
)

const maxQuerySize = 1 << 20

type queryCommand struct {
	configFlag
	Query string   `arg:"" help:"The text of a query, a file that has it, or - for standard input."`
	Paths []string `arg:"" optional:"" name:"path" help:"RDF files and logs, segment files or folders of them, instead of the gateway's data."`

	From      moment        `placeholder:"TIME" help:"See the readings from this time, or this long ago, instead of the latest."`
	To        moment        `placeholder:"TIME" help:"See the readings before this time."`
	Received  bool          `help:"Go by the time of receipt, and not by the readings' times."`
	Stream    []string      `help:"See these streams. Default: those that sources write."`
	Tag       []string      `sep:"none" placeholder:"NAME" help:"See only these tags. * stands for any text."`
	Format    string        `help:"table, json, xml, csv or tsv; for a graph, table or a sink's format. Default: table on a terminal, else tsv; turtle for a graph."`
	Timeout   time.Duration `help:"The limit on time, unless a running gateway answers."`
	MaxMemory string        `placeholder:"SIZE" help:"The limit on memory, likewise."`
}

func (c *queryCommand) Run(e *env) error {
	if c.Timeout < 0 {
		return usageError("--timeout cannot be negative")
	}
	printAnswer, err := answerPrinter(c.Format, e.stdout)
	if err != nil {
		return err
	}
	text, origin, err := queryText(c.Query)
	if err != nil {
		return err
	}
	q := pipeline.Question{Query: text, Streams: c.Stream, Tags: c.Tag, Period: pipeline.Period{From: c.From.Time, To: c.To.Time, Received: c.Received}}
	answer, err := c.ask(e, q)
	if err != nil {
		return pointAt(e, origin, text, err)
	}
	out := bufio.NewWriter(e.stdout)
	return cmp.Or(printAnswer(out, answer), out.Flush())
}

// queryText returns a query, and what to call it in errors. Every query has a brace or a space.
func queryText(arg string) (text, origin string, err error) {
	if arg == "-" {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, maxQuerySize+1))
		if err == nil {
			text, err = textfile.Decode(data, maxQuerySize)
		}
		return text, "query", err
	}
	if _, err := os.Stat(arg); err != nil && strings.ContainsAny(arg, "{< \n") && filepath.Ext(arg) != ".rq" {
		return arg, "query", nil //nolint:nilerr // It is no file.
	}
	if text, err = textfile.Read(arg, maxQuerySize); err != nil {
		err = fmt.Errorf("cannot read the query in %s: %w", arg, err)
	}
	return text, arg, err
}

func (c *queryCommand) ask(e *env, q pipeline.Question) (none pipeline.Answer, err error) {
	archive := pipeline.Archive{Limits: config.DefaultQuery(), Documents: map[string]rdf.Reader{}}
	var stored []string
	var base string
	if len(c.Paths) == 0 {
		client, err := c.dial(e)
		if err == nil {
			defer client.Close()
			if c.Timeout != 0 || c.MaxMemory != "" {
				return none, usageError("a running gateway keeps to the limits under query: in its configuration; to set others, name its store's folder after the query")
			}
			return client.Query(e.ctx, q)
		} else if !errors.Is(err, pipeline.ErrNotRunning) {
			return none, err
		}
		if _, archive.Plan, err = c.load(e, e.quiet, true); err != nil {
			return none, err
		}
		archive.Limits = archive.Plan.Config.Query
		if _, err := os.Stat(archive.Plan.Config.Store.Dir); !errors.Is(err, os.ErrNotExist) {
			stored = []string{archive.Plan.Config.Store.Dir}
		}
	} else {
		archive.Limits.Timeout, archive.Limits.MaxMemory = time.Hour, 1<<30 // No gateway is there to be spared.
		if c.Config != "" {
			_, plan, err := c.load(e, e.quiet, true)
			if err != nil {
				return none, err
			}
			archive.Terms, base = plan, plan.Config.Site.Base
		}
	}
	for _, path := range c.Paths {
		format, _, err := message.FormatOf(filepath.Ext(path))
		if err != nil {
			stored = append(stored, path)
			continue
		}
		if len(q.Streams)+len(q.Tags) > 0 || q.Period != (pipeline.Period{}) {
			return none, usageError("--from, --to, --stream and --tag choose from a store, and " + path + " is read whole; use a FILTER")
		}
		file, err := os.Open(path)
		if err != nil {
			return none, err
		}
		defer file.Close()
		archive.Documents[path] = format.NewReader(file, rdf.Options{Base: base})
	}
	if archive.Logs, err = store.Inspect(stored, e.quiet); err != nil {
		return none, err
	}
	if archive.Limits.Timeout = cmp.Or(c.Timeout, archive.Limits.Timeout); c.MaxMemory != "" {
		if archive.Limits.MaxMemory, err = quantity.ParseSize(c.MaxMemory); err != nil {
			return none, usageError(fmt.Sprintf("--max-memory: %q %v", c.MaxMemory, err))
		}
	}
	answer, err := archive.Query(e.ctx, q)
	if err != nil && len(c.Paths) > 0 {
		err = errors.New(strings.NewReplacer("query.timeout", "--timeout", "query.max_memory", "--max-memory").Replace(err.Error()))
	}
	return answer, err
}

// pointAt prints the mistakes in a query with their lines, and returns any other
// error. It goes by their text, as they may have come through the socket.
func pointAt(e *env, origin, text string, err error) error {
	lines := strings.Split(text, "\n")
	for mistake := range strings.SplitSeq(err.Error(), "\n") {
		var line, column int
		if _, notPlaced := fmt.Sscanf(mistake, "line %d, column %d:", &line, &column); notPlaced != nil || line < 1 || line > len(lines) {
			return err
		}
		_, cause, _ := strings.Cut(mistake, ": ")
		fmt.Fprintf(e.stderr, "%s:%d: column %d: %s\n", origin, line, column, plain(cause))
		if shown := strings.ReplaceAll(strings.TrimSuffix(lines[line-1], "\r"), "\t", " "); len(shown) <= 200 && shown == plain(shown) {
			fmt.Fprintf(e.stderr, "  %s\n  %*s\n", shown, column, "^")
		}
	}
	return errSaid
}
