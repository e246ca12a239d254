package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/lift"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
)

type liftCommand struct {
	configFlag
	Files  []string       `arg:"" name:"file" help:"CSV exports, or - for standard input."`
	Format message.Format `default:"trig" help:"trig, turtle, nquads, ntriples, jsonld, ndjsonld or jelly."`
	lift.Options
}

func (c *liftCommand) Run(e *env) error {
	site, m, err := c.loadMapping(e)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(e.stdout, 64<<10)
	var file string
	lifter, err := lift.New(c.Options, site, m, pipeline.StartExport(out, c.Format), func(line int, problem error) {
		fmt.Fprintf(e.stderr, "%s:%d: %s\n", file, line, plain(problem.Error()))
	})
	if err != nil {
		return usageError(err.Error())
	}
	var failure error
	for _, file = range c.Files {
		account, err := liftFile(e, lifter, file)
		if account.Messages > 0 || err == nil {
			err = cmp.Or(out.Flush(), err)
			printAccount(e.stderr, file, account, err != nil)
		}
		if err != nil {
			return err
		}
		if account.Refused+account.Lost > 0 {
			failure = errSaid
		}
	}
	return failure
}

// loadMapping leaves the connectors alone, so that it needs none of their secrets.
func (c *liftCommand) loadMapping(e *env) (site string, m *mapping.Mapping, err error) {
	path, err := c.path()
	if err != nil {
		return "", nil, err
	}
	var report config.Report
	file := config.Load(path, &report)
	if file != nil {
		m = mapping.Load(mapping.Setup{
			Site: file.Site.ID, Base: file.Site.Base, Vocabulary: file.Site.Vocabulary, Options: file.Rest, Report: &report,
			Sources: sortedKeys(file.Sources), Streams: sortedKeys(file.Streams), Read: config.Overlay{}.Read,
		})
	}
	if err := report.Err(); err != nil {
		fmt.Fprintln(e.stderr, err)
		return "", nil, errSaid
	}
	if _, known := file.Sources[c.Source]; !known && c.Source != "" {
		return "", nil, usageError(fmt.Sprintf("there is no source %q%s", c.Source, suggest.Hint(c.Source, sortedKeys(file.Sources))))
	}
	return file.Site.ID, m, nil
}

func liftFile(e *env, lifter *lift.Lifter, file string) (account lift.Account, err error) {
	in := os.Stdin
	if file != "-" {
		if in, err = os.Open(file); err != nil {
			return account, err
		}
		defer in.Close()
	}
	// A read from a terminal or a pipe cannot be interrupted, but one from this can.
	text, feed := io.Pipe()
	defer text.Close()
	defer context.AfterFunc(e.ctx, func() { feed.CloseWithError(e.ctx.Err()) })()
	go func() {
		_, err := io.Copy(feed, in)
		feed.CloseWithError(err)
	}()
	account, line, err := lifter.Lift(e.ctx, text)
	if line > 0 {
		file = fmt.Sprint(file, ":", line)
	}
	if _, wrong := errors.AsType[lift.FlagError](err); wrong {
		return account, usageError(file + ": " + plain(err.Error()))
	} else if errors.Is(err, context.Canceled) {
		return account, fmt.Errorf("%s: interrupted", file)
	} else if err != nil {
		return account, fmt.Errorf("%s: %w", file, err)
	}
	return account, nil
}

func printAccount(w io.Writer, file string, a lift.Account, stopped bool) {
	rows := count(a.Rows, "row")
	if stopped {
		rows = "stopped after " + rows
	}
	fmt.Fprintf(w, "%s: %s\n%[1]s: %[3]s: %d lifted, %d of headings, %d empty, %d ignored, %d refused\n", file, a.Shape, rows, a.Lifted, a.Headings, a.Empty, a.Ignored, a.Refused)
	fmt.Fprintf(w, "%s: %s in %s, %d of them not Good", file, count(a.Readings, "reading"), count(a.Messages, "message"), a.NotGood)
	if a.Lost > 0 {
		fmt.Fprintf(w, "; %s of the lifted rows refused", count(a.Lost, "value"))
	}
	fmt.Fprintln(w)
}
