package northbound

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound/internal/pack"
)

const (
	openTimeout = 30 * time.Second
	// grace is how long a stop waits for what is in flight.
	grace = 3 * time.Second
	// steadyAfter is how long a connection must last to earn a quick reconnection.
	steadyAfter = time.Minute
	surveyEvery = time.Second
)

// Forwarder feeds one Sink from the store. It reconnects and retries without
// end, keeps what the broker will never take as dead letters, and accounts for
// every message.
type Forwarder struct {
	sink     Sink
	settings Settings
	log      *slog.Logger
	accounts []*account
	resends  chan *resend
	grown    chan struct{} // signals that a feed has grown
	stopped  chan struct{}

	// These belong to Run's goroutine.
	lanes    []*lane // of all accounts
	turn     int     // the lane to try first
	packer   *pack.Packer
	pace     pace
	retry    backoff.Backoff
	stuck    bool // the last window got nowhere
	surveyed time.Time

	mu     sync.Mutex
	status Status
}

// NewForwarder returns a forwarder that is ready to Run.
func NewForwarder(sink Sink, settings Settings, feeds []Feed, log *slog.Logger) *Forwarder {
	settings = settings.withDefaults()
	f := &Forwarder{
		sink: sink, settings: settings, log: log, pace: newPace(settings), status: Status{Since: time.Now()},
		resends: make(chan *resend), grown: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	for _, feed := range feeds {
		l, _ := loadLedger(feed) // Only for Status: Run loads it again, and reports the error.
		f.accounts = append(f.accounts, &account{feed: feed, ledger: l})
	}
	return f
}

// Run forwards until ctx ends, and then waits a few seconds at most for what is
// in flight, so that a restart sends nothing twice. It may be called once.
func (f *Forwarder) Run(ctx context.Context) {
	defer close(f.stopped)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	for _, a := range f.accounts {
		if err := a.open(f.settings.Drain); err != nil {
			f.log.Warn("the saved books are unreadable; all before the cursor counts as skipped", "stream", a.feed.Name(), "error", err)
		}
		f.lanes = append(f.lanes, a.lanes...)
		helpers.Go(func() { f.watchFeed(ctx, a.feed) })
	}
	flight, land := context.WithCancel(context.WithoutCancel(ctx))
	defer land()
	helpers.Go(func() {
		<-ctx.Done()
		_ = backoff.Sleep(flight, grace)
		land()
	})

	for ctx.Err() == nil {
		began := time.Now()
		err := f.connection(ctx, flight)
		if ctx.Err() != nil {
			break
		}
		f.survey()
		f.down(err)
		f.refuseResends(err)
		if time.Since(began) > steadyAfter {
			f.retry.Reset()
		}
		_ = f.retry.Wait(ctx)
	}
	for _, l := range f.lanes {
		l.release()
		l.account.save()
	}
	f.update(func(s *Status) { s.Up, s.Since = false, time.Now() })
}

func (f *Forwarder) watchFeed(ctx context.Context, feed Feed) {
	for {
		_, grown := feed.End()
		select {
		case f.grown <- struct{}{}:
		default:
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return
		}
	}
}

// survey books what the store has dropped while the sink takes nothing.
func (f *Forwarder) survey() {
	if time.Since(f.surveyed) < surveyEvery {
		return
	}
	f.surveyed = time.Now()
	for _, l := range f.lanes {
		l.release()
		if l.available() > 0 {
			_, err := l.peek()
			f.noteTrouble(l, "reading the store", err)
			l.release()
		}
		l.account.save()
	}
}

// connection opens the sink and feeds it until ctx ends or it fails. What is in
// flight has until flight ends. A panic in the sink or its library is a failure
// like any other, and not the end of the gateway.
func (f *Forwarder) connection(ctx, flight context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			f.log.Error("sink panicked", "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	opening, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	traits, err := f.sink.Open(opening)
	if err != nil {
		return err
	}
	defer f.sink.Close()
	f.adopt(traits)
	for _, a := range f.accounts {
		if err := f.resume(ctx, a); err != nil {
			return err
		}
	}
	for _, l := range f.lanes {
		l.caughtUp = time.Time{}
	}
	f.mu.Lock()
	paused := f.status.Paused
	f.mu.Unlock()
	if !paused { // A pause ends only when a record passes, or none waits.
		f.up(nil)
	}
	for ctx.Err() == nil {
		if err := f.step(ctx, flight); err != nil {
			return err
		}
	}
	return f.finish(flight)
}

// adopt fits the packer to a sink that has just opened.
func (f *Forwarder) adopt(traits Traits) {
	if f.packer != nil {
		f.packer.SetMaxSize(traits.MaxRecord)
		return
	}
	o := pack.Options{
		Format: f.settings.Format, MaxSize: traits.MaxRecord, Entries: traits.LogEntries, TagGraphs: traits.TagGraphs,
		Wrapping: message.Wrapping{Skolemize: f.settings.Skolemize, Envelope: f.settings.Envelope},
		Key:      func(_, _, _ string) string { return "" }, Encode: traits.Encode,
	}
	for _, a := range f.accounts {
		o.Reserve = max(o.Reserve, len(profileOf(a.feed)))
	}
	if traits.Key != nil {
		o.Key = traits.Key.of
	}
	if b := f.settings.Batch; b != nil {
		if o.BatchMessages, o.BatchSize = b.MaxMessages, b.MaxSize; b.Compression != noCompression {
			o.Encoding = b.Compression
		}
	}
	f.packer = pack.New(o)
}
