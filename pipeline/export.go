package pipeline

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
)

// Period selects stored messages by the times of their readings. A zero time is no bound.
type Period struct {
	From, To time.Time // To is not within it
	// Received goes by the time of receipt instead.
	Received bool
}

// Has reports whether a time in Unix nanoseconds is within the period.
func (p Period) Has(ns int64) bool {
	t := time.Unix(0, ns)
	return !t.Before(p.From) && (p.To.IsZero() || t.Before(p.To))
}

// Each visits the messages of a log that fall in the period, and returns how many
// of the log's could not be read.
func (p Period) Each(ctx context.Context, l *store.Log, visit func(*message.Message) error) (lost uint64, err error) {
	first := l.First()
	end, _ := l.End()
	lost = end - first
	for m, err := range l.Messages(first) {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil || m.ID.Offset >= end {
			return lost, err
		}
		if lost--; p.holds(m) {
			if err := visit(m); err != nil {
				return lost, err
			}
		}
	}
	return lost, nil
}

func (p Period) holds(m *message.Message) bool {
	if p.Received || len(m.Readings) == 0 {
		return p.Has(m.Received)
	}
	return slices.ContainsFunc(m.Readings, func(r message.Reading) bool { return p.Has(r.Time) })
}

// StartExport begins an RDF Message Log, and returns the function that writes a
// message to it, after its tags' context.
func StartExport(out io.Writer, format message.Format) (write func(*message.Message) error) {
	w := &logWriter{out: out, renderer: message.NewRenderer(format), described: map[string][16]byte{}}
	_, _ = out.Write(w.renderer.StartLog(nil)) // A failure shows at the next write.
	return w.write
}

type logWriter struct {
	out       io.Writer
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
	if w.text, err = w.renderer.ContinueLog(w.text[:0], m); err != nil {
		return fmt.Errorf("%s: %w", m.ID, err)
	}
	_, err = w.out.Write(w.text)
	return err
}
