package opcua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/datatype"
)

const (
	// retryEvery is how often a missing node or folder is looked for.
	retryEvery = 5 * time.Second
	// probeSession is how long a server keeps the session of a probe that dies.
	probeSession = 30 * time.Second
)

// reader is a source on one connection. One goroutine does its work, beside
// which only the heartbeat and the rebrowsing run.
type reader struct {
	*source
	out     *southbound.Output
	link    link
	session *client.Session
	types   *datatype.Catalog
	offset  atomic.Int64 // how far the server's clock is ahead, at most
	batch   batch
	isUp    bool

	retryDue  <-chan time.Time
	rebrowsed chan []findings
	missing   []folder // that could not be browsed
}

// Run implements southbound.Source.
func (s *source) Run(ctx context.Context, out *southbound.Output) error {
	l, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer l.Close()
	r := &reader{source: s, out: out, link: l, rebrowsed: make(chan []findings, 1)}
	err = r.run(ctx)
	broken := l.Err() != nil
	if !broken || ctx.Err() != nil {
		r.endSession(ctx)
	}
	if r.isUp {
		s.lastFailure = err
	}
	if _, placed := errors.AsType[*southbound.Fault](err); placed || ctx.Err() != nil {
		return err
	}
	if broken {
		return s.networkFault(err)
	}
	return &southbound.Fault{Step: southbound.StepFirstValue, Err: err, Remedy: "if it lasts, look in the server's diagnostics"}
}

func (r *reader) run(ctx context.Context) error {
	if err := r.logIn(ctx); err != nil {
		return err
	}
	r.types = datatype.NewCatalog(r.session)
	r.out.Warn("security", r.link.doubts())
	if r.indexes == nil {
		var err error
		r.indexes, err = loadIndexes(r.dir, r.URL)
		r.out.Warn("reading namespace indexes", err)
	}
	if err := r.session.LearnLimits(ctx); err != nil {
		return err
	}
	health, err := r.checkHealth(ctx)
	if err != nil {
		return err
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	helpers.Go(func() { stop(r.heartbeat(ctx, health)) })
	if err = r.start(ctx, health); err == nil {
		folders, missing := r.pinFolders(), r.missing
		helpers.Go(func() { stop(r.rebrowse(ctx, folders, missing)) })
		if r.Poll {
			err = r.poll(ctx)
		} else {
			err = r.publish(ctx)
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

// start takes up the old subscriptions, or else sets everything up anew. It
// then reports the source up.
func (r *reader) start(ctx context.Context, health client.Health) error {
	resumed, err := r.resume(ctx, health)
	if err != nil {
		return err
	}
	for _, it := range r.items {
		it.current = false
		if resumed {
			r.out.Warn(it.address, cmp.Or(it.problem, it.flaw))
		} else {
			it.active, it.subscription, it.missed, it.flaw = false, nil, true, nil
		}
	}
	if len(r.holes) > 0 {
		r.holes[0].page = nil
	}
	if !resumed {
		r.server = health
		if err := r.browseFolders(ctx); err != nil {
			return err
		}
	} else if len(r.folders) > 0 {
		r.missing = r.pinFolders() // They are browsed again soon, with the values flowing.
	}
	if err := r.admit(ctx); err != nil {
		return err
	}
	r.established = !r.Poll

	// The time since a subscription was last complete is a truer gap than the
	// supervisor's, which starts at the last value that was stored.
	ownGap := !r.lostSince.IsZero()
	if ownGap {
		reason := "the server did not keep the values while the link was down"
		if r.lastFailure != nil {
			reason += ": " + r.lastFailure.Error()
		}
		if err := r.gap(ctx, r.lostSince.Add(-r.lag()), "", reason); err != nil {
			return err
		}
		r.lostSince = time.Time{}
	}
	r.out.Lag(r.lag())
	if err := r.out.Up(ctx, resumed || ownGap); err != nil {
		return err
	}
	r.isUp, r.retryDue = true, time.After(retryEvery)
	return r.flush(ctx, nil)
}

// lag is how long a change may take to be sampled and then published.
func (r *reader) lag() time.Duration {
	slowest := r.Every
	for _, it := range r.items {
		slowest = max(slowest, it.every)
	}
	return slowest + r.Every
}

func (r *reader) gap(ctx context.Context, from time.Time, scope, reason string) error {
	now := time.Now()
	if from.After(now) { // The gateway's clock was set back.
		from = now
	}
	return r.out.Gap(ctx, southbound.Gap{From: from, To: now, Scope: scope, Reason: reason})
}

// heartbeat keeps the session and the link in use, even while the store blocks
// the reader. The channel notices if nothing at all comes back.
func (r *reader) heartbeat(ctx context.Context, last client.Health) error {
	tick := time.NewTicker(r.pulse())
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.session.Done():
			return r.session.Err()
		case <-tick.C:
		}
		health, err := r.checkHealth(ctx)
		if err != nil {
			return err
		}
		if !extends(health.Namespaces, last.Namespaces) {
			return errors.New("the server renumbered its namespaces")
		}
		last = health
	}
}

// pulse is how often the server is made to show that it is there.
func (r *reader) pulse() time.Duration {
	kept := cmp.Or(max(r.ticket.Timeout, 0), r.SessionTimeout)
	return max(min(r.Timeout/5, kept/3), 100*time.Millisecond)
}

func (r *reader) checkHealth(ctx context.Context) (client.Health, error) {
	asked := time.Now()
	health, err := r.session.Health(ctx)
	if err != nil {
		return health, err
	}
	if !health.Now.IsZero() {
		r.offset.Store(int64(health.Now.Sub(asked)))
		r.out.Clock("", health.Now.Add(time.Since(asked)/2))
	}
	switch err := fmt.Errorf("the server is in the state %s", stateName(health.State)); health.State {
	case ua.ServerStateRunning:
		r.out.Warn("server", nil)
	case ua.ServerStateTest, ua.ServerStateCommunicationFault: // Each value still has a status of its own.
		r.out.Warn("server", err)
	default:
		return health, &southbound.Fault{Step: southbound.StepFirstValue, Err: err, Remedy: "put the server, or its PLC, into operation"}
	}
	return health, nil
}

func stateName(state ua.ServerState) string { return state.String()[len("ServerState"):] }

// extends reports whether namespaces only adds to old, so that IDs keep their meaning.
func extends(namespaces, old []string) bool {
	return len(namespaces) >= len(old) && slices.Equal(namespaces[:len(old)], old)
}

// onOurClock converts a time of the server's to the gateway's. It errs early.
func (r *reader) onOurClock(at time.Time) time.Time {
	now := time.Now()
	if ours := at.Add(-time.Duration(r.offset.Load())); !at.IsZero() && ours.Before(now) {
		return ours
	}
	return now
}
