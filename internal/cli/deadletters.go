package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/taglift/taglift/internal/control"
	"github.com/taglift/taglift/pipeline"
)

type deadLettersCommand struct {
	List  listLettersCommand  `cmd:"" default:"withargs" help:"List the dead letters."`
	Show  showLetterCommand   `cmd:"" help:"Show one, with its payload."`
	Retry retryLettersCommand `cmd:"" help:"Have the running gateway read or send them again."`
	Purge purgeLettersCommand `cmd:"" help:"Delete them."`
}

type listLettersCommand struct {
	configFlag
	JSON bool `help:"Print them as JSON."`
}

func (c *listLettersCommand) Run(e *env) error {
	return c.withGateway(e, func(client *control.Client) error {
		letters, err := client.Letters(e.ctx, pipeline.Selection{})
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(e.stdout, append([]pipeline.Letter{}, letters...))
		case len(letters) == 0:
			fmt.Fprintln(e.stdout, "There are no dead letters.")
			return nil
		}
		t := newTable(e.stdout, "NUMBER", "TIME", "AT", "WHAT", "BYTES", "REASON")
		for _, l := range letters {
			t.row(l.Number, stamp(l.Time), where(l), cmp.Or(l.MessageID, l.Address), l.Size, l.Reason)
		}
		return t.flush()
	})
}

func where(l pipeline.Letter) string {
	if l.Sink != "" {
		return "sink " + l.Sink
	}
	return "source " + l.Source
}

type showLetterCommand struct {
	configFlag
	Number uint64 `arg:"" help:"Its number in the list."`
	Raw    bool   `help:"Print only the payload, byte for byte."`
}

func (c *showLetterCommand) Run(e *env) error {
	return c.withGateway(e, func(client *control.Client) error {
		letters, err := client.Letters(e.ctx, pipeline.Selection{Numbers: []uint64{c.Number}, Payloads: true})
		if err != nil {
			return err
		}
		l := letters[0]
		if c.Raw {
			_, err := e.stdout.Write(l.Payload)
			return err
		}
		fmt.Fprintf(e.stdout, "Time:   %s\nAt:     %s\nWhat:   %s\nReason: %s\n\n", stamp(l.Time), where(l), plain(cmp.Or(l.MessageID, l.Address)), plain(l.Reason))
		for line := range strings.Lines(string(l.Payload)) {
			fmt.Fprintln(e.stdout, plain(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  ")))
		}
		if l.Truncated {
			fmt.Fprintf(e.stdout, "(only the first %d bytes were kept)\n", l.Size)
		}
		return nil
	})
}

// someLetters are the arguments that pick dead letters.
type someLetters struct {
	configFlag
	Numbers []uint64 `arg:"" optional:"" help:"Their numbers in the list."`
	All     bool     `help:"All of them."`
}

// Validate is called by the parser.
func (s *someLetters) Validate() error {
	if s.All == (len(s.Numbers) > 0) {
		return usageError("give the numbers of dead letters, or --all")
	}
	return nil
}

type retryLettersCommand struct{ someLetters }

func (c *retryLettersCommand) Run(e *env) error {
	return c.withGateway(e, func(client *control.Client) error {
		letters, err := client.Retry(e.ctx, pipeline.Selection{Numbers: c.Numbers})
		if err != nil {
			return err
		}
		failed := 0
		for _, l := range letters {
			if l.Failure != "" {
				failed++
				fmt.Fprintf(e.stderr, "%d is kept: %s\n", l.Number, plain(l.Failure))
			}
		}
		if fmt.Fprintf(e.stdout, "%d of %s went through.\n", len(letters)-failed, count(len(letters), "dead letter")); failed > 0 {
			return errSaid
		}
		return nil
	})
}

type purgeLettersCommand struct{ someLetters }

func (c *purgeLettersCommand) Run(e *env) error {
	return c.withGateway(e, func(client *control.Client) error {
		n, err := client.Purge(e.ctx, pipeline.Selection{Numbers: c.Numbers})
		if err == nil {
			fmt.Fprintf(e.stdout, "Deleted %s.\n", count(n, "dead letter"))
		}
		return err
	})
}
