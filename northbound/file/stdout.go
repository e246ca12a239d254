package file

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/taglift/taglift/northbound"
)

// Stdout returns the connector for sinks of type "stdout", which write to w.
func Stdout(w io.Writer) northbound.Connector {
	out := &output{w: w}
	return northbound.Connector{Type: "stdout", New: func(setup northbound.Setup) northbound.Sink {
		setup.Options.Decode(&struct{}{})
		return &stdout{out: out, header: logHeader(setup)}
	}}
}

// output is one log, however many sinks write to it.
type output struct {
	mu      sync.Mutex
	w       io.Writer
	started bool
}

func (o *output) write(header, text []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.started {
		if _, err := o.w.Write(header); err != nil {
			return err
		}
		o.started = true
	}
	_, err := o.w.Write(text)
	return err
}

// stdout writes in the background, since a write to a full pipe cannot be
// interrupted. One that outlasts its Send is waited for by the next.
type stdout struct {
	out    *output
	header []byte

	writing chan error      // nil unless a write is under way
	written map[string]bool // its records, by ID, until they are accepted
}

// Open fails for as long as an earlier write is stuck.
func (s *stdout) Open(ctx context.Context) (northbound.Traits, error) {
	return northbound.Traits{LogEntries: true}, s.wait(ctx)
}

// Probe implements northbound.Prober.
func (s *stdout) Probe(context.Context) (string, error) {
	return "standard output needs no connection", nil
}

func (s *stdout) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	outcomes := make([]northbound.Outcome, len(records))
	err := s.wait(ctx)
	if err == nil {
		s.start(records)
		err = s.wait(ctx)
	}
	if err != nil {
		outcomes[0].Err = err
		return outcomes
	}
	for i := range records {
		outcomes[i].Verdict = northbound.Accepted
		delete(s.written, records[i].ID+records[i].Occasion)
	}
	return outcomes
}

// start writes the records that no earlier write has.
func (s *stdout) start(records []northbound.Record) {
	if s.written == nil {
		s.written = map[string]bool{}
	}
	var text []byte
	for _, r := range records {
		if !s.written[r.ID+r.Occasion] {
			s.written[r.ID+r.Occasion], text = true, append(text, r.Body...)
		}
	}
	done := make(chan error, 1)
	s.writing = done
	go func() { done <- s.out.write(s.header, text) }()
}

func (s *stdout) wait(ctx context.Context) error {
	if s.writing == nil {
		return nil
	}
	select {
	case err := <-s.writing:
		if s.writing = nil; err != nil {
			clear(s.written)
		}
		return err
	case <-ctx.Done():
		return errors.New("nothing reads standard output")
	}
}

func (s *stdout) Close() error { return nil }
