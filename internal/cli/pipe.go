package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/pipe"
	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/shacl"
	"github.com/taglift/taglift/rdf/sparql"
)

type pipeCommand struct {
	From []string `arg:"" name:"from" sep:"none" help:"Files, - for standard input, or URLs such as nats://127.0.0.1/rdf.plant?start=earliest."`
	To   []string `sep:"none" default:"-" placeholder:"TO" help:"A file, - for standard output, or a URL. May be repeated. Default: -."`

	InFormat  string `placeholder:"FORMAT" help:"trig, turtle, nquads, ntriples, jsonld, ndjsonld or jelly. Default: by the file's name or the content type, else trig."`
	OutFormat string `placeholder:"FORMAT" help:"Likewise. Default: by the file's name, else trig."`
	Query     string `placeholder:"QUERY" help:"An ASK that chooses messages, or a CONSTRUCT that changes them: its text, or a file."`
	Shapes    string `placeholder:"FILE" help:"SHACL shapes that each message must meet."`

	InTurn    bool          `help:"Give each message to one output after the other, and not to all at once."`
	Buffer    int           `default:"1024" placeholder:"N" help:"The most messages on their way. Default: 1024."`
	Count     uint64        `placeholder:"N" help:"Stop after so many messages."`
	Idle      time.Duration `placeholder:"TIME" help:"Stop when no message has come for this long, such as 2s."`
	KeepGoing bool          `help:"Report a message that cannot be read, checked or written, and leave it out."`
	Append    bool          `xor:"existing" help:"Add to an output file that an earlier pipe wrote."`
	Overwrite bool          `xor:"existing" help:"Replace an output file that exists."`
}

func (c *pipeCommand) Help() string {
	return "URLs: nats://HOST/SUBJECT, kafka://HOST/TOPIC, redis://HOST/STREAM, amqp://HOST/QUEUE, mqtt://HOST/TOPIC and " +
		"kinesis://STREAM, and http://HOST/PATH as an output. The keys of the source or the sink follow as ?key=value&key=value. " +
		"A broker is read from now on, unless you give start or group."
}

func (c *pipeCommand) Run(e *env) (err error) {
	if c.Buffer < 1 || c.Idle < 0 {
		return usageError("--buffer must be at least 1, and --idle cannot be negative")
	}
	printing := slices.Contains(c.To, "-") && isTerminal(e.stdout)
	meter := &meter{w: e.stderr, shown: isTerminal(e.stderr) && !printing}
	o := pipe.Options{
		Connectors: e.connectors, InTurn: c.InTurn, Buffer: c.Buffer, Count: c.Count, Idle: c.Idle, KeepGoing: c.KeepGoing,
		Warn: meter.warn, Log: slog.New(slog.DiscardHandler),
	}
	if e.log.Enabled(e.ctx, slog.LevelDebug) {
		o.Log = e.log
	}
	if o.From, o.To, err = c.endpoints(); err != nil {
		return usageError(err.Error())
	}
	if o.Filter, err = c.filter(e); err != nil {
		return err
	}
	p, err := pipe.New(o)
	if err != nil {
		return usageError(err.Error())
	}
	files, err := c.setAside(o.From, o.To)
	if err != nil {
		return err
	}
	stop := meter.start(p.Progress)
	err = p.Run(e.ctx)
	stop()
	err = errors.Join(err, files.settle(err != nil && p.Progress().Written == 0))
	if n := p.Progress().Skipped; err == nil && n > 0 {
		return errors.New("left out " + count(n, "message"))
	} else if err != nil {
		return errors.New(plain(err.Error()))
	}
	return nil
}

func (c *pipeCommand) endpoints() (from, to []pipe.Endpoint, err error) {
	parse := func(texts []string, input bool, format string) (all []pipe.Endpoint) {
		for i, text := range texts {
			e, problem := pipe.Parse(text, input, format)
			if slices.Contains(texts[:i], text) && (text == "-" || !input) {
				problem = errors.New(e.Name + " is given twice")
			}
			all, err = append(all, e), cmp.Or(err, problem)
		}
		return all
	}
	from, to = parse(c.From, true, c.InFormat), parse(c.To, false, c.OutFormat)
	return from, to, err
}

func (c *pipeCommand) filter(e *env) (f pipe.Filter, err error) {
	if c.Query == "-" {
		return f, usageError("--query takes a query's text or a file")
	} else if c.Query != "" {
		text, origin, err := queryText(c.Query)
		if err != nil {
			return f, err
		}
		if f.Query, err = sparql.Parse(text, "", mapping.StandardPrefixes()); err == nil {
			err = f.Check()
		}
		if err != nil {
			return f, pointAt(e, origin, text, err)
		}
	}
	if c.Shapes != "" {
		if f.Shapes, err = loadShapes(c.Shapes); err != nil {
			err = fmt.Errorf("%s: %w", c.Shapes, err)
		}
	}
	return f, err
}

func loadShapes(path string) (*shacl.Shapes, error) {
	text, err := textfile.Read(path, 16<<20)
	if err != nil {
		return nil, err
	}
	format, _, _ := message.FormatOf(filepath.Ext(path)) // TriG, which covers Turtle, if that says nothing
	quads, err := format.NewReader(strings.NewReader(text), rdf.Options{Base: "file:///" + message.EscapePath(filepath.Base(path))}).ReadMessage()
	if err != nil {
		return nil, err
	}
	return shacl.Compile(quads, mapping.StandardPrefixes())
}
