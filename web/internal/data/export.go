package data

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

type exporting struct {
	Stream string    `path:"stream" json:"-"`
	From   time.Time `query:"from" json:"-"`
	To     time.Time `query:"to" json:"-"`
	// Format is csv, or a sink's format.
	Format string `query:"format" json:"-"`
}

func attach(r *api.Request, name, extension, mediaType string) {
	r.Reply.Header().Set("Content-Type", mediaType)
	r.Reply.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name+extension))
}

func (s service) export(r *api.Request, in exporting) error {
	l, err := s.log(in.Stream)
	if err != nil {
		return err
	}
	out, period := bufio.NewWriter(r.Reply), pipeline.Period{From: in.From, To: in.To}
	var write func(*message.Message) error
	var format message.Format
	if in.Format == "csv" {
		attach(r, in.Stream, ".csv", "text/csv; charset=utf-8")
		write = startCSV(out, period)
	} else if err := format.UnmarshalText([]byte(in.Format)); err != nil && in.Format != "" {
		return err
	} else {
		ofLog, _, _ := message.FormatOf(format.LogMediaType())
		attach(r, in.Stream, ofLog.Extension(), format.LogMediaType())
		write = pipeline.StartExport(out, format)
	}
	lost, err := period.Each(r.Context(), l, write)
	if err == nil && lost > 0 {
		_, err = out.Write(remark(format, fmt.Sprintf("%d messages of this stream could not be read, and may belong here", lost)))
	}
	if err != nil || out.Flush() != nil {
		panic(http.ErrAbortHandler) // Only a broken connection tells a browser that the file is not whole.
	}
	return nil
}

// remark returns a comment, or a message that says the same where there are none.
func remark(format message.Format, text string) []byte {
	if format.HasComments() {
		return []byte("# " + text + "\n")
	}
	q := rdf.Quad{Subject: rdf.Blank("log"), Predicate: rdf.IRI("http://www.w3.org/2000/01/rdf-schema#comment"), Object: rdf.String(text)}
	entry, _ := message.NewRenderer(format).AppendToLog(nil, &message.Message{Quads: []rdf.Quad{q}}) // Every format holds it.
	return entry
}

func startCSV(w io.Writer, period pipeline.Period) func(*message.Message) error {
	fmt.Fprint(w, "\uFEFFtime,name,value,unit,quality,asset,source\n") // Excel needs the mark to read UTF-8.
	out := csv.NewWriter(w)
	return func(m *message.Message) error {
		for _, r := range m.Readings {
			if !period.Has(r.Time) {
				continue
			}
			value, s := r.Value.String(), r.Series
			if kind := r.Value.Kind(); kind == tag.KindString || kind == tag.KindBytes {
				value = textfile.GuardCell(value)
			}
			at := time.Unix(0, r.Time).UTC().Format(time.RFC3339Nano)
			_ = out.Write([]string{at, textfile.GuardCell(s.Name), value, textfile.GuardCell(s.Symbol), r.Quality.String(), textfile.GuardCell(s.Asset), m.Source}) // See out.Error.
		}
		out.Flush()
		return out.Error()
	}
}

type describing struct {
	Format message.Format `query:"format" json:"-"`
}

func (s service) context(r *api.Request, in describing) error {
	m := message.Context(s.gateway.Context()...)
	text, err := message.NewRenderer(in.Format).AppendDocument(nil, &m)
	if err == nil {
		attach(r, "context", in.Format.Extension(), in.Format.MediaType())
		_, _ = r.Reply.Write(text) // The client has gone.
	}
	return err
}
