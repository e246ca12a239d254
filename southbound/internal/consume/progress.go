package consume

import (
	"context"
	"sync"
	"time"

	"github.com/taglift/taglift/southbound"
)

// progress carries receipts from the store, which must not wait, to the link.
type progress[R any] struct {
	link   Link[R]
	out    *southbound.Output
	window int
	// overdue asks for a commit before the broker takes the source for dead.
	overdue  *time.Timer
	patience time.Duration

	wake, stopping, stopped chan struct{}
	abort                   context.CancelFunc

	mu      sync.Mutex
	durable []R
	fresh   int // taken since the last commit of the store, or the last request for one
}

func startProgress[R any](s *Source[R], link Link[R], out *southbound.Output, fail func(error)) *progress[R] {
	p := &progress[R]{
		link: link, out: out, window: s.Window, patience: s.Takeover / 3, overdue: time.AfterFunc(time.Hour, out.Flush),
		wake: make(chan struct{}, 1), stopping: make(chan struct{}), stopped: make(chan struct{}),
	}
	p.overdue.Stop()
	ctx, abort := context.WithCancel(context.Background())
	p.abort = abort
	go func() {
		defer close(p.stopped)
		if err := p.run(ctx, s.CommitEvery); err != nil {
			fail(err)
		}
	}()
	return p
}

// ack returns the Ack for a message.
func (p *progress[R]) ack(receipt R) func() {
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.durable, p.fresh = append(p.durable, receipt), 0
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// taken follows each message, and asks for a commit where the broker would stall.
func (p *progress[R]) taken() {
	if p.window == 0 {
		return
	}
	p.mu.Lock()
	p.fresh++
	first, half := p.fresh == 1, p.fresh >= p.window/2
	if half {
		p.fresh = 0
	}
	p.mu.Unlock()
	if half {
		p.out.Flush()
	} else if first {
		p.overdue.Reset(p.patience)
	}
}

func (p *progress[R]) run(ctx context.Context, pause time.Duration) error {
	for {
		select {
		case <-p.wake:
		case <-p.stopping:
			return p.commit(ctx)
		}
		if err := p.commit(ctx); err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-p.stopping:
		}
	}
}

func (p *progress[R]) commit(ctx context.Context) error {
	p.mu.Lock()
	receipts := p.durable
	p.durable = nil
	p.mu.Unlock()
	if len(receipts) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	return p.link.Commit(ctx, receipts)
}

// stop makes a last commit.
func (p *progress[R]) stop() {
	p.overdue.Stop()
	close(p.stopping)
	defer time.AfterFunc(Farewell, p.abort).Stop()
	<-p.stopped
	p.abort()
}
