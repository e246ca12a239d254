package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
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
	Format   message.Format `default:"trig" help:"trig, turtle, nquads or ntriples."`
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
	w := logWriter{out: bufio.NewWriter(e.stdout), renderer: message.NewRenderer(c.Format), described: map[string][16]byte{}}
	_, _ = w.out.Write(w.renderer.StartLog(nil)) // A failure shows at the next write.
	var exported, lost uint64
	for _, l := range logs {
		if !slices.Contains(c.Stream, l.Name()) && (len(c.Stream) > 0 || l.Name() == store.DeadLetters) {
			continue
		}
		end, _ := l.End()
		lost += end - l.First()
		for m, err := range l.Messages(l.First()) {
			if lost--; err == nil && c.wants(m) {
				exported, err = exported+1, w.write(m)
			}
			if err != nil || e.ctx.Err() != nil {
				return cmp.Or(err, e.ctx.Err())
			}
		}
	}
	fmt.Fprintf(e.stderr, "Exported %s.\n", count(exported, "message"))
	if err := w.out.Flush(); err != nil || lost == 0 {
		return err
	}
	return fmt.Errorf("%s of these streams could not be read, and may belong in the export", count(lost, "message"))
}

func (c *exportCommand) wants(m *message.Message) bool {
	within := func(ns int64) bool {
		t := time.Unix(0, ns)
		return !t.Before(c.From.Time) && (c.To.IsZero() || t.Before(c.To.Time))
	}
	if c.Received || len(m.Readings) == 0 {
		return within(m.Received)
	}
	return slices.ContainsFunc(m.Readings, func(r message.Reading) bool { return within(r.Time) })
}

// logWriter writes messages to an RDF Message Log, each after its tags' context.
type logWriter struct {
	out       *bufio.Writer
	renderer  *message.Renderer
	described map[string][16]byte // the key of each tag's last context
	text      []byte
}

func (w *logWriter) write(m *message.Message) error {
	var changed []*message.Series
	for i := range m.Readings {
		if s := m.Readings[i].Series; w.described[s.Name] != s.Key() {
			w.described[s.Name], changed = s.Key(), append(changed, s)
		}
	}
	if changed != nil {
		if context := message.Context(changed...); len(context.Quads) > 0 {
			if err := w.write(&context); err != nil {
				return err
			}
		}
	}
	var err error
	if w.text, err = w.renderer.AppendToLog(fmt.Appendf(w.text[:0], "# %s\n", m.ID), m); err != nil {
		return fmt.Errorf("%s: %w", m.ID, err)
	}
	_, err = w.out.Write(w.text)
	return err
}
