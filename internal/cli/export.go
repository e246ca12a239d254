package cli

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/store"
)

// storePaths are the arguments of a command that only reads a store's files.
type storePaths struct {
	configFlag
	Paths []string `arg:"" optional:"" name:"path" help:"Folders or segment files, instead of the configuration's store."`
}

func (p *storePaths) logs(e *env) ([]*store.Log, error) {
	if len(p.Paths) == 0 {
		dir, err := p.storeDir(e)
		if err != nil {
			return nil, err
		}
		p.Paths = []string{dir}
	}
	return store.Inspect(p.Paths, e.quiet)
}

type exportCommand struct {
	storePaths
	From     moment         `placeholder:"TIME" help:"Only messages with a reading at or after this time, or this long ago."`
	To       moment         `placeholder:"TIME" help:"Only messages with a reading before this time."`
	Received bool           `help:"Go by the time of receipt, and not by the readings' times."`
	Stream   []string       `help:"Only these streams. Default: all but dead-letters."`
	Format   message.Format `default:"trig" help:"trig, turtle, nquads, ntriples, jsonld, ndjsonld or jelly."`
}

func (c *exportCommand) Run(e *env) error {
	logs, err := c.logs(e)
	if err != nil {
		return err
	}
	var names []string
	for _, l := range logs {
		names = append(names, l.Name())
	}
	for _, name := range c.Stream {
		if !slices.Contains(names, name) {
			return fmt.Errorf("nothing of a stream %q is stored%s", name, suggest.Hint(name, names))
		}
	}
	out := bufio.NewWriter(e.stdout)
	period, write := pipeline.Period{From: c.From.Time, To: c.To.Time, Received: c.Received}, pipeline.StartExport(out, c.Format)
	var exported, lost uint64
	for _, l := range logs {
		if !slices.Contains(c.Stream, l.Name()) && (len(c.Stream) > 0 || l.Name() == store.DeadLetters) {
			continue
		}
		unread, err := period.Each(e.ctx, l, func(m *message.Message) error {
			exported++
			return write(m)
		})
		if lost += unread; err != nil {
			return err
		}
	}
	fmt.Fprintf(e.stderr, "Exported %s.\n", count(exported, "message"))
	if err := out.Flush(); err != nil || lost == 0 {
		return err
	}
	return fmt.Errorf("%s of these streams could not be read, and may belong in the export", count(lost, "message"))
}
