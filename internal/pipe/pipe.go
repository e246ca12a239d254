// Package pipe copies RDF Messages between the gateway's connectors, with no
// store: an input is acknowledged once every output has its message.
package pipe

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
)

const (
	watchEvery = 20 * time.Millisecond
	// grace is how long the outputs may take after an interruption or a failure.
	grace = 5 * time.Second
	// retryTime is the longest from one failure of an input that is down to the next.
	retryTime = 16 * time.Second
)

// Options say what a Pipe does.
type Options struct {
	From, To   []Endpoint
	Connectors pipeline.Connectors
	Filter     Filter
	// InTurn has each output see a message only once the one before it has it.
	InTurn bool
	// Buffer is how many messages may be on their way.
	Buffer int
	// Count and Idle end the pipe after so many messages have passed the filter,
	// and after so long without any. They may be 0.
	Count uint64
	Idle  time.Duration
	// KeepGoing leaves out a message that cannot be read, checked or written.
	// Otherwise that ends the pipe, and the message is not acknowledged.
	KeepGoing bool
	// Warn is told of what does not end the pipe, from any goroutine.
	Warn func(error)
	Log  *slog.Logger
}

// Progress counts messages.
type Progress struct{ Read, Written, Skipped uint64 }

// Pipe is ready to Run once.
type Pipe struct {
	Options
	queue   *queue
	inputs  []*input
	outputs []*output

	stopInputs, abandon context.CancelFunc
	read, skipped       atomic.Uint64
	heard, down         atomic.Int64 // the last message, and the last failure of an input, in Unix nanoseconds
	failure             atomic.Pointer[error]
}

type output struct {
	*northbound.Forwarder
	name string
	// local says that it has no link, so that a failure will not pass.
	local    bool
	worked   bool
	reported string
}

// New checks the endpoints' options, and opens nothing.
func New(o Options) (*Pipe, error) {
	p := &Pipe{Options: o, queue: newQueue(o.Buffer)}
	var problems []error
	for _, e := range o.From {
		in, err := p.newInput(e)
		p.inputs, problems = append(p.inputs, in), append(problems, err)
	}
	for i, e := range o.To {
		f := &feed{queue: p.queue, refuse: func(_ context.Context, m *message.Message, reason error) error {
			err := p.skip(fmt.Errorf("%s: message %d: %w", e.Name, m.ID.Offset+1, reason))
			if err != nil {
				p.abandon()
			}
			return err
		}}
		if o.InTurn && i > 0 {
			f.behind = p.queue.feeds[i-1]
		}
		out, err := p.newOutput(e, f)
		p.queue.feeds, p.outputs, problems = append(p.queue.feeds, f), append(p.outputs, out), append(problems, err)
	}
	return p, errors.Join(problems...)
}

// Progress may be called from any goroutine.
func (p *Pipe) Progress() Progress {
	_, delivered := p.queue.counts()
	return Progress{Read: p.read.Load(), Written: delivered, Skipped: p.skipped.Load()}
}

// Run copies until the inputs or ctx end, and then until the outputs have all
// that was read. It reads nothing before every output is open.
func (p *Pipe) Run(ctx context.Context) error {
	reading, stopInputs := context.WithCancel(ctx)
	writing, abandon := context.WithCancel(context.Background())
	p.stopInputs, p.abandon = stopInputs, abandon
	defer stopInputs()
	defer context.AfterFunc(ctx, p.hurry)()
	var inputs, outputs sync.WaitGroup
	for _, out := range p.outputs {
		outputs.Go(func() { out.Run(writing) })
	}
	for !p.checkOutputs() && reading.Err() == nil {
		_ = backoff.Sleep(reading, watchEvery/10) // The loop sees that it has ended.
	}
	outputs.Go(func() { p.watch(writing) })
	p.heard.Store(time.Now().UnixNano())
	for _, in := range p.inputs {
		if reading.Err() == nil {
			inputs.Go(func() { _ = p.fail(in.run(reading)) })
		}
	}
	inputs.Wait()
	_ = p.queue.await(writing, func() bool { return len(p.queue.messages) == 0 }) // The counts tell.
	abandon()
	outputs.Wait()
	if err := p.failure.Load(); err != nil {
		return *err
	}
	if added, delivered := p.queue.counts(); delivered < added {
		return fmt.Errorf("stopped before every output had the last %d messages", added-delivered)
	}
	return nil
}

func (p *Pipe) hurry() { time.AfterFunc(grace, p.abandon) }

// fail ends the pipe for an error that is not nil, and returns that.
func (p *Pipe) fail(err error) error {
	if err != nil && p.failure.CompareAndSwap(nil, &err) {
		p.stopInputs()
		p.hurry()
	}
	return err
}

// skip leaves a message out, or else fails.
func (p *Pipe) skip(problem error) error {
	if !p.KeepGoing {
		return p.fail(fmt.Errorf("%w; --keep-going leaves such messages out", problem))
	}
	p.skipped.Add(1)
	p.Warn(problem)
	return nil
}

// admit is asked for one message at a time, just before the queue takes it.
func (p *Pipe) admit() error {
	added, _ := p.queue.counts()
	if p.Count == 0 || added+1 < p.Count {
		return nil
	}
	if p.stopInputs(); added >= p.Count {
		return context.Canceled
	}
	return nil
}

func (p *Pipe) watch(ctx context.Context) {
	for backoff.Sleep(ctx, watchEvery) == nil {
		p.checkOutputs()
		if added, delivered := p.queue.counts(); delivered < added { // The inputs may be held up, and not idle.
			p.heard.Store(time.Now().UnixNano())
		} else if p.Idle > 0 && time.Since(time.Unix(0, p.heard.Load())) > p.Idle && time.Since(time.Unix(0, p.down.Load())) > retryTime {
			p.stopInputs()
		}
	}
}

// checkOutputs ends the pipe for a failure that waiting will not mend, and
// reports whether all outputs are up.
func (p *Pipe) checkOutputs() (up bool) {
	up = true
	for _, out := range p.outputs {
		status := out.Status()
		out.worked, up = out.worked || status.Up, up && status.Up
		switch {
		case status.Error == "" || status.Error == out.reported:
		case status.Paused || !status.Up && (!out.worked || out.local):
			_ = p.fail(fmt.Errorf("%s: %s", out.name, status.Error))
			p.abandon()
		case p.failure.Load() == nil:
			p.Warn(fmt.Errorf("%s: %s; trying again", out.name, status.Error))
		}
		out.reported = status.Error
	}
	return up
}
