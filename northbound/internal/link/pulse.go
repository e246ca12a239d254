package link

import (
	"context"
	"time"
)

// checkTimeout is how long a server has to answer a Pulse.
const checkTimeout = 10 * time.Second

// Pulse is the Watch of a sink whose protocol has no heartbeat. A check may
// outlast the Watch that began it, since to abandon it would cost the connection.
type Pulse struct {
	// Every is how long the link may be idle before a check; 0 for no checks.
	Every time.Duration

	last   time.Time
	result chan error // nil unless a check is under way
	cancel context.CancelFunc
}

// Watch calls check whenever one is due, and returns its error, or nil when ctx ends.
func (p *Pulse) Watch(ctx context.Context, check func(context.Context) error) error {
	for {
		var due <-chan time.Time
		if p.result == nil && p.Every > 0 {
			due = time.After(p.Every - time.Since(p.last))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-due:
			checking, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
			result := make(chan error, 1)
			p.result, p.cancel = result, cancel
			go func() { result <- check(checking) }()
		case err := <-p.result:
			if p.finish(); err != nil {
				return Failure(err)
			}
		}
	}
}

// Busy notes that the link is in use. It waits for a check that is under way,
// which it cuts short if ctx ends, and returns its error.
func (p *Pulse) Busy(ctx context.Context) error {
	if p.last = time.Now(); p.result == nil {
		return nil
	}
	defer p.finish()
	defer context.AfterFunc(ctx, p.cancel)()
	return <-p.result
}

// Stop ends a check that is under way.
func (p *Pulse) Stop() {
	if p.result != nil {
		p.cancel()
		<-p.result
		p.finish()
	}
}

func (p *Pulse) finish() {
	p.cancel()
	p.last, p.result = time.Now(), nil
}
